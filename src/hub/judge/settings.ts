import type { JudgeRequest } from "../../cloud/wire/judge.js";
import type { Entry } from "../../core/transcript.js";
import { JUDGE_THRESHOLD, planAfter, planCaseWithRows, planOfIteration } from "../../engine/index.js";
import type { JudgeSettings } from "../../grading/judge.js";
import type { Route } from "../../models/route.js";
import { routeModel } from "../../models/routing.js";
import { DEFAULTS } from "../../options/settings.js";
import type { ResolvedSuite } from "../../suite/types.js";
import type { Db } from "../db/database.js";
import { direct } from "../inference/providers.js";
import { readDetails, readRunSuite } from "../store/details.js";
import { gradable } from "../store/judgements.js";
import type { LaunchOptions } from "../worker/plan.js";

export type JudgeOptions = Omit<JudgeRequest, "force">;

export function judgeRoute(model: string): Route {
  return direct(routeModel(model, undefined, { audience: "hub" }));
}

export interface CaseJudge extends JudgeSettings {
  /** What it is asked of one iteration, with the values of its row and those that it saved. */
  askedOf?(
    rowId: string | undefined,
    entries: readonly Entry[],
  ): Pick<JudgeSettings, "rubric" | "expectedOutput" | "scenario">;
}

/** The case's judge as the suite file of the launch sets it. Undefined if that turns it off. */
function fromSuite(
  suite: ResolvedSuite,
  caseId: string,
  { models }: LaunchOptions,
  enable = false,
): CaseJudge | undefined {
  const found = suite.cases.find(({ id }) => id === caseId);
  if (!found) return undefined;
  const testCase = enable ? { ...found, judge: { enabled: true } } : found;
  const [plan] = planCaseWithRows(suite, testCase, { ...DEFAULTS, models, judge: true, audience: "hub" });
  if (!plan?.judge) return undefined;
  // A run of some rows numbers its iterations through those alone.
  const firstTries = new Map(testCase.rows?.map(({ id }, at) => [id, at + 1]));
  return {
    ...plan.judge.settings,
    askedOf(rowId = "", entries) {
      const { judge } = planAfter(planOfIteration(plan, firstTries.get(rowId) ?? 1), entries);
      const { rubric, expectedOutput, scenario } = judge?.settings ?? {};
      return { rubric, expectedOutput, scenario };
    },
  };
}

/** For a run without a suite file, such as an uploaded one. */
function byDefault(model: string): JudgeSettings {
  return { role: "advisory", threshold: JUDGE_THRESHOLD, model, pointer: "" };
}

/** By case id. */
export async function judgeSettings(
  db: Db,
  runId: string,
  { enable, model, threshold }: JudgeOptions,
): Promise<Map<string, CaseJudge>> {
  const { options } = await readDetails(db, runId, "options");
  const suite = (await readRunSuite(db, runId))?.suite;
  const cases = await gradable(db, runId).select(["caseId", "model"]).distinct().orderBy("model").execute();
  const judges = new Map<string, CaseJudge>();
  for (const { caseId, model: ownModel } of cases) {
    const own = suite ? fromSuite(suite, caseId, options, enable) : byDefault(ownModel);
    if (!own) continue;
    const { effectiveModel } = judgeRoute(model ?? own.model);
    judges.set(caseId, { ...own, model: effectiveModel, threshold: threshold ?? own.threshold });
  }
  return judges;
}
