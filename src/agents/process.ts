import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import spawn from "cross-spawn";
import { settlesWithin } from "../core/waiting.js";
import { guardTree, IS_WINDOWS, signalTree } from "../servers/process-tree.js";
import type { AgentEnvironment } from "./define.js";

/** Far more is kept than shown, so that a secret is whole when it is redacted. */
const KEPT_STDERR_CHARS = 20_000;
/** For it to finish a write to the user's login, and to end what it has started in other process groups. */
const GRACE_MS = 1000;

export interface AgentExit {
  code: number | null;
  /** It could not be started. */
  error?: NodeJS.ErrnoException;
  stderr: string;
}

/** An agent's process. Nothing that it starts outlives it, or this process. */
export class AgentProcess {
  /** Settles after its last line of output. It never rejects. */
  readonly exited: Promise<AgentExit>;
  readonly pid: number | undefined;
  readonly #child: ChildProcess;
  #isRunning = true;

  constructor(
    command: string,
    args: string[],
    { cwd, env }: { cwd: string; env: AgentEnvironment },
    onLine: (line: string) => void,
    onLogLine?: (line: string) => void,
  ) {
    const child = spawn(command, args, { cwd, env, detached: !IS_WINDOWS, windowsHide: true });
    this.#child = child;
    this.pid = child.pid;
    const release = child.pid === undefined ? undefined : guardTree(child.pid);
    let stderr = "";
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR_CHARS);
    });
    if (child.stdout) createInterface({ input: child.stdout }).on("line", onLine);
    if (child.stderr && onLogLine) createInterface({ input: child.stderr }).on("line", onLogLine);
    child.stdin?.on("error", () => {});
    child.on("exit", () => {
      this.#signal("SIGKILL");
      this.#isRunning = false;
      release?.();
      // A process that has left the group may hold the pipes open.
      setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe?.destroy()), 5 * GRACE_MS).unref();
    });
    this.exited = new Promise((resolve) => {
      child.on("error", (error) => resolve({ code: null, error, stderr }));
      child.on("close", (code) => resolve({ code, stderr }));
    });
  }

  write(text: string): void {
    this.#child.stdin?.write(text);
  }

  endInput(text = ""): void {
    this.#child.stdin?.end(text);
  }

  async stop(): Promise<void> {
    this.#signal("SIGTERM");
    if (!(await settlesWithin(this.exited, GRACE_MS))) this.#signal("SIGKILL");
    await this.exited;
  }

  #signal(signal: "SIGTERM" | "SIGKILL"): void {
    if (this.#isRunning && this.#child.pid !== undefined) signalTree(this.#child.pid, signal);
  }
}
