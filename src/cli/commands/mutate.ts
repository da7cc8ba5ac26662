import { mutate, type Survey, survey } from "../../authoring/mutate/mutate.js";
import type { MutationReport } from "../../authoring/mutate/report.js";
import { estimateText, formatDryRun, formatMutation, planText } from "../../authoring/mutate/summary.js";
import { toJson } from "../../core/exact-json.js";
import { countIterations } from "../../engine/index.js";
import { saveOutput } from "../deliver.js";
import { exitCodeOfRun, worstExitCode } from "../exit-codes.js";
import type { RunFlags } from "../flags/run.js";
import { hasColor, remarkStream, say, showRendered } from "../output.js";
import { prepareOneSuite } from "../run/one-suite.js";
import { ProgressLine } from "../run/progress.js";

type MutateFlags = RunFlags & { out?: string; dryRun?: boolean };

const AS_VERDICT = { caught: "passed", survived: "failed", notMeasured: "notEstablished" } as const;

/** Says on stderr what will be spent before it is, and how far the runs have got. */
async function watched(surveyed: Survey, flags: MutateFlags, signal: AbortSignal): Promise<MutationReport> {
  const quiet = flags.quiet === true;
  const begin = (text: string, iterations: number, failedAs?: string): ProgressLine => {
    if (!quiet) say(process.stderr, text);
    return new ProgressLine(iterations, quiet, signal, failedAs);
  };
  let progress = begin(estimateText(surveyed.dryRun, flags.maxCost), countIterations(surveyed.guarded.plan));
  try {
    return await mutate(surveyed, {
      onProgress: (event) => progress.onProgress(event),
      onPlan(plan, iterations) {
        progress.stop();
        // Against a broken tool, a failure is what the user hopes for.
        progress = begin(planText(plan), iterations, "noticed");
      },
    });
  } finally {
    progress.stop();
  }
}

/** Returns what saving the document adds to the exit code. */
function emit(document: object, summary: string, flags: MutateFlags): Promise<number> {
  showRendered(flags, document, summary);
  return saveOutput(flags, remarkStream(flags), async () => toJson(document, 2));
}

export async function run(flags: MutateFlags, [path = ""]: string[]): Promise<number> {
  const { plan, servers, signal } = await prepareOneSuite("mutate", path, flags);
  const surveyed = await survey(plan, servers);
  if (flags.dryRun) return emit(surveyed.dryRun, formatDryRun(surveyed.dryRun, flags.maxCost), flags);

  const report = await watched(surveyed, flags, signal);
  const saved = await emit(report, formatMutation(report, hasColor(process.stdout)), flags);
  return worstExitCode([
    exitCodeOfRun({ verdict: AS_VERDICT[report.outcome], issues: report.issues }),
    saved,
  ]);
}
