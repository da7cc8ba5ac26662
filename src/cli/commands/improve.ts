import { stringify } from "yaml";
import { type PreparedSearch, prepareSearch, runSearch } from "../../authoring/improve/improve.js";
import type { SearchStage } from "../../authoring/improve/lab.js";
import type { ImprovementReport, SearchOptions } from "../../authoring/improve/report.js";
import {
  formatImprovement,
  formatSearchDryRun,
  searchEstimateText,
} from "../../authoring/improve/summary.js";
import { toJson } from "../../core/exact-json.js";
import type { Variant } from "../../core/variant.js";
import { EXIT, exitCodeOfRun, worstExitCode } from "../exit-codes.js";
import { writeText } from "../files.js";
import type { RunFlags } from "../flags/run.js";
import { formatOf, hasColor, printError, remarkStream, say, showRendered } from "../output.js";
import { prepareOneSuite } from "../run/one-suite.js";
import { ProgressLine } from "../run/progress.js";

type ImproveFlags = RunFlags & SearchOptions & { out?: string };

const AS_VERDICT = { improved: "passed", noneFound: "failed", notMeasured: "notEstablished" } as const;

const STAGE_TEXTS: Record<SearchStage, string> = {
  baseline: "Running the training rows on the server as it is.",
  candidate: "Trying candidates.",
  recheck: "Checking that no case breaks.",
  confirmation: "Confirming the best on the held-out rows.",
};

/** Says on stderr what will be spent before it is, and how far the runs have got. */
async function watched(
  search: PreparedSearch,
  flags: ImproveFlags,
  signal: AbortSignal,
): Promise<ImprovementReport> {
  const quiet = flags.quiet === true;
  if (!quiet && !search.dryRun.obstacle)
    say(process.stderr, searchEstimateText(search.dryRun, flags.maxCost));
  let current: { stage: SearchStage; progress: ProgressLine } | undefined;
  try {
    return await runSearch(search, {
      onProgress: (event) => current?.progress.onProgress(event),
      onStage(stage, iterations) {
        current?.progress.stop();
        if (!quiet && stage !== current?.stage) say(process.stderr, STAGE_TEXTS[stage]);
        current = { stage, progress: new ProgressLine(iterations, quiet, signal) };
      },
    });
  } finally {
    current?.progress.stop();
  }
}

/** Returns what that adds to the exit code. */
async function saveVariant(variant: Variant, path: string, flags: ImproveFlags): Promise<number> {
  try {
    await writeText(path, /\.json$/i.test(path) ? `${toJson(variant, 2)}\n` : stringify(variant));
    if (!flags.quiet) say(remarkStream(flags), `Variant: ${path}`);
    return EXIT.passed;
  } catch (error) {
    printError(error, formatOf(flags));
    return EXIT.setup;
  }
}

export async function run(flags: ImproveFlags, [path = ""]: string[]): Promise<number> {
  const { plan, servers, signal } = await prepareOneSuite("improve", path, flags);
  const search = await prepareSearch(plan, servers, flags);
  if (flags.dryRun) {
    showRendered(flags, search.dryRun, formatSearchDryRun(search.dryRun, flags.maxCost));
    return search.dryRun.obstacle ? EXIT.noVerdict : EXIT.passed;
  }
  const report = await watched(search, flags, signal);
  showRendered(flags, report, formatImprovement(report, hasColor(process.stdout)));
  const saves = report.outcome === "improved" && flags.out !== undefined;
  return worstExitCode([
    exitCodeOfRun({ verdict: AS_VERDICT[report.outcome], issues: report.issues }),
    saves ? await saveVariant(report.variant, flags.out as string, flags) : undefined,
  ]);
}
