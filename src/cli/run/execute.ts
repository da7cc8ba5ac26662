import { isCi, projectRunsFolder } from "../../config/run-folder.js";
import { cannotResume, RunError } from "../../core/errors.js";
import type { LocalRunReport, ReportDocument, RunSetReport, SuiteFileRunResult } from "../../core/result.js";
import {
  addVariants,
  casesInAllWordings,
  countIterations,
  dryRun,
  type Parts,
  type Plan,
  readEarlier,
  regradePlan,
  runPlan,
} from "../../engine/index.js";
import { newBudget } from "../../models/cost/budget.js";
import { fileNumber, type ReadableRun } from "../../record/files/folder.js";
import { RunWriter } from "../../record/files/writer.js";
import { assembleRunSet } from "../../report/assemble.js";
import { BAILED } from "../../report/partial.js";
import { VARIANT_REFUSED } from "../../suite/variant-file.js";
import { deliver } from "../deliver.js";
import { EXIT, exitCodeOfError, exitCodeOfRun, worstExitCode } from "../exit-codes.js";
import { say } from "../output.js";
import type { TestRequest } from "./last-run.js";
import { nextStep } from "./next-step.js";
import { inFile, type PreparedRun } from "./prepare.js";
import { ProgressLine } from "./progress.js";
import { rerunCommand, storableFlags } from "./rerun.js";

/** A request whose files are read, planned and bound. */
export interface ReadyTest extends TestRequest {
  prepared: readonly PreparedRun[];
  /** Its report is a set, even of one run. */
  several: boolean;
  signal: AbortSignal;
  /** By `performance.now()`. */
  startedAt: number;
}

export interface TestEnding {
  code: number;
  report: ReportDocument;
  /** Absent unless all of it was stored. */
  stored?: ReadableRun;
}

/** Gives the result of one file, or of its cases under the variant that `wording` names. */
type FileWork = (plan: Plan, parts: Parts, wording?: string) => Promise<SuiteFileRunResult>;

/** Faults of the command, though they show when one file is set up. */
const REFUSES_ALL = ["RESUME_REFUSED", VARIANT_REFUSED.code];

/** Refuses what it can for all files, before any of them runs. */
async function workFor({ flags, last, prepared }: ReadyTest): Promise<FileWork[]> {
  if (last && flags.regrade)
    return prepared.map(() => (plan, parts, wording) => regradePlan(plan, { ...last, wording }, parts));
  // Only its servers can tell whether a later file fits the variants.
  for (const { plan, servers } of flags.variant ? prepared.slice(1) : [])
    await dryRun(plan, servers).catch((error: unknown) => {
      if (error instanceof RunError && error.code === VARIANT_REFUSED.code)
        throw inFile(plan.settings.file, error);
    });
  const resumed = flags.resume ? last : undefined;
  if (resumed) {
    const inPlace = prepared.every(({ plan }, at) => fileNumber(resumed, plan.settings.file ?? "") === at);
    if (!inPlace || prepared.length !== resumed.index.files.length)
      throw cannotResume("suite files were added or removed since it began");
  }
  return Promise.all(
    prepared.map(async ({ plan: planned, servers }, at): Promise<FileWork> => {
      const earlier = resumed && (await readEarlier(resumed, at, planned));
      return async (plan, parts, wording) => {
        const own =
          resumed && wording !== undefined ? await readEarlier({ ...resumed, wording }, at, plan) : earlier;
        return runPlan(plan, servers, { ...parts, earlier: own });
      };
    }),
  );
}

function writerFor({ flags, paths, last, order, prepared, several }: ReadyTest): RunWriter | undefined {
  if (last && flags.resume) return new RunWriter(last);
  if (flags.store === false || isCi(process.env)) return undefined;
  const regraded = flags.regrade ? last : undefined;
  const { flags: stored, unstored } = storableFlags(flags);
  return RunWriter.create(projectRunsFolder(process.cwd(), process.env), {
    files: prepared.map(({ plan }) => plan.settings.file ?? ""),
    several,
    command: {
      ...{ cwd: process.cwd(), paths, flags: stored, order },
      // A regrade does without them, and a --failed after it does not.
      unstored: [...new Set([...unstored, ...(regraded?.index.command?.unstored ?? [])])],
    },
    regradeOf: regraded && (regraded.index.regradeOf ?? regraded.id),
  });
}

/** Why no further file runs, if none does. */
function whyStopped({ flags }: ReadyTest, runs: readonly LocalRunReport[]): typeof BAILED | undefined {
  if (flags.regrade) return undefined;
  if (flags.bail && runs.some(({ verdict }) => verdict === "failed")) return BAILED;
  const stopped = runs.some(({ metadata }) => metadata.termination !== "completed");
  return stopped
    ? { code: "CANCELLED", message: "The run had stopped before it reached this file." }
    : undefined;
}

/** Runs the files one after another, stores them as one run, and delivers its report. */
export async function executeTest(test: ReadyTest, parts: Parts = {}): Promise<TestEnding> {
  const { flags, prepared, several, signal, startedAt } = test;
  const work = await workFor(test);
  const writer = writerFor(test);
  const total = countIterations({ cases: prepared.flatMap(({ plan }) => casesInAllWordings(plan)) });
  const progress = new ProgressLine(total, flags.quiet === true || flags.regrade === true, signal);
  const budget = newBudget({ maxCostUsd: flags.maxCost });
  const runs: LocalRunReport[] = [];
  const notRun: RunSetReport["notRun"] = [];
  const codes: number[] = [];
  /** For each of `runs`, the place of its file. */
  const ran: number[] = [];
  const runFile = (at: number, plan: Plan, wording?: string): Promise<SuiteFileRunResult> => {
    const watched = { ...plan, settings: { ...plan.settings, onProgress: progress.onProgress } };
    progress.wording = wording;
    return (work[at] as FileWork)(
      watched,
      { ...parts, budget, store: writer?.storeOf(at, wording) },
      wording,
    );
  };
  try {
    for (const [at, { plan }] of prepared.entries()) {
      const { file = "" } = plan.settings;
      const stop = whyStopped(test, runs);
      if (stop) {
        notRun.push({ file, ...stop });
        continue;
      }
      try {
        const result = await runFile(at, plan);
        ran.push(at);
        runs.push(result.report);
        codes.push(exitCodeOfRun(result));
      } catch (error) {
        if (!several || !(error instanceof RunError) || REFUSES_ALL.includes(error.code)) throw error;
        notRun.push({ file, code: error.code, message: error.message });
        codes.push(exitCodeOfError(error));
      }
    }
    codes.push(signal.aborted ? EXIT.noVerdict : EXIT.passed);
    // Only now, so that no variant can spend a later file's budget or change its server's state.
    const isStopped = whyStopped(test, runs) !== undefined;
    for (const [index, at] of ran.entries()) {
      const runOne = isStopped ? undefined : (plan: Plan, name: string) => runFile(at, plan, name);
      runs[index] = await addVariants(
        (prepared[at] as PreparedRun).plan,
        runs[index] as LocalRunReport,
        runOne,
      );
    }
  } finally {
    progress.stop();
  }

  const report =
    (!several && runs[0]) || assembleRunSet(runs, notRun, Math.round(performance.now() - startedAt));
  await writer?.finish(report);
  if (writer?.problem) say(process.stderr, writer.problem);
  const stored = writer?.begun && !writer.problem ? writer.run : undefined;
  const summary = {
    rerun: rerunCommand(flags, prepared),
    shown: progress.shown,
    stored: stored && [`${stored.id}.`, flags.watch ? [] : (nextStep(report) ?? [])].flat().join(" "),
  };
  codes.push(await deliver(report, flags, summary));
  return { code: worstExitCode(codes), report, stored };
}
