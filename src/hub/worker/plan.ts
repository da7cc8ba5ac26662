import type * as z from "zod";
import type { LaunchTarget, runSettings } from "../../cloud/wire/launch.js";
import { type Plan, planRun } from "../../engine/index.js";
import type { RunOptions } from "../../options/table.js";
import { fromWireOptions } from "../../options/wire.js";
import { withOnlyServer } from "../../suite/only-server.js";
import type { SuiteFile } from "../../suite/read.js";
import type { Db } from "../db/database.js";
import { orNotFound } from "../http/errors.js";
import { direct } from "../inference/providers.js";
import { readDetails, readRunSuite } from "../store/details.js";

export type LaunchOptions = z.infer<typeof runSettings> & Pick<LaunchTarget, "namedHostId">;

function withThreshold(file: SuiteFile, passThreshold: number): SuiteFile {
  const cases = file.suite.cases.map((each) => ({ ...each, passThreshold }));
  const { defaults: written } = file.suite;
  const defaults = written.minPassRate === undefined ? written : { ...written, minPassRate: passThreshold };
  return {
    ...file,
    suite: { ...file.suite, defaults, cases, enabledCases: cases.filter(({ disabled }) => !disabled) },
  };
}

/** The plan that a launch checks and a worker runs. `own` is what comes from the worker's machine. */
export function planHosted(
  file: SuiteFile,
  { passCriteria, namedHostId, ...wire }: LaunchOptions,
  own: Pick<RunOptions, "inference" | "prices" | "signal"> = {},
): Plan {
  const plan = planRun(
    passCriteria ? withThreshold(file, passCriteria.minimumPassRate / 100) : file,
    {
      ...fromWireOptions(wire),
      ...own,
      hostTemplateId: namedHostId,
    },
    "hub",
  );
  const cases = plan.cases.map(({ route, judge, ...each }) => ({
    ...each,
    route: route && direct(route),
    judge: judge && { ...judge, route: direct(judge.route) },
  }));
  return { ...plan, cases };
}

/** From the run's own copy of its suite. */
export async function storedPlan(
  db: Db,
  runId: string,
  own: Parameters<typeof planHosted>[2],
): Promise<Plan> {
  const { options } = await readDetails(db, runId, "options");
  const { declaredSuiteId, target } = await db
    .selectFrom("runs")
    .innerJoin("suites", "suites.id", "runs.suiteId")
    .select(["suites.declaredSuiteId", "runs.target"])
    .where("runs.id", "=", runId)
    .executeTakeFirstOrThrow();
  const file = orNotFound(await readRunSuite(db, runId, declaredSuiteId ?? undefined), "hosted run");
  const names = target.servers.map(({ name }) => name);
  return planHosted(withOnlyServer(file, names, "Launch it again."), options as LaunchOptions, own);
}
