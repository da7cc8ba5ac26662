import { statSync } from "node:fs";
import { readdir, readFile, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import type { RunVerdict } from "../../core/decision.js";
import { RunError, usageError } from "../../core/errors.js";
import { errorCode, whyUnusable } from "../../core/files.js";
import { sha256 } from "../../core/hash.js";
import { type JsonObject, parseObject } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import { readProcessStatus } from "../../core/process-status.js";
import type { RunSetReport } from "../../core/result.js";
import { listSome } from "../../core/text.js";
import type { CaseOrder } from "../record.js";

export const RUN_FORMAT = { format: "mcp-verdict-run", version: 1 } as const;

/** What is kept of one project's runs, newest first. A project that is left alone for `days` is removed. */
const KEPT = { runs: 50, bytes: 1024 ** 3, days: 90 };

export const NO_RUNS = {
  message: "This project has no stored run.",
  fix: "`mcp-verdict test` stores one, unless it has --no-store or CI is set.",
};

/** A run's `run.json`. Beside it, `N.jsonl` is the record of the Nth of `files`, from 0, and `N.HASH.jsonl` that of a variant. */
export interface RunIndex {
  format: typeof RUN_FORMAT.format;
  version: number;
  /** ISO time. */
  startedAt: string;
  /** The suite files that it planned: as the user named them, and in full. */
  files: { name: string; path: string }[];
  /** Its report is a set, even of one run. */
  several: boolean;
  /** How the command was given, so that it can be given again. Absent for a run of the library. */
  command?: { cwd: string; paths: string[]; flags: JsonObject; unstored: string[]; order?: CaseOrder };
  /** The run whose transcripts it graded again. It holds none of its own. */
  regradeOf?: string;
  /** The process that writes it, until it ends. */
  pid?: number;
  pidStart?: string;
  /** Absent while it runs, and so if it was killed. */
  ending?: {
    verdict: RunVerdict;
    durationMs: number;
    cases: { passed: number; failed: number; unmeasured: number };
    usd: number | null;
    partial: boolean;
    notRun: RunSetReport["notRun"];
    /** The size of its records, by which a list can tell that one was cut or lost without reading it. */
    bytes: number;
  };
}

/** The parts of an index that are shown or followed without a further check. */
const soundIndex = z.object({
  format: z.literal(RUN_FORMAT.format),
  startedAt: z.iso.datetime(),
  files: z.array(z.object({ name: z.string(), path: z.string() })),
  pid: z.int().positive().optional(),
  ending: z
    .object({
      verdict: z.enum(["passed", "failed", "inconclusive", "notEstablished"]),
      cases: z.object({ passed: z.int(), failed: z.int(), unmeasured: z.int() }),
      usd: z.number().nullable(),
      notRun: z.array(z.object({ file: z.string() })),
    })
    .optional(),
});

export interface StoredRun {
  id: string;
  folder: string;
  /** Absent if it cannot be read, for the reason in `problem`. */
  index?: RunIndex;
  problem?: string;
}

export type ReadableRun = StoredRun & {
  index: RunIndex;
  /** With this, its records are those under the variant of this name. */
  wording?: string;
};

/** The time in milliseconds and three random characters, so that ids sort by age. */
const RUN_ID = /^[0-9a-z]{8,9}-[0-9a-f]{3}$/;

export function isRunReference(text: string): boolean {
  return text === "last" || text === "previous" || RUN_ID.test(text);
}

/** The place of a suite file in a run, or -1. */
export function fileNumber({ index }: ReadableRun, file: string): number {
  return index.files.findIndex(({ path }) => path === resolve(file));
}

export function recordPath(
  { folder, wording }: Pick<ReadableRun, "folder" | "wording">,
  file: number,
): string {
  return join(folder, `${file}${wording === undefined ? "" : `.${sha256(wording).slice(0, 12)}`}.jsonl`);
}

/** The size of all of a run's records. */
export function recordBytes(run: ReadableRun): number {
  const sizeAt = (file: number): number =>
    statSync(recordPath(run, file), { throwIfNoEntry: false })?.size ?? 0;
  return sum(run.index.files.map((_file, at) => sizeAt(at)));
}

async function idsIn(project: string): Promise<string[]> {
  const names = await readdir(project).catch((error: unknown) => {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error))) return [];
    throw usageError(
      `Cannot read the stored runs in ${project}: ${whyUnusable(error)}.`,
      "Make the folder yours, or set XDG_STATE_HOME to another.",
    );
  });
  return names
    .filter((name) => RUN_ID.test(name))
    .sort()
    .reverse();
}

async function readRun(project: string, id: string): Promise<StoredRun> {
  const folder = join(project, id);
  const index = parseObject(await readFile(join(folder, "run.json"), "utf8").catch(() => ""));
  if (index?.format === RUN_FORMAT.format && Number(index.version) > RUN_FORMAT.version)
    return { id, folder, problem: "was stored by a newer mcp-verdict. Update this one." };
  if (!soundIndex.safeParse(index, { jitless: true }).success)
    return {
      id,
      folder,
      problem: `is damaged: its run.json cannot be read. Run the suite again, or delete ${folder}.`,
    };
  return { id, folder, index: index as unknown as RunIndex };
}

/** Newest first. */
export async function listRuns(project: string): Promise<StoredRun[]> {
  return Promise.all((await idsIn(project)).map((id) => readRun(project, id)));
}

async function idOf(project: string, ids: readonly string[], reference: string): Promise<string | undefined> {
  if (reference === "last") return ids[0];
  if (reference !== "previous") return ids.find((each) => each === reference);
  // A partial run is no baseline, and one usually lies between a failure and the run that proves its fix.
  for (const id of ids.slice(1)) if (!(await readRun(project, id)).index?.ending?.partial) return id;
  return ids[1];
}

export async function hasRun(project: string, reference: string): Promise<boolean> {
  return (await idOf(project, await idsIn(project), reference)) !== undefined;
}

/** `reference` is a run's id, `last` or `previous`. A damaged run is never passed over for an older one. */
export async function findRun(project: string, reference: string): Promise<ReadableRun> {
  const ids = await idsIn(project);
  const id = await idOf(project, ids, reference);
  if (id === undefined) {
    throw ids.length === 0
      ? usageError(NO_RUNS.message, NO_RUNS.fix)
      : usageError(`This project has no run "${reference}".`, `It has: ${listSome(ids, 5)}.`);
  }
  const { index, problem, ...run } = await readRun(project, id);
  if (!index) throw damagedRun(id, problem ?? "");
  return { ...run, index };
}

export function damagedRun(id: string, problem: string): RunError {
  return new RunError({ code: "RUN_UNREADABLE", category: "usage", message: `Run ${id} ${problem}` });
}

/** On Linux, when a live process started. */
export function processStart(pid: number): string | undefined {
  const status = readProcessStatus(pid);
  return status?.isZombie ? undefined : status?.start;
}

/** Whether another process is still writing it. */
export function isRunning({ pid, pidStart }: RunIndex): boolean {
  if (pid === undefined || pid === process.pid) return false;
  if (pidStart !== undefined) return processStart(pid) === pidStart;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function sizeOf(folder: string): Promise<number> {
  const sizes = (await readdir(folder)).map(async (name) => (await stat(join(folder, name))).size);
  return sum(await Promise.all(sizes));
}

/** Removes what is past `KEPT`. The two newest runs stay, and so does one that is running or that a kept one regraded. */
export async function pruneRuns(project: string, kept = KEPT): Promise<void> {
  const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });
  const runs = await listRuns(project);
  const sizes = await Promise.all(runs.map(({ folder }) => sizeOf(folder).catch(() => 0)));
  const needed = new Set<string>();
  let bytes = 0;
  for (const [at, { id, folder, index }] of runs.entries()) {
    bytes += sizes[at] ?? 0;
    const stays =
      at < 2 || (at < kept.runs && bytes <= kept.bytes) || needed.has(id) || (index && isRunning(index));
    if (!stays) await remove(folder);
    else if (index?.regradeOf) needed.add(index.regradeOf);
  }
}

/** Removes the runs of the projects beside this one that have not had a new one for `KEPT.days`. */
export async function pruneIdleProjects(project: string): Promise<void> {
  const root = dirname(project);
  for (const name of await readdir(root)) {
    const folder = join(root, name);
    if (Date.now() - (await stat(folder)).mtimeMs > KEPT.days * 86_400_000 && folder !== project)
      await rm(folder, { recursive: true, force: true });
  }
}
