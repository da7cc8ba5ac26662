import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { laneEnvironment } from "../../core/isolation.js";
import type { Redactor } from "../../core/redact.js";
import { advised, moreTime } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import type { Hook, HookContext } from "../../options/values.js";
import { guardTree, IS_WINDOWS, signalTree } from "../../servers/process-tree.js";

/** Far more is kept than shown, so that a secret is whole when it is redacted. */
const OUTPUT_CHARS = { kept: 65_536, shown: 1000 };
export const MOST_STDOUT_CHARS = 1_000_000;

export interface ShellResult {
  succeeded: boolean;
  /** Such as "exited with status 1". */
  ending: string;
  /** The end of both streams, not redacted. */
  output: string;
  /** All of standard output, not redacted. Absent if it is too long. */
  stdout?: string;
}

interface ShellOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string;
  signal: AbortSignal;
}

/** The signal kills the command and all that it started. Rejects if it cannot be started. */
export async function runShell(
  command: string,
  { env, cwd, input, signal }: ShellOptions,
): Promise<ShellResult> {
  signal.throwIfAborted();
  const child = spawn(command, {
    shell: true,
    env,
    cwd,
    detached: !IS_WINDOWS,
    windowsHide: true,
    stdio: [input ? "pipe" : "ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const pipe of [child.stdout, child.stderr] as Socket[]) {
    // What the command leaves running on purpose keeps these open, and is not waited for.
    pipe
      .unref()
      .setEncoding("utf8")
      .on("data", (text: string) => {
        output = (output + text).slice(-OUTPUT_CHARS.kept);
      });
  }
  let stdout = "";
  child.stdout?.on("data", (text: string) => {
    if (stdout.length <= MOST_STDOUT_CHARS) stdout += text;
  });
  // A command need not read its input.
  child.stdin?.on("error", () => {}).end(input);
  const { pid } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];
  const kill = (): void => signalTree(pid, "SIGKILL");
  const release = guardTree(pid);
  signal.addEventListener("abort", kill);
  const [status, killedBy] = await once(child, "exit");
  signal.removeEventListener("abort", kill);
  release();
  await nextTurn();
  const ending = killedBy ? `was ended by ${killedBy}` : `exited with status ${status}`;
  return { succeeded: status === 0, ending, output, ...(stdout.length <= MOST_STDOUT_CHARS && { stdout }) };
}

/** What tells a command which iteration it runs for. */
export function iterationVariables({
  caseId,
  iterationNumber,
  lane,
  dir,
}: Omit<HookContext, "signal">): Record<string, string> {
  return {
    MCP_VERDICT_CASE_ID: caseId,
    MCP_VERDICT_ITERATION: String(iterationNumber),
    ...(lane && dir && laneEnvironment({ lane, dir })),
  };
}

async function runCommand(command: string, context: HookContext, redactor: Redactor): Promise<void> {
  const env = { ...process.env, ...iterationVariables(context) };
  const { succeeded, ending, output } = await runShell(command, { env, signal: context.signal });
  if (succeeded) return;
  const tail = redactor.text(output).trim().slice(-OUTPUT_CHARS.shown);
  throw new Error(`it ${ending}.${tail && ` Its output ended: ${tail}`}`);
}

/** Rejects if the hook fails, outlasts its limit or is aborted. */
export async function runHook(
  hook: Hook,
  context: HookContext,
  { setupTimeoutMs: timeoutMs, audience }: Pick<Settings, "setupTimeoutMs" | "audience">,
  redactor: Redactor,
): Promise<void> {
  context.signal.throwIfAborted();
  const limit = new AbortController();
  const { signal } = limit;
  const stop = (): void => limit.abort();
  const timer = setTimeout(stop, timeoutMs);
  context.signal.addEventListener("abort", stop);
  const overdue = once(signal, "abort").then(() => {
    throw new Error(
      advised(`it did not finish within ${timeoutMs} ms.`, audience, moreTime("setupTimeoutMs")),
    );
  });
  try {
    await Promise.race([
      overdue,
      typeof hook === "string"
        ? runCommand(hook, { ...context, signal }, redactor)
        : hook({ ...context, signal }),
    ]);
  } finally {
    clearTimeout(timer);
    context.signal.removeEventListener("abort", stop);
  }
}
