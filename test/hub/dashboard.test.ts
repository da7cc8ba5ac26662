import { hash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { DASHBOARD_PAGES } from "../../src/hub/pages/dashboard.js";
import { rateText } from "../../src/hub/pages/frame/parts.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { MARKUP, type Pantry, pantryHub, SOURCE } from "./dashboard-support.js";
import { seedRun } from "./seed.js";
import { P, SOON } from "./worker-support.js";

let fixture: Pantry;
let ids: Record<string, string>;
let owner: Awaited<ReturnType<typeof signIn>>;

function browserWith(cookie = "") {
  const { url } = fixture.hub;
  async function send(path: string, fields?: Record<string, string>, origin: string | null = url) {
    const reply = await fetch(url + path, {
      headers: { cookie, ...(fields && origin && { origin }) },
      redirect: "manual",
      ...(fields && { method: "POST", body: new URLSearchParams(fields) }),
    });
    const { status, headers } = reply;
    const html = await reply.text();
    const text = html.replace(/<style>.*?<\/style>/s, "").replace(/<[^>]*>/g, "");
    return { status, headers, html, text, location: headers.get("location") };
  }
  return send;
}

async function signIn(key: string) {
  const { headers } = await browserWith()("/sign-in", { key });
  return browserWith(headers.get("set-cookie").split(";")[0]);
}

const reads = DASHBOARD_PAGES.filter(({ method }) => method === "GET");
const changes = DASHBOARD_PAGES.filter(({ method }) => method === "POST");
const ofProject = (routes) => routes.filter(({ path }) => !path.startsWith("/keys"));
const pathOf = ({ path }, project = fixture.red.projectId) =>
  `${path.replace(/:(\w+)/g, (_, name) => ids[name])}?project=${project}&base=${fixture.green.id}&case=opens`;
const FIELDS = { name: "new", role: "viewer", days: "1", reason: "why", url: "http://127.0.0.1/mcp" };
const under = (run, path) => runPagePath(run).replace("?", `${path}?`);

/** The paths whose status is another. */
async function without(status, routes, send, project?) {
  expect(routes.length).toBeGreaterThan(1);
  const replies = await Promise.all(
    routes.map((route) => send(pathOf(route, project), route.method === "POST" ? FIELDS : undefined)),
  );
  return routes.flatMap(({ path }, index) =>
    replies[index].status === status ? [] : `${path}: ${replies[index].status}`,
  );
}

beforeAll(async () => {
  fixture = await pantryHub();
  const { hub, red, serverId } = fixture;
  owner = await signIn(hub.apiKey);
  await owner(under(red, "/waivers"), { reason: MARKUP, days: "2" });
  await hub.api.post(`${P}/servers`, { name: MARKUP, url: "http://127.0.0.1/mcp" });
  ids = {
    suiteId: red.suiteId,
    runId: red.id,
    serverId,
    iterationId: (await hub.api.get(`${P}/eval-runs/${red.id}/iterations`)).items.at(-1).id,
    waiverId: /waivers\/(\w+)\/revoke/.exec((await owner(runPagePath(red))).html)[1],
    keyId: (await hub.api.post("/api-keys", { name: MARKUP })).key.id,
  };
});
afterAll(() => fixture.close());

test("every page has a strict policy, loads nothing, and keeps markup as text", async () => {
  for (const route of reads) {
    const { status, headers, html } = await owner(pathOf(route));
    const style = hash("sha256", /<style>(.*?)<\/style>/s.exec(html)[1], "base64");
    expect([route.path, status, headers.get("content-security-policy")]).toEqual([
      route.path,
      200,
      `default-src 'none'; style-src 'sha256-${style}'; img-src data:; base-uri 'none'; frame-ancestors 'none'; form-action 'self'`,
    ]);
    expect(html).toContain("&lt;em id=x>");
    expect(html.replace(/="[^"]*"/g, "=")).not.toMatch(/<em|<script|<link|<[^>]* (style|src)=/);
    expect(html).not.toMatch(/(href|action)="(?!#|\/(?!\/))/);
  }
});

test("a stranger is sent to sign in, and back to the page", async () => {
  for (const route of reads) {
    const { location } = await browserWith()(pathOf(route));
    expect(location).toBe(`/sign-in?${new URLSearchParams({ next: pathOf(route) })}`);
  }
  expect(await without(401, changes, browserWith())).toEqual([]);
});

test("no form is taken from another origin, or from none", async () => {
  expect(await without(403, changes, (path, fields) => owner(path, fields, "http://localhost:1"))).toEqual(
    [],
  );
  for (const route of changes)
    expect((await owner(pathOf(route), FIELDS, null)).location).toMatch(/^\/sign-in/);
});

test("a viewer sees every page, is offered no change to the project, and can make none", async () => {
  const viewer = await signIn((await fixture.hub.addUser("viewer")).apiKey);
  expect(await without(200, reads, viewer)).toEqual([]);
  for (const route of ofProject(reads))
    expect((await viewer(pathOf(route))).html.match(/method="post" action="[^"]*/g)).toEqual([
      'method="post" action="/sign-out',
    ]);
  expect(await without(403, ofProject(changes), viewer)).toEqual([]);
  expect((await viewer(`/keys/${ids.keyId}/revoke`, {})).status).toBe(404);
  expect((await viewer("/keys", { ...FIELDS, role: "admin" })).status).toBe(403);
  expect((await viewer("/keys")).html).not.toContain("loud");

  const member = await signIn((await fixture.hub.addUser("member")).apiKey);
  expect(
    await without(
      403,
      changes.filter(({ path }) => /waivers|servers/.test(path)),
      member,
    ),
  ).toEqual([]);
});

test("a link without its project finds it, for those who may see it", async () => {
  const { hub } = fixture;
  const { id } = await hub.api.post("/projects", { name: "Linked" });
  const results = [{ caseTitle: "Adds", passed: true }];
  const sent = await hub.api.post(`/projects/${id}/eval-ingest/report`, { suiteName: "Linked", results });
  const member = await signIn((await hub.addUser("viewer", id)).apiKey);
  const outsider = await signIn((await hub.addUser("member")).apiKey);
  for (const path of [`/evals/suite/${sent.suiteId}`, `/evals/suite/${sent.suiteId}/runs/${sent.runId}`]) {
    expect([(await owner(path)).status, (await member(path)).status]).toEqual([200, 200]);
    const { status, text } = await outsider(path);
    expect([status, text]).toEqual([404, (await outsider(path.replace(sent.suiteId, "none"))).text]);
  }
});

test("another project's admin reaches nothing of this one, and starts in their own", async () => {
  const { id } = await fixture.hub.api.post("/projects", { name: "Other" });
  const { apiKey, user } = await fixture.hub.addUser("admin", id);
  const outsider = await signIn(apiKey);
  expect(await without(404, DASHBOARD_PAGES, outsider)).toEqual([]);
  expect(
    await without(
      404,
      DASHBOARD_PAGES.filter(({ path }) => path.includes(":")),
      outsider,
      id,
    ),
  ).toEqual([]);
  expect((await outsider("/")).text).toMatch(/no suite yet.*cloud eval run --project prj_\w+ --file/s);
  expect((await outsider(`/waivers?project=${id}`)).text).toContain("No gate has been waived");

  const { report } = await runSuiteFile(SOURCE, {
    servers: fixture.server.servers,
    inference: fixture.model.inference,
  });
  const own = await seedRun(fixture.hub, report, { project: id });
  expect((await outsider(runPagePath(own))).status).toBe(200);
  for (const path of ["/compare", "/compare/case", `/iterations/${ids.iterationId}`])
    expect((await outsider(`${under(own, path)}&base=${ids.runId}&case=opens`)).status).toBe(404);

  await fixture.hub.api.delete(`/projects/${id}/members/${user.id}`);
  expect((await outsider("/")).text).toContain("You are in no project yet");
});

test("a partial run and one without a verdict are marked, and are no points of a trend", async () => {
  const { hub, run, server, model, red } = fixture;
  const partial = await run({ caseIds: ["greets"], branch: "main" });
  const mixed = await run({
    models: ["anthropic/claude-haiku-4.5", "anthropic/claude-sonnet-4.5"],
    branch: "main",
  });
  const local = (options) =>
    runSuiteFile(SOURCE, { servers: server.servers, inference: model.inference, ...options });
  const upload = async (options) =>
    hub.api.post(`${P}/eval-ingest/local-report`, { report: (await local(options)).report });
  await upload({ caseIds: ["greets"] });
  const refused = await upload({
    inference: { ...model.inference, providerKeys: { anthropic: "sk-not-the-right-one" } },
  });

  const suitePage = `/evals/suite/${red.suiteId}`;
  const linesOn = async (branch) =>
    /aria-label="Pass rate\. ([^"]*)"/
      .exec((await owner(`${suitePage}?${new URLSearchParams({ branch })}`)).html)[1]
      .replace(/, [\d-]+ [\d:]+/g, "")
      .split(". ");
  expect(await linesOn("main")).toEqual([
    "claude-haiku-4.5: Run 1 (passed): 100%; Run 3 (passed): partial, not plotted; Run 4 (failed): 50%",
    "claude-sonnet-4.5: Run 4 (failed): 50%",
  ]);
  expect(await linesOn("")).toEqual([
    "claude-haiku-4.5: Run 5 (passed): partial, not plotted; Run 6 (no verdict): not plotted",
  ]);
  expect((await owner(suitePage)).text).toMatch(
    /claude-haiku-4.5✗ Run 4 75%6\/8.*claude-sonnet-4.5✗ Run 4 50%2\/4/s,
  );
  expect((await owner("/")).html).toContain('Pass rate, oldest first: 100%, 50%"');
  const runsOf = async (query) => (await owner(`${suitePage}?${query}`)).html.match(/(?<=<tr id=")\w+/g);
  expect(await runsOf("branch=main&limit=2")).toEqual([mixed.id, partial.id]);
  expect(await runsOf("model=anthropic/claude-sonnet-4.5")).toEqual([mixed.id]);

  expect((await owner(runPagePath(partial))).text).toContain("Partial: only ");
  expect((await owner(`${under(partial, "/compare")}&base=${red.id}`)).text).toMatch(/partial/);
  const undecided = { ...refused, id: refused.runId };
  const page = await owner(runPagePath(undecided));
  expect(page.text).toMatch(/No verdict.*This is not a failure/s);
  expect(page.text).not.toMatch(/Waive the gate|nothing was uploaded/);
  const attempt = await owner(under(undecided, "/waivers"), FIELDS);
  expect([attempt.status, attempt.text]).toEqual([400, expect.stringContaining("only a measured failure")]);
});

test("uploaded results show like a hosted run, a page of cases at a time", async () => {
  const trace = { messages: [{ role: "user", content: "What is 2 + 3?" }] };
  const passes = Array.from({ length: 250 }, (_, index) => ({ caseTitle: `Passes ${index}`, passed: true }));
  const repeats = Array.from({ length: 120 }, () => ({
    caseTitle: "Adds",
    passed: true,
    model: "openai/gpt-4o",
  }));
  const results = [
    ...passes,
    ...repeats,
    { caseTitle: "Adds", passed: false, model: "openai/gpt-4o", error: "It multiplied.", trace },
  ];
  const reply = await fixture.hub.api.post(`${P}/eval-ingest/report`, { suiteName: "Sums", results });
  const path = runPagePath({ ...reply, id: reply.runId });
  const { html, text } = await owner(path);
  expect(text).toMatch(
    /Failed.*370 of 371 iterations passed.*1 to 100 of 251.*Adds.*It multiplied.*Passes 0/s,
  );
  expect(text).not.toContain("Passes 249");
  expect((await owner(`${path}&from=200`)).text).toContain("Passes 249");
  const first = await owner(/href="([^"]*\/iterations\/[^"]*)"/.exec(html)[1]);
  expect(first.text).toMatch(/Earlier.*Iteration 121: failed.*It multiplied.*What is 2 \+ 3\?/s);
  expect((await owner(`/evals/suite/${reply.suiteId}`)).html).toMatch(
    /gpt-4o: Run 1, [^(]*\(failed\): 99%.*>gpt-4o<.*>120\/121</s,
  );
});

test("an upload under way decides nothing, and a replayed one is no point of a trend", async () => {
  const { hub, server, model } = fixture;
  const begun = await hub.api.post(`${P}/eval-ingest/runs/start`, { suiteName: "Slow" });
  const results = [{ caseTitle: "First", passed: true }];
  await hub.api.post(`${P}/eval-ingest/runs/iterations`, { runId: begun.runId, results });
  const { html, headers } = await owner(runPagePath({ ...begun, id: begun.runId }));
  expect(html).toMatch(/Running.*not finished.*First/s);
  expect(html).not.toContain('aria-label="passed"');
  expect(headers.get("content-security-policy")).toMatch(/script-src 'sha256-[^']+'; connect-src 'self';/);

  const { report } = await runSuiteFile(SOURCE, { servers: server.servers, inference: model.inference });
  report.run.inference = "replayed";
  const sent = await hub.api.post(`${P}/eval-ingest/local-report`, { report });
  expect((await owner(`/evals/suite/${sent.suiteId}?branch=`)).html).toContain(
    "(failed): replayed, not plotted",
  );
  expect((await owner(runPagePath({ ...sent, id: sent.runId }))).text).toContain("No model was called");
});

test("a judge's later scores are shown, and the verdict stays", async () => {
  await fixture.hub.api.post(`${P}/eval-runs/${fixture.green.id}/judge`, { enable: true });
  await expect
    .poll(async () => (await owner(runPagePath(fixture.green))).text, SOON)
    .toMatch(/Passed.*Judged after the run.*4 iterations graded.*mean score 0.25.*Curt.*&lt;em/s);
});

test("a rate is not rounded to none or all", () => {
  expect([0, 0.001, 0.5, 0.999, 1].map(rateText)).toEqual(["0%", "1%", "50%", "99%", "100%"]);
});

test("a refused waiver keeps its reason, and a second does not replace the first", async () => {
  const long = await owner(under(fixture.green, "/waivers"), { reason: "Ships Monday", days: "31" });
  expect([long.status, long.html]).toEqual([
    400,
    expect.stringMatching(/value="Ships Monday".*from 1 to 30/s),
  ]);
  const second = await owner(under(fixture.red, "/waivers"), FIELDS);
  expect([second.status, second.text]).toEqual([409, expect.stringContaining("has a waiver in force")]);
  await fixture.hub.hub.db.updateTable("waivers").set({ expiresAt: 1000 }).execute();
  expect((await owner(runPagePath(fixture.red))).text).toMatch(/expired at 1970.*does not apply/);
  expect((await owner(`/evals/suite/${ids.suiteId}`)).text).not.toContain("waived");
});
