import { DELETED, deleted, pageOf, pageQuery, runPageQuery, stored } from "../../cloud/wire/common.js";
import * as wire from "../../cloud/wire/runs.js";
import type { DecisionSummary } from "../../core/decision-summary.js";
import { republishRun } from "../github/changes.js";
import { ApiError } from "../http/errors.js";
import { mapPage, paged } from "../http/paging.js";
import { type ApiRoute, PROJECT, RUN, route, SUITE } from "../http/route.js";
import { getDecisionSummary } from "../store/decision-summary.js";
import { getReport } from "../store/details.js";
import { getIteration, wireIteration } from "../store/iterations.js";
import { readWirePage } from "../store/model-results.js";
import { pagedRuns } from "../store/run-order.js";
import { getRunRow } from "../store/runs.js";
import { getSuite } from "../store/suites.js";
import { suiteRuns } from "../store/trends.js";
import { getRun } from "../store/whole-run.js";

const runsQuery = runPageQuery(25);

export const RUN_ROUTES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${PROJECT}/eval-runs`,
    summary: "List the project's runs, newest first",
    access: "viewer",
    query: runsQuery,
    reply: pageOf(wire.run),
    async handle({ hub, project, query }) {
      const runs = hub.db.selectFrom("runs").selectAll().where("projectId", "=", project.id);
      return readWirePage(hub.db, await pagedRuns(runs, query));
    },
  }),
  route({
    method: "GET",
    path: `${SUITE}/runs`,
    summary: "List a suite's runs, newest first",
    access: "viewer",
    query: runsQuery,
    reply: pageOf(wire.run),
    async handle({ hub, project, params, query }) {
      const { id } = await getSuite(hub.db, project.id, params.suiteId);
      return readWirePage(hub.db, await suiteRuns(hub.db, id, query));
    },
  }),
  route({
    method: "GET",
    path: RUN,
    summary: "Get a run, with its decision once it has ended",
    access: "viewer",
    reply: wire.run,
    handle: ({ hub, project, params }) => getRun(hub.db, project.id, params.runId),
  }),
  route({
    method: "GET",
    path: `${RUN}/report`,
    summary: "Get the engine's whole report; 409 while the run is under way",
    access: "viewer",
    query: wire.reportQuery,
    reply: wire.runReport,
    handle: async ({ hub: { db }, project, params, query }) =>
      getReport(db, await getRunRow(db, project.id, params.runId), query.transcripts),
  }),
  route({
    method: "GET",
    path: `${RUN}/iterations`,
    summary: "List a run's iterations, in the run's order",
    access: "viewer",
    query: pageQuery(),
    reply: pageOf(wire.iteration),
    async handle({ hub, project, params, query }) {
      const { id } = await getRunRow(hub.db, project.id, params.runId);
      const iterations = hub.db
        .selectFrom("iterations")
        .selectAll()
        .select("position as seq")
        .where("runId", "=", id);
      return mapPage(await paged(iterations, query, "asc", "position"), wireIteration);
    },
  }),
  route({
    method: "GET",
    path: `${RUN}/iterations/:iterationId/trace`,
    summary: "Get an iteration with its transcript",
    access: "viewer",
    reply: wire.trace,
    async handle({ hub, project, params }) {
      const { id: runId } = await getRunRow(hub.db, project.id, params.runId);
      const { entries, screenshot, ...iteration } = await getIteration(hub.db, runId, params.iterationId);
      return {
        runId,
        iteration: wireIteration(iteration),
        transcript: entries ?? [],
        screenshot: screenshot ?? undefined,
      };
    },
  }),
  route({
    method: "DELETE",
    path: RUN,
    summary: "Delete a run that has ended, with its transcripts; another user's needs an admin",
    access: "member",
    reply: deleted,
    async handle({ hub, actor, project, params }) {
      const { id, status, createdBy } = await getRunRow(hub.db, project.id, params.runId);
      if (createdBy !== actor.user.id && project.role !== "admin") {
        throw new ApiError("FORBIDDEN", "Only an admin of the project may delete another user's run.");
      }
      if (wire.isLive(status))
        throw new ApiError("CONFLICT", "The run is under way. Cancel it first, or wait.");
      await hub.db.transaction().execute(async (trx) => {
        await trx.deleteFrom("runs").where("id", "=", id).execute();
        await republishRun(trx, id);
      });
      return DELETED;
    },
  }),
  route({
    method: "GET",
    path: `${RUN}/decision-summary`,
    summary: "Explain a run's verdict; `limit` and `cursor` page the iterations that did not pass",
    access: "viewer",
    query: pageQuery(),
    reply: stored<DecisionSummary>("Version 1 of the decision summary"),
    handle: async ({ hub, project, params, query }) =>
      getDecisionSummary(hub.db, await getRun(hub.db, project.id, params.runId), query),
  }),
];
