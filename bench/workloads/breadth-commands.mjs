import { sampleProcess, survey } from "../breadth/survey.mjs";
import { bundled } from "../breadth/world.mjs";

const FLOW = "--url {oauthUrl} --protocol-version 2025-11-25 --registration dcr --auth-mode headless";
const CHECK = "--suite {suiteId} --repo {repo}";
const FAILS = { exit: 1 };
const ON_DATA = { database: "data/hub-db" };
const COUNTED = '"failed":{failedCases}';
const ONE_BY_ONE = { ...FAILS, width: 1 };
/** Unless the suite declares `isolation`, a replay's tool calls go one at a time, and so do its floor's. */
const REPLAY = { ...ONE_BY_ONE, reads: "{recordedFiles}" };
const ON_LAST = { ...FAILS, before: (w) => w.get("lastRun"), reads: "{lastRecord}" };
const stopWhenReady = (text, child) => text.startsWith("{") && child.kill();
const interruptAfterReport = (text, child) => text.endsWith("}\n") && child.kill("SIGINT");

/** Allows the login, as its user would in a browser. */
const consent = (w) => async (text) => {
  const url = /http\S+\/cli\/authorize\S+/.exec(text)?.[0];
  if (!url) return;
  const form = { ...Object.fromEntries(new URL(url).searchParams), decision: "allow" };
  await fetch((await w.request("POST", "/cli/authorize", { form })).headers.get("location"));
};
const LOGIN = "cloud login --no-browser --api-url {hubUrl}";
const signedIn = (w) => w.cli(LOGIN, { watch: consent(w) });
const withRun = (w) => w.get("report");

/** The command line, what grows, what the output must show, and settings. A row's name ends before a `|`. */
// biome-ignore format: a table
const ROWS = [
  ["--help", "nothing", "Commands:"],
  ["test | {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --record | {unique} {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --replay | {recording} {suite} --url {url}", "cases", COUNTED, REPLAY],
  ["test --update | --replay {recording} {suite} --url {url}", "cases", COUNTED, REPLAY],
  ["test | {independentSuite} --url {url}", "cases", COUNTED, { ...FAILS, on: "isolation" }],
  ["test --replay | {recording} {independentSuite} --url {url}", "cases", COUNTED, { ...REPLAY, width: 8, on: "isolation" }],
  ["test | {tableSuite} --url {url}", "rows", "picks the tool", { reads: ["rows.jsonl"], on: "a table" }],
  ["test --parallel | 8 {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --concurrency | 1 {suite} --url {url}", "cases", COUNTED, ONE_BY_ONE],
  ["test --restart-server | {passingSuite} --url {url}", "cases", '"failed":0', { width: 1 }],
  ["test --before-each | true {passingSuite} --url {url}", "cases", '"failed":0', { width: 1 }],
  ["test --iterations | auto {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --model | {model} --model {otherModel} {passingSuite} --url {url}", "cases", '"failed":0'],
  ["test --host | cursor {passingSuite} --url {url}", "cases", '"failed":0'],
  ["test --judge | {passingSuite} --url {url}", "cases", '"failed":0'],
  ["test --standard-checks | {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --max-cost | 1000 {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --no-store | {suite} --url {url}", "cases", COUNTED, FAILS],
  ["test --case | {lastCase} {suite} --url {url}", "cases", '"failed":1', FAILS],
  ["test --bail | {suite} --url {url}", "cases", '"verdict":"failed"', FAILS],
  ["test --watch | {suite} --url {url}", "cases", COUNTED, { ...FAILS, watch: () => interruptAfterReport }],
  ["test --regrade", "cases", COUNTED, ON_LAST],
  ["test --failed | --url {url}", "cases", COUNTED, ON_LAST],
  ["test --resume | --url {url}", "cases", COUNTED, { ...ON_LAST, before: (w) => w.get("killedRun") }],
  ...Object.entries({ html: "updatedAt", "junit-xml": "<failure", markdown: "c_9" }).map(([name, shows]) => [
    `test --reporter ${name} | --replay {recording} {suite} --url {url}`, "cases", shows, REPLAY]),
  ["test --format human | --replay {recording} {suite} --url {url}", "cases", "c_9", REPLAY],
  ["test --dry-run | {suite} --url {url}", "cases", '"cases":{cases}'],
  ["init | {unique}.yaml --url {wideUrl}", "tools", ".yaml"],
  ["mutate | {passingSuite} --url {url}", "cases", "caught", FAILS],
  ["mutate --dry-run | {passingSuite} --url {url}", "cases", "estimate"],
  ["improve | {tableSuite} --url {url}", "rows", "noneFound", { ...FAILS, reads: ["rows.jsonl"] }],
  ["demo", "nothing", "passed"],
  ["runs", "nothing", '"ended"', { before: withRun }],
  ["view | {report} --no-browser --out {unique}.html", "cases", "{lastCase}"],
  ["view last | --no-browser --out {unique}.html", "cases", "{lastCase}", { ...ON_LAST, exit: 0 }],
  ["gate last", "cases", '"failed"', ON_LAST],
  ["compare | {baseline} last", "cases", "{lastCase}", { ...ON_LAST, before: (w) => w.fill(["{baseline}", "{lastRun}"]), exit: 0, on: "the last run" }],
  ["gate | {report} --baseline {baseline}", "cases", '"failed"', FAILS],
  ["compare | {baseline} {report}", "cases", "{lastCase}"],
  ["server doctor | --url {wideUrl}", "tools", "{lastTool}"],
  ["server export | --url {wideUrl}", "tools", "{lastTool}"],
  ["server diff | --baseline {snapshot} --url {changedUrl}", "tools", "breaking", FAILS],
  ["server diff --left | {snapshot} --right {changedSnapshot}", "tools", "breaking", FAILS],
  ["tools list | --url {wideUrl} --model-id gpt-5", "tools", "{lastTool}"],
  ["tools call | --url {url} --tool-name list_issues_0 --tool-args {toolArgs}", "result", "updatedAt"],
  [`oauth login | ${FLOW}`, "nothing", "ccess"],
  [`oauth conformance | ${FLOW} --conformance-checks`, "nothing", '"passed"'],
  ["oauth conformance-suite | --config {oauthConfig}", "flows", '"passed"'],
  ["protocol conformance | --url {wideUrl}", "tools", '"passed"'],
  ["protocol conformance-suite | --config {protocolConfig}", "tools", '"passed"'],
  ["apps conformance | --url {wideUrl}", "tools", '"passed"'],
  ["apps conformance-suite | --config {appsConfig}", "tools", '"passed"'],
  ["cloud eval validate | --file {suite}", "cases", "true"],
  ["serve | --port 0 --quiet --data {data}", "store", "apiUrl", { ...ON_DATA, watch: () => stopWhenReady }],
  [
    "worker | --quiet",
    "nothing",
    "{",
    { env: { DATABASE_URL: "{databaseUrl}" }, watch: () => stopWhenReady },
  ],
  ["hub new-key | --data {data}", "store", "sk_", ON_DATA],
  ["hub reset-password | --data {data}", "store", "password", ON_DATA],
  ["hub reset-secret | --yes --data {data}", "store", "removedServers", ON_DATA],
  ["hub export | {unique}.gz --data {data}", "store", '"runs":1', ON_DATA],
  ["hub import | {exported} --data {unique} --reset-secret", "store", '"runs":1', ON_DATA],
  [LOGIN.replace("login", "login |"), "store", "@", { watch: consent }],
  ["cloud logout", "store", "logged_out", { before: signedIn }],
];

/** With the hub's address and key. */
const CLOUD_ROWS = [
  ["whoami", "store", "@"],
  ["link | {projectId} --here", "store", "{projectId}"],
  ["usage", "store", "haiku"],
  ["budget set | 5000", "store", "5000"],
  ["budget remove", "store", "null"],
  ["prices list", "prices", "openrouter/m9"],
  ["prices set | {priceFile}", "prices", "openrouter/m9"],
  ["users list", "store", "example.com"],
  ["users add | --email {unique}@example.com", "store", "password"],
  ["users update | --email {user} --name Renamed", "store", "Renamed"],
  ["users set-password | --email {user}", "store", "password"],
  ["users remove | --email {newUser}", "store", "true"],
  ["keys list", "store", "canManage"],
  ["keys create | --name {unique}", "store", "sk_"],
  ["keys revoke | --key {newKey}", "store", '"revokedAt":1'],
  ["projects list", "store", "{projectId}"],
  ["projects create | --name {unique}", "store", '"id"'],
  ["projects rename | --project {newProject} --name {unique}", "store", '"id"'],
  ["projects delete | --project {newProject} --yes", "store", "true"],
  ["projects members list", "store", "example.com"],
  ["projects members add | --email {user} --role viewer", "store", "viewer"],
  ["projects members remove | --email {member}", "store", "true"],
  ["projects servers add | --name {unique} --url {url}", "store", "{url}"],
  ["projects servers list", "store", "{url}"],
  ["projects servers remove | --name {newServer}", "store", "true"],
  ["eval list", "store", '"items"'],
  ["eval runs", "store", "{runId}"],
  ["eval status | --run {runId}", "cases", "{runId}"],
  ["eval wait | --run {runId} --out {unique}.json", "cases", "{lastCase}", FAILS],
  ["eval export | --suite {suiteId} --out {unique}.yml", "cases", "{lastCase}"],
  ["eval gate | --run {runId} --baseline {baseRunId}", "cases", '"failed"', FAILS],
  ["eval compare | --run {runId} --base-run {baseRunId}", "cases", "{lastCase}"],
  ["eval gate waive | --run {waivableRun} --reason Known --expires-in 1d", "store", "Known"],
  ["eval gate unwaive | --run {runId} --waiver {waiverId}", "store", "revoked"],
  ["eval judge | --run {judgedRun} --force", "cases", "pending"],
  ["eval run | --file {suite} --wait", "cases", '"failed"', FAILS],
  ["eval run --suite | {suiteId} --model {silentModel}", "cases", "runId"],
  ["eval cancel | --run {liveRun}", "cases", "cancelled"],
  ["eval upload | {newReportFile}", "cases", '"failed"'],
  ["eval delete | --run {newRun}", "cases", "true"],
  ["eval checks list", "store", "example/pantry"],
  [`eval checks connect | ${CHECK} --outage-policy fail-open`, "store", "example/pantry"],
  [`eval checks disconnect | ${CHECK}`, "store", "true", { before: (w) => w.get("checkRepoId") }],
].map(([line, grows, shows, settings]) => {
  const env = { MCPJAM_API_URL: "{hubUrl}", MCPJAM_API_KEY: "{key}", MCPJAM_PROJECT: "{projectId}" };
  return [`cloud ${line}`, grows, shows, { ...settings, env }];
});

function rowOf([line, grows, shows, { env, watch, before, reads, on, ...settings } = {}]) {
  const command = line.split(" |")[0];
  async function sample(w) {
    if (env?.MCPJAM_API_URL || grows === "store") await w.get("history");
    await before?.(w);
    const args = [w.stage.cli, ...(await w.fill(line.replace(" |", "").split(" ")))];
    return sampleProcess(w, args, {
      ...settings,
      ...(await w.fill({ env, reads })),
      shows,
      watch: watch?.(w),
    });
  }
  return { name: on ? `${command}, with ${on}` : command, covers: [command], grows, sample };
}

export default function (bench) {
  const entries = async () => (await import(await bundled("entries"))).commands;
  return survey(bench, "Command", [...ROWS, ...CLOUD_ROWS].map(rowOf), { entries, runs: 2 });
}
