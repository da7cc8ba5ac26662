import type { ImprovementReport, SearchOptions } from "../authoring/improve/report.js";
import { refuse } from "../core/refusal.js";
import { is, problemsOf } from "../options/schemas.js";
import { OPTION_ROWS, type RunSuiteFileOptions } from "../options/settings.js";
import { planFile } from "./plan-file.js";

/**
 * Of the options of a run, it refuses those that the `improve` command lacks, such as `record`, `replay` and
 * `agents`.
 */
export interface ImproveSuiteFileOptions extends RunSuiteFileOptions, SearchOptions {}

/**
 * Looks for tool descriptions under which the suite does better, and proves the gain on held-out rows. Input that
 * cannot run and a first set-up that fails throw `SuiteFileRunError`, before any model or tool call.
 */
export async function improveSuiteFile(
  sourceText: string,
  options: ImproveSuiteFileOptions,
): Promise<ImprovementReport> {
  const { proposer, candidates, seed, ...ofRun } = options ?? {};
  const own = { proposer, candidates, seed };
  const { prepareSearch, runSearch } = await import("../authoring/improve/improve.js");
  const { MOST_CANDIDATES } = await import("../authoring/improve/report.js");
  const schema = is.closed({
    proposer: is.text,
    candidates: is.count(MOST_CANDIDATES),
    seed: is.count(2 ** 53 - 1),
  });
  const given = new Map(Object.entries(ofRun));
  const ofTestOnly = OPTION_ROWS.filter(
    ({ name, flag }) => given.get(name) && flag && !flag.commands.includes("mutate"),
  );
  refuse(
    [
      ...problemsOf(schema, own, "options"),
      ...ofTestOnly.map(({ name }) => ({
        message: `options.${name}: only runSuiteFile takes it. Leave it out.`,
      })),
    ],
    { code: "OPTIONS_INVALID", category: "usage", message: "The search's options are invalid." },
  );
  return runSearch(await prepareSearch(planFile(sourceText, ofRun), ofRun.servers, own));
}
