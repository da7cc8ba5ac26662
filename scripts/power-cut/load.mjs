// What the hub is given to do, what it acknowledged of that, and the check that a copy holds it all.
import { deepStrictEqual, ok } from "node:assert";
import { createHash, randomBytes } from "node:crypto";
import { suiteOf } from "../../bench/contestants/entries.mjs";
import { P, runAll } from "../../bench/harness/hub.mjs";
import { get, job, put } from "../../bench/harness/jobs.mjs";

const hashOf = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** A finished run's verdict, iterations and transcripts. */
async function contentOf(hub, runId) {
  const path = `${P}/eval-runs/${runId}`;
  const { result, summary } = await hub(path);
  const { items } = await hub(`${path}/iterations`);
  const traces = await Promise.all(items.map(({ id }) => hub(`${path}/iterations/${id}/trace`)));
  return { result, summary, iterations: items.length, hash: hashOf([items, traces]) };
}

export class Load {
  /** In the order of their acknowledgement. A run's `content` is read just after it. */
  runs = [];
  launched = [];
  /** The writes that the MCP server has received, one for an iteration. */
  writes = 0;

  constructor(hub) {
    this.hub = hub;
  }

  /** Five results, each with this many messages of 16 KB. */
  async upload(length = 1) {
    // Words, because a long token would be redacted.
    const text = () => randomBytes(11_000).toString("base64").replace(/.{12}/g, "$& ");
    const results = Array.from({ length: 5 }, (_, at) => ({
      caseTitle: `case ${at}`,
      passed: at > 0,
      trace: { messages: Array.from({ length }, () => ({ role: "assistant", content: text() })) },
    }));
    await this.#note((await this.hub(`${P}/eval-ingest/report`, { suiteName: "Uploads", results })).runId);
  }

  async hostedRun() {
    const callsOf = (index) => [put(`k${index}`, "v"), get(`k${index}`)];
    const source = suiteOf(job({ cases: 4, iterations: 2, callsOf }));
    this.suiteId ??= (await this.hub(`${P}/eval-suites/from-file`, { source })).suite.id;
    const noting = async (path, body) => {
      const reply = await this.hub(path, body);
      if (body) this.launched.push(reply.runId);
      return reply;
    };
    const [{ runId }] = await runAll(noting, [{ suiteId: this.suiteId }]);
    await this.#note(runId);
  }

  async #note(runId) {
    const run = { runId };
    this.runs.push(run);
    run.content = await contentOf(this.hub, runId);
  }

  soFar() {
    return { runs: [...this.runs], launched: [...this.launched], writes: this.writes };
  }
}

/** How many of the finished runs are there whole. Throws if a launch is missing. */
export async function countWhole(hub, { runs, launched }) {
  let whole = 0;
  for (const { runId, content } of runs) {
    try {
      deepStrictEqual(await contentOf(hub, runId), content);
      whole++;
    } catch {}
  }
  if (whole === runs.length) for (const runId of launched) await hub(`${P}/eval-runs/${runId}`);
  return whole;
}

/** The API does not show the marks, so this reads the database. */
export async function checkMarks(database, { writes }) {
  const { PGlite } = await import("@electric-sql/pglite");
  const pglite = await PGlite.create(database);
  const query = "select count(*) from iterations where may_have_written";
  const [{ count }] = (await pglite.query(query).finally(() => pglite.close())).rows;
  ok(count >= writes, `the server got ${writes} writes, and ${count} iterations are marked`);
}
