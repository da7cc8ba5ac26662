import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseReport } from "../../src/report/read.js";
import { COUNT, failing, passing } from "../cli/harness.js";
import { workspace } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { freshPlace, serveCommand } from "../support/hub.js";
import { startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { suite } from "../support/suite.js";
import { cloudIn } from "./support.js";

const TOKEN = "pantry-token-5d1e8c0b7a";
const SOURCE = `# A comment, which an export keeps.\n${suite([passing, failing])}`;

// The other tests of these commands have a PostgreSQL server behind them, if there is one.
test("from serve to a report, on the embedded database", { timeout: 90_000 }, async () => {
  const echo = { ...COUNT, run: () => `4 jars for ${TOKEN}` };
  const [server, api, place] = await Promise.all([
    startMcpServer([echo]),
    startModelApi(obedient),
    freshPlace("embedded"),
  ]);
  const hub = await serveCommand(place, { env: api.env });
  onTestFinished(async () => {
    await Promise.all([hub.stop(), server.close(), api.close()]);
    await place.remove();
  });
  const cwd = workspace({ "suite.yaml": SOURCE });
  const secrets = [hub.apiKey, api.key, TOKEN];
  const { ok, exits } = cloudIn(cwd, { MCPJAM_API_URL: hub.apiUrl, MCPJAM_API_KEY: hub.apiKey }, secrets);
  const read = (name) => readFileSync(join(cwd, name), "utf8");

  const added = await ok(`projects servers add --name jars --url ${server.url} --access-token ${TOKEN}`);
  expect(added.json().server).toMatchObject({ name: "jars", auth: "token" });

  const ci = { GITLAB_CI: "true", CI_COMMIT_SHA: "c0ffee", CI_COMMIT_BRANCH: "main" };
  const waited = await exits(
    1,
    "eval run --file suite.yaml --wait --out report.json --transcripts --notes hi",
    ci,
  );
  const { launch, runs, decisionSummary } = waited.json();
  const { runId } = launch;
  expect(launch).toMatchObject({ outcome: "started", startedCount: 1, suite: { name: "Test suite" } });
  expect(runs).toMatchObject([
    { id: runId, result: "failed", commitSha: "c0ffee", branch: "main", notes: "hi" },
  ]);
  expect(decisionSummary).toMatchObject({
    verdict: "failed",
    counts: { measurementUnit: "caseVariant", total: 2, failed: 1 },
    diagnostics: { complete: true, scannedIterations: 2, items: [{ caseId: "c_fail" }] },
  });
  expect(waited.stdout + waited.stderr).not.toContain("View:");
  expect(parseReport(read("report.json"), "it")).toMatchObject({
    kind: "eval-run",
    passed: false,
    decisionSummary,
  });
  expect(read("report.json")).toContain("4 jars for [REDACTED]");
  expect(read("report.json")).not.toMatch(/local|left this machine/i);

  const view = `View: ${hub.url}/evals/suite/${launch.suite.id}/runs/${runId}?project=${launch.project.id}\n`;
  const [junit, status] = await Promise.all([
    ok(
      "eval run --suite s_test --case c_pass --repetitions 2 --wait --reporter junit-xml --out r.xml --format human",
    ),
    ok(`eval status --run ${runId} --format human`),
  ]);
  expect(junit.stdout).toBe(read("r.xml"));
  expect(junit.stdout).toMatch(/tests="1" failures="0"[\s\S]*mcpjam\.decisionSummary[\s\S]*2 iterations/);
  expect(junit.stdout + junit.stderr).not.toMatch(/local|upload/i);
  expect(junit.stderr).toContain("View: ");
  expect(status.stdout).toContain("Decision summary");
  expect(status.stdout.endsWith(view)).toBe(true);

  await Promise.all([ok("eval export --suite s_test"), ok(`eval delete --run ${runId}`)]);
  expect(read(".mcpjam/evals/s_test.yaml")).toBe(SOURCE);
  expect((await ok(["eval", "runs", "--suite", "test SUITE"])).json().items).toMatchObject([
    { runNumber: 2 },
  ]);
});
