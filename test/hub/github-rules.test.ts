import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { GitHubApp } from "../../src/hub/github/app.js";
import { CONCLUSIONS, checkStateOf, runsThatCount } from "../../src/hub/github/check-state.js";
import { checkName, suiteCheckName } from "../../src/hub/github/names.js";
import { renderCheck } from "../../src/hub/github/render.js";
import { appSettings } from "../../src/hub/github/settings.js";
import { startProxy, useProxy } from "../support/network.js";
import { pemOf, refusal, rsaKeys, startGitHub } from "./github-api.js";
import { REPO } from "./github-support.js";

const SEED = { seed: 7, numRuns: 1000 };
const WAIVER = { id: "wvr_1", createdBy: "usr_1", expiresAt: 0, reason: "🫙".repeat(500) };

const numbered = (runs) =>
  runs.map((run, at) => ({ runId: `run_${at}`, runNumber: at + 1, ranAt: 0, target: "jars", ...run }));
const conclusionOf = (runs, policy) =>
  CONCLUSIONS[checkStateOf(runsThatCount(numbered(runs), policy)[0], policy)] ?? "in_progress";

test.each([
  ["failed:ab passed:ab", "success", "success"],
  ["passed:ab failed:ab", "failure", "failure"],
  ["failed:ab passed:a", "failure", "failure"],
  ["failed:ab passed:a passed:b", "success", "success"],
  ["failed:ab noVerdict:ab", "failure", "failure"],
  ["passed:ab noVerdict:ab", "neutral", "failure"],
  ["noVerdict:ab passed:ab", "success", "success"],
  ["waived:ab noVerdict:ab", "neutral", "failure"],
  ["failed:ab waived:ab", "neutral", "neutral"],
  ["failed:ab live:ab", "in_progress", "in_progress"],
  ["live:ab noVerdict:ab", "in_progress", "in_progress"],
  ["live:ab passed:ab", "success", "success"],
])("runs that were %s give %s when open and %s when closed", (history, open, closed) => {
  const runs = history.split(" ").map((word) => {
    const [state, cases] = word.split(":");
    return { cases: [...cases], ...(state === "waived" ? { state: "failed", waiver: WAIVER } : { state }) };
  });
  expect([conclusionOf(runs, "fail_open"), conclusionOf(runs, "fail_closed")]).toEqual([open, closed]);
});

test("a check is green only if the last verdict on every case is a pass", () => {
  const run = fc.record({
    state: fc.constantFrom("live", "passed", "failed", "noVerdict"),
    cases: fc.subarray(["a", "b", "c"], { minLength: 1 }),
    waiver: fc.constantFrom(undefined, WAIVER),
  });
  const policy = fc.constantFrom("fail_open", "fail_closed");
  const property = fc.property(fc.array(run, { minLength: 1, maxLength: 5 }), policy, (runs, policy) => {
    const last = new Map(runs.flatMap(({ state, cases }) => cases.map((key) => [key, state])));
    expect(conclusionOf(runs, policy) === "success").toBe(
      [...last.values()].every((state) => state === "passed"),
    );
  });
  fc.assert(property, SEED);
});

test("different suites, targets and selections never share a name", () => {
  const word = fc.constantFrom(
    "a",
    "b",
    "a b",
    "a  b",
    "a + b",
    "a / b",
    "a (partial: b)",
    "é",
    "x".repeat(80),
    "x".repeat(81),
  );
  const words = fc.uniqueArray(word, { maxLength: 5 }).map((each) => each.toSorted());
  const seen = new Map();
  const property = fc.property(word, words, fc.option(words), (suite, servers, caseIds) => {
    const name = checkName(
      suiteCheckName(suite),
      { servers: servers.map((name) => ({ name })) },
      { caseIds },
    );
    const asked = JSON.stringify([suite, servers, caseIds]);
    expect(seen.get(name) ?? asked).toBe(asked);
    seen.set(name, asked);
  });
  fc.assert(property, SEED);
});

test.each([
  [{ iterationOverride: 3, passCriteria: { minimumPassRate: 0 } }, " (iterations: 3, pass rate: 0%)"],
  [{ maxSteps: 30, maxOutputTokens: 9000 }, " (max steps: 30, max output tokens: 9000)"],
  [{ iterationTimeoutMs: 9, setupTimeoutMs: 8 }, " (iteration timeout: 9 ms, server timeout: 8 ms)"],
  [{ importApprovals: [{ caseId: "lists", reason: "Close enough." }] }, " (approved: lists)"],
  [{ caseIds: ["lists"], rowLines: ["4,17", 4] }, " (partial: lists, rows: 17 + 4)"],
  [{ parallel: 4, judge: true, importApprovals: [] }, ""],
])("a launch option that can make a pass easier is in the name (%#)", (options, qualifiers) => {
  expect(checkName("suite", { servers: [{ name: "jars" }] }, options)).toBe(`suite / jars${qualifiers}`);
});

async function appFor(env = {}) {
  const github = await startGitHub();
  onTestFinished(github.close);
  const app = new GitHubApp(appSettings({ ...github.env, ...env }), new AbortController().signal);
  return {
    github,
    app,
    publish: (check, may = true) => app.publish(REPO, sha(github), check, async () => may),
  };
}
const sha = (github) => [...github.commits][0] ?? github.commit();

test("the largest check fits GitHub's limit, with its waiver and link, and a larger one is refused", async () => {
  const { github, publish } = await appFor();
  const waiver = { ...WAIVER, reason: "茶<".repeat(250) };
  const runs = numbered(Array(200).fill({ state: "failed", waiver, cases: [] }));
  const check = renderCheck({
    name: "a",
    policy: "fail_open",
    run: runs[0],
    runs,
    url: "http://127.0.0.1/run",
  });
  expect(check.output.summary).toMatch(
    /granted by usr_1.*left out for length.*\(<http:\/\/127.0.0.1\/run>\)/s,
  );
  await publish(check, false);
  expect(github.checkRuns).toEqual([]);
  await publish(check);
  expect(github.checkRuns).toMatchObject([{ conclusion: "neutral" }]);
  const larger = { ...check, external_id: "b", output: { title: "a", summary: "茶".repeat(22_000) } };
  await expect(publish(larger)).rejects.toMatchObject({
    kind: "refusal",
    message: "GitHub answered 422: Validation Failed; summary exceeds a maximum bytesize of 65535",
  });

  await publish(check);
  github.tokens.clear();
  await expect(publish(check)).rejects.toMatchObject({ status: 401 });
  await publish(check);
  expect([...github.tokens.values()]).toEqual([{ repos: [REPO], permissions: { checks: "write" } }]);
});

const PASSED = {
  ...{ name: "a", external_id: "a", details_url: "http://127.0.0.1/run", conclusion: "success" },
  output: { title: "a", summary: "a" },
};

test("a repository that was renamed still gets its checks, with a token for it alone", async () => {
  const { github, publish } = await appFor();
  github.repos = new Set(["example/larder"]);
  github.renamed.set(REPO, "example/larder");
  await publish(PASSED);
  expect(github.checkRuns).toMatchObject([{ repo: "example/larder", conclusion: "success" }]);
  expect([...github.tokens.values()].filter(({ permissions }) => permissions.checks)).toMatchObject([
    { repos: ["example/larder"] },
  ]);
});

test("every request names the API's version, and writes are a second apart", async () => {
  const { github, publish } = await appFor();
  await publish(PASSED);
  const first = performance.now();
  await publish({ ...PASSED, external_id: "b" });
  expect(performance.now() - first).toBeGreaterThan(900);
  const versions = github.requests.map(({ headers }) => headers["x-github-api-version"]);
  expect(new Set(versions)).toEqual(new Set(["2022-11-28"]));
});

test("a list is read to its last page", async () => {
  const { github, app } = await appFor();
  github.repos = new Set(Array.from({ length: 1001 }, (_, at) => `example/r${at}`));
  expect(await app.repositories()).toEqual([...github.repos]);
});

test("an address that is the web site's, and not the API's, is named as the cause", async () => {
  const { github } = await appFor();
  const settings = appSettings(github.env);
  const app = new GitHubApp(
    { ...settings, baseUrl: new URL(settings.baseUrl).origin },
    new AbortController().signal,
  );
  await expect(app.verify(REPO)).rejects.toThrow("https://HOST/api/v3");
  github.intercept = () => ({ status: 200, body: "Sign in" });
  await expect(app.verify(REPO)).rejects.toThrow("https://HOST/api/v3");
});

test("GitHub is reached through the environment's proxy", async () => {
  const proxy = await startProxy(() => new URL(github.env.MCP_VERDICT_GITHUB_API_URL).port);
  useProxy({ http_proxy: proxy.url });
  const { github, publish } = await appFor({ MCP_VERDICT_GITHUB_API_URL: "http://github.invalid:81/api/v3" });
  await publish(PASSED);
  expect([[...new Set(proxy.asked)], github.checkRuns.length]).toEqual([["http://github.invalid:81"], 1]);
});

test("a name is bounded, and stays apart from those that begin alike", () => {
  const texts = ["茶", "𠮷", "é"].map((letter) => letter.repeat(50));
  const target = { servers: texts.map((name) => ({ name })) };
  const names = [1, 2].map((maxSteps) =>
    checkName("suite", target, { caseIds: texts, models: texts, maxSteps }),
  );
  expect(names.map((name) => [...name].length)).toEqual([255, 255]);
  expect(names[0]).not.toBe(names[1]);
});

test("another App's key is refused", async () => {
  const { app } = await appFor({ MCP_VERDICT_GITHUB_PRIVATE_KEY: pemOf(rsaKeys()) });
  await expect(app.verify(REPO)).rejects.toMatchObject({ kind: "refusal", status: 401 });
});

test("rate limits are told from refusals, and give the wait that GitHub asks for", async () => {
  const { github, app } = await appFor();
  const fault = (...answer) => {
    github.intercept = () => refusal(...answer);
    return app.verify(REPO).catch((error) => error);
  };
  expect(await fault(429, "Slow", { "retry-after": "90" })).toMatchObject({
    kind: "rateLimit",
    waitMs: 90_000,
  });
  expect(await fault(403, "A secondary rate limit")).toMatchObject({ kind: "rateLimit", waitMs: 60_000 });
  const reset = {
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": `${Math.round(Date.now() / 1000) + 1800}`,
  };
  expect((await fault(403, "Spent", reset)).waitMs / 60_000).toBeCloseTo(30, 0);
  const byItsClock = { ...reset, date: new Date(60_000).toUTCString(), "x-ratelimit-reset": "180" };
  expect((await fault(403, "Spent", byItsClock)).waitMs).toBe(120_000);
  expect(await fault(403, "This installation has been suspended")).toMatchObject({ kind: "refusal" });
  expect(await fault(500, "Oops")).toMatchObject({ kind: "outage" });
});

test("the App's settings are checked, and a key may be on one line", () => {
  const pem = pemOf(rsaKeys());
  const settings = (id, key, url = "http://127.0.0.1/api/v3/") =>
    appSettings({
      MCP_VERDICT_GITHUB_APP_ID: id,
      MCP_VERDICT_GITHUB_PRIVATE_KEY: key,
      MCP_VERDICT_GITHUB_API_URL: url,
    });
  expect(settings("", "")).toBeUndefined();
  expect(settings(" 12\n", pem.replaceAll("\n", "\\n"))).toEqual(
    settings("12", pem.replaceAll("\n", "\r\n")),
  );
  expect(() => settings(undefined, pem)).toThrow("APP_ID is not a number");
  expect(() => settings("12", "app.pem")).toThrow("does not hold an RSA private key");
  expect(() => settings("12", pem, "127.0.0.1/api/v3")).toThrow("API_URL");
});
