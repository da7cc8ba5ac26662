import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync } from "node:fs";
import spawn from "cross-spawn";
import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { RUN_KEY_VARIABLES } from "../../core/secrets.js";
import type { StdioServerConfig } from "../../core/server.js";
import { settlesWithin } from "../../core/waiting.js";
import {
  type Link,
  type LinkEvents,
  Lost,
  MAX_MESSAGE_BYTES,
  type ServerEndpoint,
  type ServerLog,
  tooLarge,
} from "../link.js";
import { guardTree, IS_WINDOWS, signalTree } from "../process-tree.js";
import { lineSplitter } from "./lines.js";
import { deliverMessage, idAtEdges, messagesIn, rejectUnreadable } from "./messages.js";

/** How long each way of ending a process gets. An exit cuts the wait short. */
const GRACE_MS = { endOfInput: 250, terminate: 1000, kill: 500 };
/** Far more is kept than shown, so that a secret is whole when it is redacted. */
const STDERR_CHARS = { kept: 65_536, shown: 2000 };

function environment(config: StdioServerConfig, withheldKeys: readonly string[]): NodeJS.ProcessEnv {
  const withheld = new Set(withheldKeys.map((key) => key.trim()).filter(Boolean));
  // To Windows, Path and PATH are one variable, and of two spellings it is not the entry's that would win.
  const replaced = IS_WINDOWS ? Object.keys(config.env ?? {}).map((name) => name.toUpperCase()) : [];
  const dropped = new Set([...RUN_KEY_VARIABLES, ...replaced]);
  const inherited = Object.entries(process.env).filter(
    ([name, value = ""]) => !dropped.has(name.toUpperCase()) && !withheld.has(value.trim()),
  );
  return { ...Object.fromEntries(inherited), ...config.env };
}

/** Node's own message is left out: it repeats the command line. */
function cannotStart(error: unknown, { command, cwd }: StdioServerConfig): Lost {
  const code = isObject(error) ? String(error.code) : "unknown error";
  const failure = (reason: string, fix: string): Lost =>
    new Lost("died", `could not be started: ${reason}`, { fix });
  if (cwd && !existsSync(cwd)) return failure("its working directory does not exist", 'Correct its "cwd".');
  if (code !== "ENOENT") return failure(code, "Check that its command is an executable file.");
  const split = /\s/.test(command) ? ' "command" is the program alone; its arguments go in "args".' : "";
  return failure("its command was not found", `Install it, or give its full path.${split}`);
}

class StdioLink implements Link {
  readonly kind = "stdio";
  readonly #log: ServerLog;
  readonly #child?: ChildProcessWithoutNullStreams;
  /** Settles once the process has exited and all its output is read. */
  readonly #over: Promise<Lost>;
  #release?: () => void;
  #closing?: Promise<void>;
  #stderr = "";
  #unanswered = 0;

  constructor(config: StdioServerConfig, env: NodeJS.ProcessEnv, log: ServerLog) {
    this.#log = log;
    try {
      // A process group of its own keeps the terminal's Ctrl-C away and lets one signal reach the whole tree.
      const options = { cwd: config.cwd, env, detached: !IS_WINDOWS, windowsHide: true };
      this.#child = spawn(config.command, config.args ?? [], options) as ChildProcessWithoutNullStreams;
      this.#over = this.#watch(this.#child, config);
    } catch (error) {
      this.#over = Promise.resolve(cannotStart(error, config));
    }
  }

  #watch(child: ChildProcessWithoutNullStreams, config: StdioServerConfig): Promise<Lost> {
    const over = new Promise<Lost>((resolve) => {
      child.on("error", (error) => resolve(cannotStart(error, config)));
      child.on("close", (code, signal) => {
        const ending = signal ? `was ended by ${signal}` : `exited with status ${code}`;
        resolve(new Lost("died", ending, { stderr: this.stderr() }));
      });
    });
    if (child.pid !== undefined) {
      this.#release = guardTree(child.pid);
      this.#log.scratch?.noteProcess(child.pid);
    }
    // What the server left running could hold its pipes open, and with them the news of its death.
    child.on("exit", () => this.close(true));
    child.stdout.on("end", () => this.close());
    // A broken pipe is reported as the exit that broke it.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr += text;
      if (this.#stderr.length > 2 * STDERR_CHARS.kept) this.#stderr = this.#stderr.slice(-STDERR_CHARS.kept);
    });
    return over;
  }

  async open(events: LinkEvents): Promise<void> {
    const split = lineSplitter(MAX_MESSAGE_BYTES, {
      line: (text) => {
        for (const message of this.#read(text, events))
          if (deliverMessage(message, events, this.#log)) this.#unanswered--;
      },
      oversized: (head, tail) => events.failed(tooLarge(), idAtEdges(head, tail)),
    });
    this.#child?.stdout?.on("data", split);
    this.#over.then(events.ended);
  }

  #read(line: string, events: LinkEvents): JsonObject[] {
    const messages = messagesIn(line);
    if (messages.length > 0 || line.trim() === "") return messages;
    // Noise that was printed without a newline runs into the next message.
    const start = line.search(/\{\s*"(?:jsonrpc|result|id|error|method)"/);
    const rest = start > 0 ? messagesIn(line.slice(start)) : [];
    if (rest.length > 0) this.#noise(line.slice(0, start));
    else if (rejectUnreadable(line, events, this.#log)) this.#log.noise ??= this.#log.quote(line);
    else this.#noise(line);
    return rest;
  }

  #noise(text: string): void {
    const log = this.#log;
    log.noise ??= log.quote(text);
    log.once(
      "noise",
      `wrote text that is not MCP to stdout ("${log.noise}"). It was skipped; log to stderr.`,
    );
  }

  async send(message: JsonObject): Promise<void> {
    const stdin = this.#child?.stdin;
    // A server at work gets the messages of one turn of the event loop in one write. An idle one is not kept waiting.
    if (this.#unanswered > 0 && stdin?.writableCorked === 0) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    if ("method" in message && "id" in message) this.#unanswered++;
    stdin?.write(`${toJson(message)}\n`);
  }

  stderr(): string {
    const text = this.#log.redactor.text(this.#stderr).trim();
    return text.length > STDERR_CHARS.shown ? `…${text.slice(-STDERR_CHARS.shown)}` : text;
  }

  close(unresponsive = false): Promise<void> {
    this.#closing ??= this.#stop(unresponsive);
    return this.#closing;
  }

  async #stop(unresponsive: boolean): Promise<void> {
    const child = this.#child;
    if (child?.pid === undefined) return;
    child.stdin.end();
    if (unresponsive || !(await settlesWithin(this.#over, GRACE_MS.endOfInput))) {
      // Windows finds a tree only through its living root, and soon gives a dead one's id to another.
      if (!IS_WINDOWS || child.exitCode === null) signalTree(child.pid, "SIGTERM");
      await settlesWithin(this.#over, GRACE_MS.terminate);
    }
    // Also after a clean exit, for the children that it left behind.
    if (!IS_WINDOWS) signalTree(child.pid, "SIGKILL");
    this.#release?.();
    await settlesWithin(this.#over, GRACE_MS.kill);
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  }
}

/** Starts the first process at once, so that it boots while the protocol client loads. */
export function stdioEndpoint(
  config: StdioServerConfig,
  withheldKeys: readonly string[],
  log: ServerLog,
): ServerEndpoint {
  const env = environment(config, withheldKeys);
  const unused = [new StdioLink(config, env, log)];
  return {
    transport: "stdio",
    dial: (shakeHands) => shakeHands(unused.pop() ?? new StdioLink(config, env, log)),
    close: async () => unused.pop()?.close(true),
  };
}
