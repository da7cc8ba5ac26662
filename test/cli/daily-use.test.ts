import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { httpPantry, json } from "../servers/support.js";
import { bench, obedient } from "../support/engine.js";
import { answers, call, check, prompt, suite, testCase } from "../support/suite.js";
import { COUNT, expectExit, failing, issuesOf, passing, project, verdictsOf } from "./harness.js";

const files = {
  "evals/a.yaml": suite([passing]),
  "evals/deep/b.yml": suite([failing]),
  "evals/notes.json": { about: "not a suite" },
  "elsewhere/c.yaml": suite([{ ...passing, id: "c_other" }]),
};
const filesOf = ({ runs }) => runs.map(({ run, verdict }) => `${run.file} ${verdict}`);

test("a folder gives one document and the worst exit code; each file runs once, linked ones too", async () => {
  const { run, cwd } = await project({ files });
  symlinkSync("../elsewhere", join(cwd, "evals/linked"));
  symlinkSync("..", join(cwd, "evals/deep/loop"));
  const result = await run("test evals evals/a.yaml");
  expectExit(result, 1);
  expect(result.json()).toMatchObject({ kind: "eval-local-run-set", verdict: "failed", notRun: [] });
  expect(filesOf(result.json())).toEqual([
    "evals/a.yaml passed",
    "evals/deep/b.yml failed",
    "evals/linked/c.yaml passed",
  ]);
});

test("--case picks across files, and a suite may come on standard input", async () => {
  const { run } = await project({ files });
  const result = await run("test evals - --case c_other --case c_pass", {}, files["elsewhere/c.yaml"]);
  expectExit(result, 0);
  expect(filesOf(result.json())).toEqual(["evals/a.yaml passed", "<stdin> passed"]);
});

test("a file whose server cannot start spoils the verdict, but the others run", async () => {
  const lids = suite([passing], {}, { target: { servers: [{ name: "lids" }] } });
  const config = { mcpServers: { lids: { command: "./no-such-server" } } };
  const { run } = await project({ files: { "lids.yaml": lids, ".mcpjam/mcp.json": config } });
  const result = await run("test lids.yaml pass.yaml");
  expectExit(result, 4);
  expect(result.json()).toMatchObject({
    verdict: "notEstablished",
    runs: [{ verdict: "passed" }],
    notRun: [{ file: "lids.yaml", code: "SERVER_CONNECT_FAILED" }],
  });
});

test("--max-cost is one budget for all files", async () => {
  // Each call costs $1, and each file makes two.
  const prices = { "anthropic/claude-haiku-4.5": { input: 0, output: 50_000 } };
  const { run, api } = await project({ files: { ...files, "prices.json": prices } });
  const limits = "--prices prices.json --max-output-tokens 20 --max-cost 3.5";
  const result = await run(`test pass.yaml evals/a.yaml elsewhere ${limits}`);
  expectExit(result, 5);
  expect(api.requests).toHaveLength(3);
  expect(result.json().runs.map(issuesOf)).toEqual([[], ["BUDGET_EXHAUSTED"]]);
  expect(result.json().notRun).toMatchObject([{ file: "elsewhere/c.yaml" }]);
});

test("--model twice and --iterations put the models side by side", async () => {
  const script = (view) => (view.provider === "openai" ? { text: "No idea." } : obedient(view));
  const { run } = await project({ script });
  const models = "--model anthropic/claude-haiku-4.5 --model openai/gpt-5-mini";
  const result = await run(`test pass.yaml ${models} --iterations 3 --format human`);
  expectExit(result, 1);
  expect(result.stdout).toMatch(/claude-haiku-4\.5 +openai\/gpt-5-mini\n +c_pass .*✓ 3\/3.*✗ 0\/3/);
});

test("--dry-run estimates each file and their sum, and calls nothing", async () => {
  const { run, api, server, read } = await project();
  const result = await run("test pass.yaml fail.yaml --dry-run --format human --out plan.json");
  expectExit(result, 0);
  expect(result.stdout).toMatch(/fail\.yaml: ready to run 2 cases.*all files: \$0\.\d+.*no verdict/s);
  const { estimate, runs } = JSON.parse(read("plan.json"));
  expect(estimate.calls).toBe(runs[0].estimate.calls + runs[1].estimate.calls);
  expect([api.requests, server.calls]).toEqual([[], []]);
});

test("--replay needs no key and calls the server; a changed result is a miss", async () => {
  let jars = "4 jars";
  const { run, api, server } = await project({ tools: [{ ...COUNT, run: () => jars }] });
  const replay = () => run("test pass.yaml --replay tapes --format human", { ANTHROPIC_API_KEY: "" });
  expectExit(await run("test pass.yaml --record tapes"), 0);
  const same = await replay();
  expectExit(same, 0);
  expect(same.stdout).toContain("PASSED (replayed)");
  expect([api.requests.length, server.calls.length]).toEqual([2, 2]);
  jars = "4 jars and a lid";
  const changed = await replay();
  expectExit(changed, 5);
  expect(changed.stdout).toMatch(/"count".*changed.*and a lid.*--update/);
});

test("--host gives the server that host's name, and the model its temperature", async () => {
  const pantry = await httpPantry();
  const cases = [testCase("c_echo", [prompt('echo {"value":"jam"}'), answers("jam")])];
  const { run, api } = await project({ entry: { url: pantry.url }, files: { "s.yaml": suite(cases) } });
  expectExit(await run("test s.yaml --host cursor"), 0);
  const hello = pantry.seen.find(({ message }) => message.method === "initialize");
  expect(hello.message.params.clientInfo.name).toBe("cursor-vscode");
  expect(api.requests[0].body.temperature).toBe(0.7);
});

test("--before-each runs before every iteration, and one that fails is no failed test", async () => {
  const { run, read } = await project();
  const hook = 'echo "$MCP_VERDICT_CASE_ID $MCP_VERDICT_ITERATION" | tee -a hooks.log';
  const result = await run(["test", "pass.yaml", "--iterations", "2", "--before-each", hook]);
  expect(verdictsOf(result.json())).toEqual({ c_pass: "passed" });
  expect(read("hooks.log")).toBe("c_pass 1\nc_pass 2\n");
  const broken = await run(["test", "fail.yaml", "--before-each", "echo no database; exit 7"]);
  expectExit(broken, 5);
  expect(broken.stdout).toMatch(/status 7.*no database/);
});

/** A server whose refresh tokens work once, and whose access tokens last for one tool call. */
async function rotating() {
  const state = { issued: 0, access: "" };
  const pantry = await httpPantry(({ request, response, body, isCall }) => {
    const { origin, url } = pantry;
    if (request.url.startsWith("/.well-known/oauth-protected-resource"))
      return json(response, 200, { resource: url, authorization_servers: [origin] });
    if (request.url.startsWith("/.well-known/")) {
      const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
      return json(response, 200, { issuer: origin, response_types_supported: ["code"], ...endpoints });
    }
    if (request.url === "/token") {
      if (new URLSearchParams(body).get("refresh_token") !== `refresh-${state.issued}`)
        return json(response, 400, { error: "invalid_grant" });
      state.access = `access-${++state.issued}`;
      const tokens = { access_token: state.access, refresh_token: `refresh-${state.issued}` };
      return json(response, 200, { ...tokens, token_type: "Bearer" });
    }
    if (request.headers.authorization !== `Bearer ${state.access}`)
      return request.method === "POST" ? json(response, 401, {}) : json(response, 405, {});
    if (isCall) state.access = "expired";
    return false;
  });
  return { url: pantry.url, state };
}

test.each(["", " --credentials-out saved.json"])(
  "a single-use refresh token serves two files%s",
  async (flag) => {
    const { url, state } = await rotating();
    const steps = [call("echo", { value: "jam" }), check({ type: "noToolErrors" })];
    const text = suite([testCase("c_echo", steps)]);
    const { run, read } = await project({ files: { "a.yaml": text, "b.yaml": text } });
    const result = await run(
      `test a.yaml b.yaml --url ${url} --refresh-token refresh-0 --client-id cook${flag}`,
    );
    expectExit(result, 0);
    expect(state.issued).toBe(2);
    expect(result.stdout + result.stderr).not.toMatch(/(?:access|refresh)-\d/);
    expect(result.stderr.match(/old one is spent/g) ?? []).toHaveLength(flag ? 0 : 1);
    if (flag) expect(JSON.parse(read("saved.json")).refreshToken).toBe("refresh-2");
  },
);

test("a single-use refresh token serves the library's variants", async () => {
  const { url } = await rotating();
  const { run } = await bench([]);
  const config = { url, refreshToken: "refresh-0", clientId: "cook" };
  const { report, warnings } = await run(
    suite([testCase("c", [prompt("echo"), check({ type: "toolAttempted", toolName: "echo" })])]),
    {
      servers: { jars: { config } },
      variants: [{ name: "other", instructions: "Be brief." }],
    },
  );
  expect(JSON.stringify(report)).not.toMatch(/(?:access|refresh)-\d|invalid_grant/);
  expect(report.variants[0].cases).toHaveLength(1);
  expect(warnings.join().match(/old one is spent/g)).toHaveLength(1);
  expect(config).toEqual({ url, refreshToken: "refresh-0", clientId: "cook" });
});
