import * as wire from "../../cloud/wire/compare.js";
import { isLive } from "../../cloud/wire/runs.js";
import type { Db } from "../db/database.js";
import { ApiError, invalid } from "../http/errors.js";
import { type ApiRoute, RUN, route } from "../http/route.js";
import { findBaseline } from "../store/baseline.js";
import { compareStoredRuns, getEvidence } from "../store/evidence.js";
import { getRunRow, type RunRow, wireRun } from "../store/runs.js";
import { lastWaiver } from "../store/waivers.js";

async function gateEvidence(db: Db, run: RunRow): Promise<wire.GateEvidence> {
  return { run: wireRun(run), evidence: await getEvidence(db, run), waiver: await lastWaiver(db, run.id) };
}

function noBaseline(message: string): never {
  throw new ApiError("NOT_FOUND", message, { reason: "BASELINE_NOT_FOUND" });
}

async function readBaseline(db: Db, run: RunRow, query: wire.BaselineQuery): Promise<RunRow> {
  const { baseRunId, baseCommitSha: sha } = query;
  if (baseRunId === run.id) throw invalid("A run cannot be its own baseline.");
  if (baseRunId !== undefined) {
    return getRunRow(db, run.projectId, baseRunId).catch((error: unknown) =>
      error instanceof ApiError ? noBaseline(`This project has no run ${baseRunId}.`) : Promise.reject(error),
    );
  }
  return (
    (await findBaseline(db, run, sha)) ??
    noBaseline(
      sha === undefined
        ? `No run of this suite before run ${run.runNumber} passed or failed on its branch or the main one.`
        : `No other run of this suite passed or failed at the commit ${sha}.`,
    )
  );
}

export const COMPARE_ROUTES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${RUN}/gate-evidence`,
    summary: "Get all that gates need of a run, without transcripts",
    access: "viewer",
    reply: wire.gateEvidence,
    handle: async ({ hub: { db }, project, params }) =>
      gateEvidence(db, await getRunRow(db, project.id, params.runId)),
  }),
  route({
    method: "GET",
    path: `${RUN}/baseline`,
    summary: "Find a run's baseline, and get its gate evidence; 404 if there is none",
    access: "viewer",
    query: wire.baselineQuery,
    reply: wire.gateEvidence,
    async handle({ hub: { db }, project, params, query }) {
      return gateEvidence(db, await readBaseline(db, await getRunRow(db, project.id, params.runId), query));
    },
  }),
  route({
    method: "GET",
    path: `${RUN}/compare`,
    summary: "Compare a run with its baseline; 404 if there is none, 409 while either is under way",
    access: "viewer",
    query: wire.baselineQuery,
    reply: wire.comparison,
    async handle({ hub: { db }, project, params, query }) {
      const run = await getRunRow(db, project.id, params.runId);
      const base = await readBaseline(db, run, query);
      const live = [run, base].find(({ status }) => isLive(status));
      if (live) throw new ApiError("CONFLICT", `Run ${live.runNumber} has not finished. Wait for it.`);
      return compareStoredRuns(db, base, run);
    },
  }),
];
