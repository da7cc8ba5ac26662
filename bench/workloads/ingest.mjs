import { join } from "node:path";
import { median, printTable } from "../harness/bench.mjs";
import { P, Stage, secondsOf } from "../harness/hub.mjs";
import { job } from "../harness/jobs.mjs";
import { PEERS } from "../harness/peers.mjs";
import { MODEL } from "../stand-ins/script.mjs";

const [RESULTS, CASES, RUNS] = [10_000, 1000, 3];

/** One tool call, with a trace of about 1.5 KB in the AI SDK's messages. */
export function resultAt(at) {
  const [toolName, toolCallId, input] = ["look_up", `call_${at}`, { item: at }];
  const value = { content: [{ type: "text", text: `Item ${at} is in stock. `.repeat(40) }] };
  const query = `How many of item ${at % CASES} are there?`;
  const messages = [
    { role: "user", content: query },
    { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName, input }] },
    {
      role: "tool",
      content: [{ type: "tool-result", toolCallId, toolName, output: { type: "json", value } }],
    },
    { role: "assistant", content: [{ type: "text", text: "There are twelve." }] },
  ];
  return {
    ...{ caseTitle: `case ${at % CASES}`, passed: at % 10 > 0, query, durationMs: 900, trace: { messages } },
    ...{ provider: "anthropic", model: "claude-haiku-4.5", tokens: { input: 900, output: 60, total: 960 } },
    actualToolCalls: [{ toolName, arguments: input }],
  };
}

async function startHub(stage) {
  const { url: baseUrl, apiKey } = await stage.start("serve", "--port", "0");
  return { baseUrl, apiKey };
}

/** From the library's call to the verdict, so the client's redaction and batching are in the time. */
async function ingest(bench, stage, database) {
  if (database === "PostgreSQL") await stage.postgres();
  const { reportEvalResults } = await import(join(bench.product, "dist/index.js"));
  const input = { ...(await startHub(stage)), suiteName: "Inventory", strict: true };
  const results = Array.from({ length: RESULTS }, (_, at) => resultAt(at));
  const upload = async () => {
    const { summary } = await reportEvalResults({ ...input, results });
    if (summary.total !== RESULTS || summary.failed !== RESULTS / 10)
      throw new Error(`The hub counted ${JSON.stringify(summary)}.`);
  };
  const seconds = [];
  while (seconds.length < RUNS) seconds.push(await secondsOf(upload));
  return seconds;
}

/** One script, with only its import changed. */
function uploader(label, entry, hub, suiteName) {
  return {
    label,
    prepare({ job: work, server, write }) {
      write("input.json", { job: work, server, model: MODEL, entry, hub, suiteName });
      const env = { DO_NOT_TRACK: "1", MCPJAM_TELEMETRY_DISABLED: "1" };
      return { args: [join(import.meta.dirname, "../contestants/uploader.mjs")], env };
    },
    read: JSON.parse,
  };
}

/** Throws unless the dashboard shows the suite's run as passed, with a trace that holds the tool's result. */
async function checkShown({ baseUrl, apiKey }, suiteName, work) {
  const get = (path) => fetch(baseUrl + path, { headers: { authorization: `Bearer ${apiKey}` } });
  const api = async (path) => (await get(`/api/v1${P}${path}`)).json();
  const { latestRun: run } = (await api("/eval-suites")).items.find(({ name }) => name === suiteName);
  const [first] = (await api(`/eval-runs/${run.id}/iterations`)).items;
  const { transcript } = await api(`/eval-runs/${run.id}/iterations/${first.id}/trace`);
  const page = `/evals/suite/${run.suiteId}/runs/${run.id}`;
  const html = async (path) => (await get(path)).text();
  const [{ id, calls, expected }] = work.cases;
  const checks = {
    verdict: run.result === "passed" && run.summary.passed === work.cases.length * work.iterations,
    trace: JSON.stringify(transcript.find(({ kind }) => kind === "call")?.outcome).includes(expected),
    "run page": (await html(page)).includes(id),
    "trace page": (await html(`${page}/iterations/${first.id}`)).includes(calls[0].name),
  };
  const missed = Object.keys(checks).filter((name) => !checks[name]);
  if (missed.length > 0)
    throw new Error(`The upload of "${suiteName}" is wrong in its ${missed.join(", ")}.`);
}

/** Up to 200 results the reference sends one request, and above that batches. */
async function fromScripts(bench, stage, cases) {
  const hub = await startHub(stage);
  const work = job({ cases, iterations: 10 });
  const { name, version, home } = PEERS.mcpjam;
  const [own, theirs] = [bench.product, home].map((folder) => join(folder, "dist/index.js"));
  const contestants = {
    own: uploader("mcp-verdict", own, hub, `own ${cases}`),
    peer: { ...uploader(`${name} ${version}`, theirs, hub, `peer ${cases}`), peer: true },
  };
  const ran = await bench.compare(`EvalSuite with upload, ${cases} cases × 10`, work, contestants, {
    runs: 1,
  });
  for (const key of Object.keys(ran)) await checkShown(hub, `${key} ${cases}`, work);
}

export default async function (bench) {
  const rows = [];
  for (const database of ["PostgreSQL", "embedded"])
    rows.push([database, await Stage.use(bench, (stage) => ingest(bench, stage, database))]);
  const cells = rows.map(([name, seconds]) => [
    name,
    median(seconds).toFixed(2),
    Math.max(...seconds).toFixed(2),
  ]);
  printTable("Uploading 10,000 results with traces", ["", "Wall s", "Slowest s"], cells);
  bench.target("10,000 results ingested on PostgreSQL: seconds", median(rows[0][1]), { under: 5 });
  for (const cases of [2, 21]) await Stage.use(bench, (stage) => fromScripts(bench, stage, cases));
}
