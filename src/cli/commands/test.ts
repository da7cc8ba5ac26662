import { projectRunsFolder } from "../../config/run-folder.js";
import { usageError } from "../../core/errors.js";
import { setUnstoredMark } from "../../record/files/unstored-mark.js";
import { spareFiles } from "../files.js";
import { abortOnInterrupt } from "../interrupt.js";
import { inOrder } from "../run/case-order.js";
import { executeTest } from "../run/execute.js";
import type { TestFlags, TestRequest } from "../run/last-run.js";
import { bindRuns, planRuns, unbound } from "../run/prepare.js";
import { filesOfSuites, readSuites } from "../run/suite-files.js";
import { swallowedAdvice } from "../swallowed.js";

async function requestOf(flags: TestFlags, paths: string[]): Promise<TestRequest> {
  if (flags.resume || flags.regrade || flags.failed)
    return (await import("../run/last-run.js")).withLastRun(flags, paths);
  if (paths.length > 0) return { flags, paths };
  const advice = swallowedAdvice() ?? "Give one, as in `mcp-verdict test .mcpjam/evals`.";
  throw usageError("No suite file or folder is named.", advice);
}

export async function run(given: TestFlags, givenPaths: string[]): Promise<number> {
  const startedAt = performance.now();
  // A --failed with nothing to run rightly stores none, and the run that it would store is partial and passes no gate.
  if (!given.dryRun && !given.failed) setUnstoredMark(projectRunsFolder(process.cwd(), process.env), true);
  const request = await requestOf(given, givenPaths);
  const { flags, paths, last } = request;
  if (flags.watch) return (await import("../watch/watch.js")).watchSuites(request);
  const { sources, several } = await readSuites(paths);
  // Not sooner: while the command waits for a suite on standard input, one Ctrl-C must end it.
  const signal = abortOnInterrupt();
  await spareFiles(flags, [...filesOfSuites(sources), ...(flags.variant ?? [])]);
  const planned = await planRuns(sources, flags, signal);
  const failed = flags.failed && (await import("../run/failed.js"));
  const order = failed && last ? await failed.orderOfFailed(planned, last) : request.order;
  const plans = order ? inOrder(planned, order) : planned;
  if (plans.length === 0) {
    if (failed && last) return failed.sayNothingFailed(last, paths, flags);
    throw usageError(`No case of the last run is in ${paths.join(" ")} now.`, "Start a new run.");
  }
  const prepared = flags.regrade ? unbound(plans) : await bindRuns(plans, flags);
  if (flags.dryRun) return (await import("../run/dry-run.js")).printDryRuns(prepared, several, flags);
  const resumed =
    flags.resume && last?.index.regradeOf
      ? await (await import("../run/resume-regrade.js")).storeAsWholeRun(
          last,
          prepared.map(({ plan }) => plan),
        )
      : last;
  return (await executeTest({ ...request, last: resumed, order, prepared, several, signal, startedAt })).code;
}
