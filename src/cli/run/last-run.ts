import { relative, resolve } from "node:path";
import { projectRunsFolder } from "../../config/run-folder.js";
import { cannotResume, type RunError, usageError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { withoutKeys } from "../../core/json.js";
import { flagOf } from "../../core/text.js";
import { findRun, isRunning, type ReadableRun } from "../../record/files/folder.js";
import type { CaseOrder } from "../../record/record.js";
import type { ReportFlags } from "../flags/report.js";
import type { RunFlags } from "../flags/run.js";

export type TestFlags = RunFlags & ReportFlags;

/** What `test` is to do, once the last run has filled in what the user left out. */
export interface TestRequest {
  flags: TestFlags;
  paths: string[];
  last?: ReadableRun;
  order?: CaseOrder;
}

/** Refuses to run any of a stored run's cases in another way than it did. */
function checkRepeatable({ id, index }: ReadableRun, given: RunFlags, refusal: typeof cannotResume): void {
  if (isRunning(index))
    throw refusal(`${id} is still running, as process ${index.pid}`, "Wait for it, or stop it.");
  if (!index.command) throw refusal(`${id} was started from code`);
  const { cwd, unstored } = index.command;
  if (cwd !== process.cwd()) throw refusal(`it was started in ${cwd}`, "Go on from that folder.");
  const missing = unstored.filter((key) => (given as JsonObject)[key] === undefined).map(flagOf);
  if (missing.length > 0)
    throw refusal(
      `it had ${missing.join(", ")}, which may hold a secret and so is not stored`,
      "Give the same again.",
    );
}

function cannotRepeat(why: string, fix = "Start a new run."): RunError {
  return usageError(`--failed cannot follow the last run: ${why}.`, fix);
}

/** The stored flags that each flag takes the place of, besides its own. */
const REPLACES = {
  record: ["replay", "update"],
  replay: ["record"],
  parallel: ["concurrency"],
  concurrency: ["parallel"],
  // A failure from before a run of one case is still a failure.
  failed: ["case", "tag", "grep", "row"],
};

function inherited(stored: JsonObject, given: RunFlags): JsonObject {
  const replaced = Object.entries(REPLACES).flatMap(([key, others]) =>
    (given as JsonObject)[key] ? others : [],
  );
  return withoutKeys(stored, replaced);
}

/** A recording, and a report's word on where its replies came from, are of a whole run. */
function checkSameRecording(stored: JsonObject, given: RunFlags): void {
  for (const key of ["record", "replay"] as const) {
    const [before, now] = [stored[key], given[key]];
    if (now !== undefined && (before === undefined || resolve(String(before)) !== resolve(now)))
      throw cannotResume(`it began without ${flagOf(key)} ${now}`, "Leave that out, or start a new run.");
  }
}

/** The last run's files and flags, under those that are given now. */
export async function withLastRun(given: TestFlags, paths: string[]): Promise<TestRequest> {
  const last = await findRun(projectRunsFolder(process.cwd(), process.env), "last");
  const { command, files } = last.index;
  if (!given.regrade) checkRepeatable(last, given, given.resume ? cannotResume : cannotRepeat);
  // The library names a run without a file `<like this>`.
  if (paths.length === 0 && !command && files.some(({ name }) => name.startsWith("<")))
    throw usageError(
      `The last run, ${last.id}, was started from code, with no suite file.`,
      "Start a new run.",
    );
  const named = (path: string): string =>
    path === "-" || command?.cwd === process.cwd()
      ? path
      : relative(".", resolve(command?.cwd ?? ".", path)) || ".";
  const stored = (command?.paths ?? files.map(({ path }) => path)).map(named);
  if (
    given.resume &&
    paths.length > 0 &&
    paths.map((path) => resolve(path)).join() !== stored.map((path) => resolve(path)).join()
  )
    throw usageError(
      `The last run, ${last.id}, was of ${stored.join(" ")}.`,
      "Resume it without naming a file, or start a new run.",
    );
  if (given.resume) checkSameRecording(command?.flags ?? {}, given);
  const flags = { ...inherited(command?.flags ?? {}, given), ...given };
  // A regrade of a whole suite has to name the cases that are new.
  const order = given.resume || command?.order?.partial ? command?.order : undefined;
  return { flags, paths: paths.length > 0 && !given.resume ? paths : stored, last, order };
}
