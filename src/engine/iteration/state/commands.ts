import { dirname } from "node:path";
import { messageOf } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import { textOrJson } from "../../../core/json.js";
import type { Redactor } from "../../../core/redact.js";
import { keylessEnvironment } from "../../../core/secrets.js";
import type { StateEntry } from "../../../core/transcript.js";
import type { Settings } from "../../../options/settings.js";
import type { HookContext } from "../../../options/values.js";
import { ScratchPath } from "../../../servers/scratch/path.js";
import { VALUE_PREFIX, variableFor } from "../../../suite/state-steps.js";
import { iterationVariables, MOST_STDOUT_CHARS, runShell } from "../hooks.js";

export interface SuiteCommand {
  run: string;
  timeout?: number;
  /** The row's, and those saved so far. */
  values: JsonObject;
  /** For standard input. */
  answer?: string;
  /** Its step has a `result` or a `save`. */
  isRead: boolean;
  /** Absent for a teardown, which a stop does not end. */
  signal?: AbortSignal;
}

export type RunCommand = (
  command: SuiteCommand,
) => Promise<Pick<StateEntry, "command" | "outcome" | "durationMs">>;

/** A value from a run that encloses this one must not stand in for one that was never saved. */
function environmentWith(values: JsonObject, variables: Record<string, string>): NodeJS.ProcessEnv {
  const inherited = Object.entries(keylessEnvironment()).filter(([name]) => !name.startsWith(VALUE_PREFIX));
  const own = Object.entries(values).map(([name, value]) => [variableFor(name), textOrJson(value)]);
  return { ...Object.fromEntries([...inherited, ...own]), ...variables };
}

/** Runs a suite's commands for one iteration. It never rejects. */
export function commandRunner(
  { file, setupTimeoutMs }: Pick<Settings, "file" | "setupTimeoutMs">,
  redactor: Redactor,
  iteration: Omit<HookContext, "signal">,
): RunCommand {
  return async ({ run, timeout = setupTimeoutMs, values, answer, isRead, signal: stop }) => {
    const started = performance.now();
    const limit = AbortSignal.timeout(timeout);
    const signal = stop ? AbortSignal.any([stop, limit]) : limit;
    const ended = (ending: string, outcome: StateEntry["outcome"]): Awaited<ReturnType<RunCommand>> => ({
      command: { line: run, ending },
      outcome,
      durationMs: Math.round(performance.now() - started),
    });
    const lost = (cause: "timeout" | "connection", ending: string, fix = ""): ReturnType<typeof ended> =>
      ended(ending, { kind: "lost", cause, message: `${ending}.${fix}` });
    try {
      const folder = iteration.dir === undefined ? undefined : new ScratchPath(iteration.dir);
      const env = environmentWith(folder?.real(values) ?? values, iterationVariables(iteration));
      const input = folder?.real(answer) ?? answer;
      const { succeeded, ending, output, stdout } = await runShell(run, {
        env,
        cwd: dirname(file ?? "."),
        input,
        signal,
      });
      if (!succeeded && limit.aborted)
        return lost("timeout", `did not finish within ${timeout} ms`, ` Give it a longer "timeout".`);
      if (!succeeded && signal.aborted) return lost("connection", "was stopped with the run");
      if (succeeded && isRead && stdout === undefined)
        return lost("connection", `printed over ${MOST_STDOUT_CHARS} characters`, " Have it print less.");
      // Why it failed is cut before it is shown, so that is redacted now. A result is graded as it was printed.
      const printed = succeeded ? (stdout ?? "").trimEnd() : redactor.text(output);
      const content = [{ type: "text", text: folder?.shown(printed) ?? printed }];
      return ended(ending, { kind: "result", result: { content, ...(!succeeded && { isError: true }) } });
    } catch (error) {
      return lost("connection", `could not be started (${messageOf(error)})`);
    }
  };
}
