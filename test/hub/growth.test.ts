import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { LocalRunReport } from "../../src/core/result.js";
import { convert } from "../../src/hub/ingest/convert.js";
import { lockUpload } from "../../src/hub/ingest/open.js";
import { appendResults } from "../../src/hub/ingest/results.js";
import { saveCheckpoint } from "../../src/hub/store/checkpoint.js";
import { getIteration } from "../../src/hub/store/iterations.js";
import { saveScore } from "../../src/hub/store/judgements.js";
import { readModelResults } from "../../src/hub/store/model-results.js";
import { suiteRuns } from "../../src/hub/store/trends.js";
import { DATABASES, startHub, type TestHub } from "../support/hub.js";
import { realReport, seedRun } from "./seed.js";

const STORED = 3000;
const BATCH = 5;
const READ_SO_FAR = sql`select sum(pg_stat_get_xact_tuples_returned(oid))::int as count
  from pg_class where relname ~ '^(iterations|judge_scores)'`;

describe.each(DATABASES)("on the %s database, few rows of a long run are read", (database) => {
  let hub: TestHub;
  let report: LocalRunReport;
  beforeAll(async () => {
    [hub, report] = await Promise.all([startHub(database), realReport()]);
    // A hub with a history: by its statistics, a new run has next to no iterations.
    await toBeJudged((await hostedRun("old")).id);
    await sql`analyze`.execute(hub.hub.db);
  });
  afterAll(() => hub.close());

  async function hostedRun(model: string) {
    const iterations = Array.from({ length: STORED }, (_, at) => ({
      ...{ caseId: `case ${at % 3}`, model, title: "a", provider: "a" },
      iterationNumber: at + 1,
    }));
    return { iterations, id: (await seedRun(hub, report, { finish: false, iterations })).id };
  }

  /** The judgement has the id of its run. */
  async function toBeJudged(runId: string) {
    await sql`insert into judgements (id, run_id, options, model_used, threshold, requested_by, status)
      select id, id, '{}', 'a', 1, created_by, 'failed' from runs where id = ${runId}`.execute(hub.hub.db);
    const { rows } = await sql`insert into judge_scores (judgement_id, iteration_id)
      select run_id, id from iterations where run_id = ${runId} returning iteration_id`.execute(hub.hub.db);
    return rows;
  }

  const rowsReadBy = (work) =>
    hub.hub.db.transaction().execute(async (trx) => {
      const read = async () => (await READ_SO_FAR.execute(trx)).rows[0].count;
      const before = await read();
      await work(trx);
      return (await read()) - before;
    });

  test("to store a batch of its iterations, to show one, and to store its score", async () => {
    const { id, iterations } = await hostedRun("new");
    const [result] = report.metadata.cases[0].iterations;
    const finished = iterations.slice(0, BATCH).map((each) => ({ ...each, result, cost: null }));
    const { iterationId } = (await toBeJudged(id)).at(-1);
    const read = await rowsReadBy(async (trx) => {
      const stored = await saveCheckpoint(trx, id, { finished, writing: iterations.slice(-BATCH) });
      expect(stored.saved).toBe(BATCH);
      expect((await getIteration(trx, id, iterationId)).runId).toBe(id);
      await saveScore(trx, { judgementId: id, iterationId }, { reason: "why" });
    });
    expect(read).toBeLessThan(10 * BATCH);
  });

  test("to show its suite's trends, by model too", async () => {
    const kinds = [
      {
        model: "claude-haiku-4.5",
        provider: "anthropic",
        passed: true,
        durationMs: 40,
        tokens: { input: 1000 },
      },
      { model: "unpriced", provider: "openai", passed: false, tokens: { input: 1000 } },
      { passed: true, durationMs: 9000 },
    ];
    const results = Array.from({ length: STORED }, (_, at) => ({ caseTitle: "a", ...kinds[at % 3] }));
    const { suiteId } = await hub.api.post("/projects/default/eval-ingest/report", {
      suiteName: "Mixed",
      results,
    });
    const read = await rowsReadBy(async (trx) => {
      const under = async (model) => (await suiteRuns(trx, suiteId, { limit: 30, model })).items;
      expect(await under("another")).toEqual([]);
      const measures = await readModelResults(trx, await under("openai/unpriced"), { withCases: true });
      expect(measures.toSorted((a, b) => a.model.localeCompare(b.model))).toMatchObject([
        { model: "", passed: 1000, p95DurationMs: 9000, cases: [{ outcome: "passed" }] },
        {
          model: "anthropic/claude-haiku-4.5",
          passed: 1000,
          failed: 0,
          costUsd: expect.closeTo(1),
          p95DurationMs: 40,
        },
        { model: "openai/unpriced", passed: 0, failed: 1000, costUsd: null, p95DurationMs: null },
      ]);
    });
    expect(read).toBe(0);
  });

  test("to take a batch of an upload", async () => {
    const ingest = "/projects/default/eval-ingest/runs";
    const { runId, projectId } = await hub.api.post(`${ingest}/start`, { suiteName: "Long" });
    const userId = (await hub.api.get("/me")).id;
    const results = Array.from({ length: STORED + BATCH }, (_, at) => ({
      ...{ caseTitle: `case ${at % 3}`, passed: true },
      externalIterationId: `i${at}`,
    }));
    await hub.api.post(`${ingest}/iterations`, { runId, results: results.slice(0, STORED) });
    const last = results.slice(STORED - 1).map(convert);
    const read = await rowsReadBy(async (trx) => {
      const { run } = await appendResults(trx, await lockUpload({ trx, projectId, userId }, runId), last);
      expect(run.passed).toBe(STORED + BATCH);
    });
    expect(read).toBeLessThan(10 * BATCH);
    const { items } = await hub.api.get(
      `/projects/default/eval-runs/${runId}/iterations?cursor=${STORED - 1}`,
    );
    expect(items.map(({ iterationNumber }) => iterationNumber)).toEqual([1001, 1001, 1001, 1002, 1002]);
  });
});
