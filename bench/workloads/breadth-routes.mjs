import { readdirSync, readFileSync } from "node:fs";
import { MODEL, promptOf, prose, times } from "../breadth/data.mjs";
import { AUTHORIZE, EXCHANGE } from "../breadth/fixtures.mjs";
import { play } from "../breadth/floor.mjs";
import { expect, survey, timed } from "../breadth/survey.mjs";
import { bundled } from "../breadth/world.mjs";

/** How the rows shorten paths. */
const SHORT = {
  RUN_PAGE: "/evals/suite/:suiteId/runs/:runId",
  SUITE: "/api/v1/projects/:projectId/eval-suites/:suiteId",
  RUN: "/api/v1/projects/:projectId/eval-runs/:runId",
  PROJECT: "/api/v1/projects/:projectId",
  API: "/api/v1",
};
const HASHES = { hashes: true };
const LAUNCH = { suiteId: "{suiteId}", models: ["{silentModel}"] };
const SERVER = { name: "{unique}", url: "{url}", accessToken: "{unique}" };
const IN_PROJECT = { query: "?project={projectId}" };
const PASSWORD = "a long enough password";
const COMPARED = "?project={projectId}&base={baseRunId}";

// biome-ignore format: a table
const ingest = (prefix) => [
  [`POST ${prefix}/report`, "results", '"failed":{failures}', { body: { suiteName: "Uploads", results: "{results}" } }],
  [`POST ${prefix}/runs/start`, "store", "runId", { body: { suiteName: "Uploads" } }],
  [`POST ${prefix}/runs/iterations`, "results", ":{iterations}", { body: { runId: "{openRun}", results: "{results}" } }],
  [`POST ${prefix}/runs/finalize`, "results", '"failed":{failures}', { body: { runId: "{filledRun}" } }],
  [`POST ${prefix}/artifacts/upload-url`, "store", "idget", { status: 422 }],
];

function proxied(path, lease, model, field, limit) {
  const said = (at) => ({ role: at % 2 ? "assistant" : "user", content: promptOf(at) + prose(at, 120) });
  const body = (w) => ({ model, [limit]: 1024, [field]: times(20 * w.scale + 1, said) });
  const headers = { "x-mcpjam-harness-lease": `{${lease}}`, "anthropic-version": "2023-06-01" };
  return [`POST API/model-proxy/v1/${path}`, "messages", "score", { body, headers }];
}

/** The route, what grows, what the reply must show, and settings. `use` names another fixture for a `:param`. */
// biome-ignore format: a table
const ROWS = [
  ["GET /health", "store", "ok"],
  ["GET API/health", "store", "ok"],
  ["GET API/openapi.json", "store", "eval-runs"],
  ["GET /api/cli/auth/config", "store", "tokenEndpoint"],
  ["GET API/me", "store", "email"],
  ["GET API/users", "store", "example.com"],
  ["GET API/api-keys", "store", "canManage"],
  ["GET API/projects", "store", '"name"'],
  ["GET PROJECT", "store", "{projectId}"],
  ["GET PROJECT/members", "store", "example.com"],
  ["GET PROJECT/servers", "store", "{url}"],
  ["GET PROJECT/eval-suites", "store", "latestRun"],
  ["GET PROJECT/eval-runs", "store", "summary"],
  ["GET PROJECT/eval-check-repos", "store", "example/pantry"],
  ["GET PROJECT/usage", "store", "haiku"],
  ["GET PROJECT/budget", "store", "Usd"],
  ["GET PROJECT/prices", "prices", "openrouter/m9"],
  ["GET SUITE", "cases", "{suiteId}"],
  ["GET SUITE/source", "cases", "{lastCase}"],
  ["GET SUITE/cases", "cases", "c_9"],
  ["GET SUITE/runs", "store", "{runId}"],
  ["GET RUN", "cases", '"failed":{failures}'],
  ["GET RUN/report", "cases", "updatedAt", { query: "?transcripts=true" }],
  ["GET RUN/iterations", "cases", "{iterationId}"],
  ["GET RUN/iterations/:iterationId/trace", "cases", "updatedAt"],
  ["GET RUN/decision-summary", "cases", "c_9"],
  ["GET RUN/gate-waivers", "store", "waiver"],
  ["GET RUN/gate-evidence", "cases", "{lastCase}"],
  ["GET RUN/baseline", "cases", "{baseRunId}", { query: "?baseRunId={baseRunId}" }],
  ["GET RUN/compare", "cases", "{lastCase}", { query: "?baseRunId={baseRunId}" }],
  ["GET /", "store", "/evals/suite/", { query: "?project={projectId}" }],
  ["GET /sign-in", "store", "<form", { headers: {} }],
  ["GET /cli/authorize", "store", "Allow", { query: `?${new URLSearchParams(AUTHORIZE)}` }],
  ["GET /evals/suite/:suiteId", "store", "{runId}"],
  ["GET /evals/suite/:suiteId/history", "store", "{runId}", { query: "?project={projectId}&case=c_9" }],
  ["GET RUN_PAGE", "cases", "9: "],
  ["GET RUN_PAGE/iterations/:iterationId", "cases", "updatedAt"],
  ["GET RUN_PAGE/compare", "cases", "{baseRunId}", { query: COMPARED }],
  ["GET RUN_PAGE/compare/case", "cases", "updatedAt", { query: `${COMPARED}&case=c_9&model=${MODEL}` }],
  ["GET /waivers", "store", "Known regression"],
  ["GET /servers", "store", "{url}"],
  ["GET /keys", "store", "/revoke"],
  ["GET /account", "store", "New password"],
  ["GET /people", "store", "example.com"],
  ["GET /people/:user", "store", "{user}"],
  ["GET /projects", "store", "{projectId}"],
  ["GET /members", "store", "example.com", IN_PROJECT],

  ["POST /api/cli/auth/token", "store", "access_token", { form: EXCHANGE, headers: {} }],
  ["POST /api/cli/auth/revoke", "store", "{}", { form: { token: "{token}" }, headers: {} }],
  ["PUT API/me/password", "store", "password", { body: {}, ...HASHES }],
  ["POST API/users", "store", "password", { body: { email: "{unique}@example.com" }, ...HASHES }],
  ["PATCH API/users/:user", "store", "Renamed", { body: { name: "Renamed" } }],
  ["PUT API/users/:user/password", "store", "password", { body: {}, ...HASHES }],
  ["DELETE API/users/:user", "store", "true", { use: { user: "newUser" } }],
  ["POST API/api-keys", "store", "sk_", { body: { name: "{unique}" } }],
  ["DELETE API/api-keys/:keyId", "store", '"revokedAt":1', { use: { keyId: "newKey" } }],
  ["POST API/projects", "store", '"id"', { body: { name: "{unique}" } }],
  ["PATCH PROJECT", "store", '"id"', { body: { name: "{unique}" }, use: { projectId: "newProject" } }],
  ["DELETE PROJECT", "store", "true", { use: { projectId: "newProject" } }],
  ["PUT PROJECT/members/:user", "store", "viewer", { body: { role: "viewer" } }],
  ["DELETE PROJECT/members/:user", "store", "true", { use: { user: "member" } }],
  ["POST PROJECT/servers", "store", "{url}", { body: SERVER }],
  ["PUT PROJECT/servers/:serverId", "store", "{url}", { body: SERVER, use: { serverId: "newServer" } }],
  ["DELETE PROJECT/servers/:serverId", "store", "true", { use: { serverId: "newServer" } }],
  ["POST PROJECT/servers/:serverId/list-tools", "tools", "{lastTool}"],
  ["POST PROJECT/eval-suites/from-file", "cases", ":{cases}", { body: { source: "{newSource}" } }],
  ["DELETE SUITE", "results", "true", { use: { suiteId: "suiteWithRun" } }],
  ["DELETE RUN", "results", "true", { use: { runId: "newRun" } }],
  ["POST RUN/gate-waivers", "store", "Known", { body: "{waiver}", use: { runId: "waivableRun" } }],
  ["DELETE RUN/gate-waivers/:waiverId", "store", "revoked"],
  ["POST RUN/judge", "cases", "pending", { body: { force: true }, use: { runId: "judgedRun" } }],
  ["POST PROJECT/eval-runs", "cases", "runId", { body: LAUNCH }],
  ["POST PROJECT/eval-run-groups", "cases", '"startedCount":1', { body: { ...LAUNCH, targets: [{}] } }],
  ["POST RUN/cancel", "cases", "cancelled", { use: { runId: "liveRun" } }],
  ["POST PROJECT/eval-check-repos", "store", "pantry", { body: { suiteId: "{suiteId}", repo: "{repo}", outagePolicy: "fail_open" } }],
  ["DELETE PROJECT/eval-check-repos/:checkRepoId", "store", "true"],
  ...ingest("PROJECT/eval-ingest"),
  ...ingest("/sdk/v1/evals"),
  ["POST PROJECT/eval-ingest/local-report", "cases", '"failed":{failures}', { body: { report: "{newReport}" } }],
  ["POST PROJECT/eval-ingest/local-report/transcripts", "store", "added", { body: { runId: "{newRun}", transcripts: [{ position: 0, entries: [] }] } }],
  ["POST PROJECT/model-leases", "store", "proxyBaseUrl", { body: { model: MODEL } }],
  ["POST PROJECT/model-leases/revoke", "store", '"revoked":1', { body: { runId: "{leasedRun}" } }],
  proxied("messages", "lease", "claude-haiku-4-5", "messages", "max_tokens"),
  proxied("responses", "openaiLease", "gpt-5-mini", "input", "max_output_tokens"),
  proxied("chat/completions", "openaiLease", "gpt-5-mini", "messages", "max_completion_tokens"),
  ["PUT PROJECT/budget", "store", "5000", { body: { limitUsd: 5000 } }],
  ["PUT PROJECT/prices", "prices", "openrouter/m9", { body: { prices: "{prices}" } }],
  ["POST /sign-in", "store", "to /keys", { form: { key: "{key}", next: "/keys" }, headers: {} }],
  ["POST /sign-out", "store", "to /sign-in", { headers: { cookie: "{cookie}", origin: async (w) => (await w.get("hub")).url } }],
  ["POST /cli/authorize", "store", "code=", { form: { ...AUTHORIZE, decision: "allow" } }],
  ["POST RUN_PAGE/cancel", "cases", "to /evals", { use: { runId: "liveRun" }, ...IN_PROJECT }],
  ["POST RUN_PAGE/waivers", "store", "to /evals", { form: { reason: "Known", days: 1 }, use: { runId: "waivableRun" }, ...IN_PROJECT }],
  ["POST RUN_PAGE/waivers/:waiverId/revoke", "store", "to /evals", IN_PROJECT],
  ["POST /servers", "store", "to /servers", { form: SERVER, ...IN_PROJECT }],
  ["POST /servers/:serverId/remove", "store", "to /servers", { use: { serverId: "newServer" }, ...IN_PROJECT }],
  ["POST /keys", "store", "to /keys", { form: { name: "{unique}", role: "member", days: "" }, ...IN_PROJECT }],
  ["POST /keys/:keyId/revoke", "store", "to /keys", { use: { keyId: "newKey" } }],
  ["POST /account/password", "store", "to /", { form: { password: PASSWORD, again: PASSWORD }, ...HASHES }],
  ["POST /people", "store", "to /people", { form: { email: "{unique}@example.com" }, ...HASHES }],
  ["POST /people/:user/promote", "store", "to /people"],
  ["POST /people/:user/demote", "store", "to /people"],
  ["POST /people/:user/name", "store", "to /people", { form: { name: "{unique}" } }],
  ["POST /people/:user/password", "store", "to /people", HASHES],
  ["POST /people/:user/remove", "store", "to /people", { use: { user: "newUser" } }],
  ["POST /projects", "store", "to /", { form: { name: "{unique}" } }],
  ["POST /projects/:projectId/name", "store", "to /projects", { form: { name: "{unique}" }, use: { projectId: "newProject" } }],
  ["POST /members", "store", "to /members", { form: { email: "{newUser}", role: "viewer" }, ...IN_PROJECT }],
  ["POST /members/:user/role", "store", "to /members", { form: { role: "viewer" }, use: { user: "member" }, ...IN_PROJECT }],
  ["POST /members/:user/remove", "store", "to /members", { use: { user: "member" }, ...IN_PROJECT }],
];

/** In ms, over all threads. Only Linux tells it for another process. */
function cpuOf(pid) {
  const ns = (task) => Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + ns(task) / 1e6, 0);
}

function rowOf(bench, [name, grows, shows, { use = {}, query = "", status, hashes, ...settings } = {}]) {
  const [method, short] = name.split(" ");
  const pattern = short.replace(/^[A-Z_]+/, (word) => SHORT[word]);
  async function sample(w) {
    await w.get("history");
    const path = await w.fill(pattern.replace(/:(\w+)/g, (_, param) => `{${use[param] ?? param}}`) + query);
    const { body, form, headers } = await w.fill(settings);
    const sent = { form, headers, text: body && JSON.stringify(body) };
    const { services } = w;
    const exchange = (url, pid, then) =>
      timed(
        async () => {
          const reply = await w.request(method, url, sent);
          const text = await reply.text();
          await then?.();
          return {
            status: reply.status,
            text: reply.status === 303 ? `to ${reply.headers.get("location")}` : text,
          };
        },
        () => (bench.breadth.cpu ? cpuOf(pid) : 0),
      );
    await services.call("tape");
    const own = await exchange(path, (await w.get("hub")).pid);
    const sizes = await services.call("tape");
    if (status ? own.value.status !== status : own.value.status >= 400)
      throw new Error(JSON.stringify(own.value).slice(0, 500));
    await expect(w, own.value.text, shows);
    await services.call("reply", own.value.text);
    const bare = `${services.bare}/query/${hashes ? "password" : ""}`;
    return { own, floor: await exchange(bare, services.pid, () => play(services.bare, sizes)) };
  }
  return { name, covers: [`${method} ${pattern}`], grows, sample };
}

export default function (bench) {
  const entries = async () => (await import(await bundled("entries"))).routes;
  return survey(
    bench,
    "Route",
    ROWS.map((row) => rowOf(bench, row)),
    { entries, runs: 5 },
  );
}
