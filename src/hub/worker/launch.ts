import { findServer, type ServerRef, serverKeyOf } from "../../cloud/servers.js";
import { type LaunchGroupRequest, type LaunchTarget, runSettings } from "../../cloud/wire/launch.js";
import type { RunTarget, WireToolCall } from "../../cloud/wire/runs.js";
import type { SuiteTexts } from "../../cloud/wire/suites.js";
import { RunError } from "../../core/errors.js";
import { rowIndexOf } from "../../core/rows.js";
import { didYouMean, plural } from "../../core/text.js";
import type { CasePlan } from "../../engine/index.js";
import { countIterations, type Plan, planOfIteration, routesOf } from "../../engine/index.js";
import { hostTemplate } from "../../servers/hosts.js";
import { checksOf } from "../../suite/case-steps.js";
import { onlyServer } from "../../suite/only-server.js";
import { readStoredSuite } from "../../suite/stored.js";
import type { Db } from "../db/database.js";
import { ApiError, asRefusal, invalid } from "../http/errors.js";
import type { Hub } from "../hub.js";
import { checkModels } from "../inference/admission.js";
import { RUN_JOB } from "../jobs.js";
import { createRun, type NewRun } from "../store/run-writes.js";
import type { RunRow } from "../store/runs.js";
import { getSuite, getSuiteSource } from "../store/suites.js";
import { offer } from "./lifecycle.js";
import { planHosted } from "./plan.js";

const MAX_ITERATIONS = 100_000;
const ADD_SERVER = "An admin adds it with `mcp-verdict cloud projects servers add`.";

export interface LaunchRequest extends Omit<LaunchGroupRequest, "targets" | "idempotencyKey"> {
  projectId: string;
  createdBy: string;
  runGroupId?: string;
  targets: (LaunchTarget & { idempotencyKey?: string })[];
}

export type LaunchOutcome = { run: RunRow; deduped: boolean } | ApiError;

type Registered = Required<RunTarget["servers"][number]>;

/** The registered server for each of the suite's. Those that `ids` picks go by id or name, and then by order. */
function bind(
  refs: ServerRef[] | undefined,
  registered: Registered[],
  ids: string[] | undefined,
): [string, Registered][] {
  const picked = [...new Set(ids)].map((id) => {
    const server = registered.find((each) => each.id === id);
    if (server) return server;
    throw invalid(`No server of this project has the id ${id}.`, "SERVER_NOT_REGISTERED");
  });
  if (!refs) {
    if (registered.length === 0)
      throw invalid(`This project has no server to run the suite on. ${ADD_SERVER}`, "SERVER_NOT_REGISTERED");
    const only = onlyServer(ids ? picked : registered, ADD_SERVER);
    return [[only.name, only]];
  }
  if (ids && picked.length !== refs.length) {
    const message = `The suite targets ${plural(refs.length, "server")}, and the launch names ${picked.length}. Name one for each.`;
    throw invalid(message, "TARGET_MISMATCH");
  }
  const pool = ids ? picked : registered;
  const byName = refs.map((ref) => findServer(pool, ref));
  const spare = picked.filter((server) => !byName.includes(server));
  return refs.map((ref, index) => {
    const server = byName[index] ?? spare.shift();
    if (server) return [ref.name.trim(), server];
    const hint = didYouMean(
      serverKeyOf(ref),
      registered.map((each) => each.name),
    );
    const message = `The suite targets the server "${serverKeyOf(ref)}", which is not registered in this project.${hint} ${ADD_SERVER}`;
    throw invalid(message, "SERVER_NOT_REGISTERED");
  });
}

function expectedCalls({ testCase, scorers }: CasePlan): WireToolCall[] {
  const exact = checksOf(testCase).flatMap(({ assertion }): WireToolCall[] =>
    "type" in assertion && assertion.type === "toolCalledWith"
      ? [{ toolName: assertion.toolName, arguments: assertion.args.args }]
      : [],
  );
  const others = scorers.expectedTools.filter((name) => !exact.some(({ toolName }) => toolName === name));
  return [...exact, ...others.map((toolName) => ({ toolName }))];
}

function plannedIterations({ cases }: Plan): NewRun["iterations"] {
  const count = countIterations({ cases });
  if (count > MAX_ITERATIONS) {
    const message = `The run would have ${count} iterations, and ${MAX_ITERATIONS} is the most. Select fewer cases.`;
    throw invalid(message, "RUN_TOO_LARGE");
  }
  return cases.flatMap((plan) => {
    const { testCase, modelId: model, route } = plan;
    const common = { caseId: testCase.id, title: testCase.title, model, provider: route?.provider ?? "none" };
    return Array.from({ length: countIterations({ cases: [plan] }) }, (_, at) => ({
      ...common,
      expectedToolCalls: expectedCalls(planOfIteration(plan, at + 1)),
      row: testCase.rows?.[rowIndexOf(at + 1, testCase.rows.length)],
      iterationNumber: at + 1,
    }));
  });
}

async function checkedPlan(trx: Db, launch: LaunchRequest): Promise<SuiteTexts & { plan: Plan }> {
  const { projectId, suiteId, sourceHash } = launch;
  const { suite, ...texts } = await getSuiteSource(trx, projectId, suiteId);
  if (sourceHash !== undefined && sourceHash !== suite.sourceHash) {
    const message = "The suite's file was replaced by another before this launch. Send it again.";
    throw new ApiError("CONFLICT", message, { reason: "SUITE_CHANGED" });
  }
  let plan: Plan;
  try {
    plan = planHosted(readStoredSuite(texts), runSettings.parse(launch));
  } catch (error) {
    throw (error instanceof RunError && asRefusal(error)) || error;
  }
  const models = routesOf(plan.cases).map(({ effectiveModel }) => effectiveModel);
  await checkModels(trx, projectId, models);
  return { plan, ...texts };
}

/** An error of the database ends the transaction, so it is never one target's alone. */
function targetRefusal(error: unknown): ApiError {
  const refusal = (error instanceof ApiError || error instanceof RunError) && asRefusal(error);
  if (!refusal) throw error;
  return refusal;
}

async function createRuns(hub: Hub, trx: Db, launch: LaunchRequest): Promise<LaunchOutcome[]> {
  const { projectId, suiteId, createdBy, runGroupId, notes, commitSha, branch, targets } = launch;
  // Launches of a project queue here. So each sees the keys before it, and runs become visible in the order
  // of `seq`, on which their turns rest.
  await trx.selectFrom("projects").select("id").where("id", "=", projectId).forNoKeyUpdate().execute();
  await getSuite(trx, projectId, suiteId);
  const keys = targets.flatMap(({ idempotencyKey }) => idempotencyKey ?? []);
  const own = trx
    .selectFrom("runs")
    .selectAll()
    .where((row) => row.and({ suiteId, createdBy }));
  const existing = keys.length > 0 ? await own.where("idempotencyKey", "in", keys).execute() : [];
  const earlier = targets.map((target) =>
    existing.find((run) => run.idempotencyKey === target.idempotencyKey),
  );
  // A retry gets its answer even if the suite or the budget would now refuse it.
  if (earlier.every((run) => run !== undefined)) return earlier.map((run) => ({ run, deduped: true }));

  const { plan, source, tables } = await checkedPlan(trx, launch);
  const iterations = plannedIterations(plan);
  const registered = await trx
    .selectFrom("servers")
    .select(["id", "name", "url"])
    .where("projectId", "=", projectId)
    .forKeyShare()
    .execute();

  const create = async ({
    serverIds,
    namedHostId,
    idempotencyKey,
  }: LaunchRequest["targets"][number]): Promise<LaunchOutcome> => {
    if (namedHostId !== undefined) hostTemplate(namedHostId);
    const bound = bind(plan.suite.target.servers, registered, serverIds);
    const created = await createRun(trx, {
      ...{ projectId, suiteId, createdBy, runGroupId, notes, commitSha, branch, idempotencyKey, iterations },
      source: "api",
      parallel: launch.parallel !== undefined,
      partial: launch.caseIds !== undefined || plan.partial !== undefined,
      mayGrow: plan.cases.some(({ auto }) => auto),
      target: { servers: bound.map(([, server]) => server), host: namedHostId },
      models: [...new Set(plan.cases.flatMap(({ route }) => route?.effectiveModel ?? []))],
      suiteSource: source,
      suiteTables: tables,
      options: { ...runSettings.parse(launch), namedHostId },
    });
    const rows = bound.map(([name, { id }]) => ({ runId: created.run.id, name, serverId: id }));
    await trx.insertInto("runServers").values(rows).execute();
    await offer(hub, trx, [created.run]);
    return created;
  };
  const launched: LaunchOutcome[] = [];
  for (const [index, target] of targets.entries()) {
    const run = earlier[index];
    launched.push(run ? { run, deduped: true } : await create(target).catch(targetRefusal));
  }
  return launched;
}

/** Creates a run for each target, or says why not. Throws if none can run. */
export async function launchRuns(hub: Hub, launch: LaunchRequest): Promise<LaunchOutcome[]> {
  const launched = await hub.db.transaction().execute((trx) => createRuns(hub, trx, launch));
  if (launched.every((each) => each instanceof ApiError)) throw launched[0];
  hub.queue.wake(RUN_JOB);
  return launched;
}
