import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SaxesParser } from "saxes";
import { expect, test, vi } from "vitest";
import { runDoctor } from "../../../src/checks/doctor/doctor.js";
import { resolveTarget } from "../../../src/cli/checks/target.js";
import { json, pantry } from "../../servers/support.js";
import { command, workspace } from "../../support/command.js";
import { scripted, tool } from "./support.js";

vi.mock("../../../src/cli/interrupt.js", () => ({ abortOnInterrupt: () => new AbortController().signal }));

const URL = "http://127.0.0.1:1/mcp";
const configured = () => workspace({ ".mcp.json": { mcpServers: { pantry: pantry({ noise: "Ready\n" }) } } });

test("with no server named, it takes the only one that is configured, and never one of several", async () => {
  expect((await resolveTarget({}, configured())).label).toContain("pantry");
  const two = workspace({ ".mcp.json": { mcpServers: { pantry: { url: URL }, cellar: { url: URL } } } });
  await expect(resolveTarget({}, two)).rejects.toThrow(/No server is named.*one of: pantry, cellar/);
});

test.each([
  [{ url: URL, command: "node" }, /--url cannot be used with --command/],
  [{ url: URL, server: ["pantry"] }, /More than one server/],
  [{ server: ["pantri"] }, /Did you mean "pantry"/],
  [{ server: ["pantry"], accessToken: "jam-token" }, /--access-token needs --url/],
  [{ url: URL, retryDelayMs: 5 }, /needs --retries/],
  [{ url: URL, refreshToken: "jam-token" }, /needs --client-id/],
  [{ url: URL, host: "clod" }, /no host template/],
])("the flags %j are refused", async (flags, why) => {
  await expect(resolveTarget(flags, configured())).rejects.toMatchObject({
    category: "usage",
    message: expect.stringMatching(why),
  });
});

test("a label holds no secret of the command line", async () => {
  const { label } = await resolveTarget({
    command: "node",
    args: ["jars.js"],
    commandArgs: ["--token=marmalade"],
  });
  expect(label).toBe("node jars.js --token=[REDACTED]");
});

test("a token reaches the server from a flag, a header or a credentials file", async () => {
  const { url } = await scripted(
    {},
    ({ headers }, response) => headers.authorization !== "Bearer gooseberry" && json(response, 401, {}),
  );
  const cwd = workspace({ "login.json": { version: 1, serverUrl: url, accessToken: "gooseberry" } });
  const ways = [
    { accessToken: "gooseberry" },
    { header: ["Authorization: Bearer gooseberry"] },
    { credentialsFile: "login.json" },
    { accessToken: "" },
  ];
  const reports = await Promise.all(
    ways.map(async (flags) => runDoctor(await resolveTarget({ url, ...flags }, cwd))),
  );
  expect(reports.map(({ status }) => status)).toEqual(["ready", "ready", "ready", "oauth_required"]);
});

test("doctor: exit codes, --out, and both forms", async () => {
  const cwd = configured();
  const { url } = await scripted();
  const [ready, noisy, overwriting] = await Promise.all([
    command(["server", "doctor", "--url", url, "--out", "out/doctor.json"], { cwd }),
    command(["server", "doctor", "--server", "pantry", "--format", "human"], { cwd }),
    command(["server", "doctor", "--server", "pantry", "--out", ".mcp.json"], { cwd }),
  ]);
  expect([ready.code, ready.json().status]).toEqual([0, "ready"]);
  expect(JSON.parse(readFileSync(join(cwd, "out/doctor.json"), "utf8"))).toEqual(ready.json());
  expect([noisy.code, noisy.stdout]).toEqual([
    1,
    expect.stringMatching(/"Ready".*Log to stderr.*tokens.*PARTIAL/s),
  ]);
  expect([overwriting.code, overwriting.error().code]).toEqual([2, "USAGE_ERROR"]);
});

test("tools list: tokenCount, and --rpc without the token", async () => {
  const { url } = await scripted({
    "tools/list": (_, { headers }) => ({
      tools: [tool("a", undefined, { description: headers.authorization.slice(7) })],
    }),
  });
  const flags = ["--url", url, "--access-token", "gooseberry", "--model-id", "any"];
  const { stdout, json } = await command(["--rpc", "tools", "list", ...flags]);
  expect(stdout).not.toContain("gooseberry");
  expect(json()).toMatchObject({ tools: [{ description: "[REDACTED]" }], toolsMetadata: {}, tokenCount: 19 });
  expect(json()._rpcLogs.slice(-2)).toMatchObject([
    { direction: "send", message: { method: "tools/list" } },
    { direction: "receive", message: { result: { tools: [{ name: "a" }] } } },
  ]);
});

test("tools call: arguments, reporters and --debug-out", async () => {
  const cwd = workspace({ "args.json": '\ufeff{"say": "<b>\\u0007gooseberry", "fail": true}' });
  const { url } = await scripted({
    "tools/call": ({ arguments: { say, fail } }) => ({
      content: [{ type: "text", text: say }],
      isError: fail,
    }),
  });
  const call = (flags, input?) =>
    command(
      ["tools", "call", "--url", url, "--header", "X-Key: gooseberry", "--name", "count_jars", ...flags],
      { cwd, input },
    );
  const both = ["--params", "@args.json", "--validate-response", "--expect-success", "--reporter"];
  const [plain, failing, summary, junit, idle] = await Promise.all([
    call(["--tool-args-stdin"], '{"say": "jam"}'),
    call(["--tool-args", "@args.json", "--debug-out", "debug.json"]),
    call([...both, "json-summary"]),
    call([...both, "junit-xml"]),
    call(["--reporter", "junit-xml"]),
  ]);
  expect([plain, failing, summary, junit, idle].map(({ code }) => code)).toEqual([0, 1, 1, 1, 2]);
  expect(plain.json()).toEqual({ content: [{ type: "text", text: "jam" }] });
  expect(summary.json()).toMatchObject({
    kind: "tools-call-validation",
    passed: false,
    summary: { total: 2, passed: 1, failed: 1 },
    cases: [{ id: "tool-call-envelope-valid" }, { id: "tool-call-success-policy", passed: false }],
  });
  const tags = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => tags.push(name));
  parser.write(junit.stdout).close();
  expect(tags).toEqual(["testsuites", "testsuite", "testcase", "testcase", "failure"]);
  const debug = readFileSync(join(cwd, "debug.json"), "utf8");
  expect(JSON.parse(debug)._rpcLogs.at(-2).message.method).toBe("tools/call");
  expect(debug + failing.stdout + summary.stdout + junit.stdout + junit.stderr).not.toContain("gooseberry");
});

test("--rpc is in the help of the commands that log messages", async () => {
  const lines = ["server doctor", "apps conformance-suite", "oauth login"];
  const helps = await Promise.all(lines.map((line) => command([...line.split(" "), "--help"])));
  expect(helps.map(({ stdout }) => stdout.includes("--rpc"))).toEqual([true, true, false]);
});
