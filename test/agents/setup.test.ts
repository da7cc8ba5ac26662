import { describe, expect, onTestFinished, test, vi } from "vitest";
import { agentKeys } from "../../src/agents/keys.js";
import { openProxy } from "../../src/agents/proxy.js";
import { launchRunRequest } from "../../src/cloud/wire/launch.js";
import { keylessEnvironment } from "../../src/core/secrets.js";
import { layoutOf } from "../../src/engine/lanes/layout.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { agentBench, suiteOf } from "./support.js";

const SUITE = suiteOf({ prompt: "Hello.", calls: [] });

describe("a run with agents", () => {
  test.each([
    [{ record: "r" }, /--record.* cannot be used with .*--agent/],
    [{ replay: "r" }, /--replay.* cannot/],
    [{ hostTemplateId: "claude-code" }, /--host.* cannot/],
    [{ models: ["openai/gpt-5.5"] }, /NAME:MODEL/],
    [{ maxCostUsd: 1 }, /--max-cost.* cannot/],
    [{ maxOutputTokens: 100 }, /--max-output-tokens.* cannot/],
    [{ agents: ["codex", "codex"] }, /same agent is given twice/],
    [{ agents: ["cursor"] }, /claude-code, codex, gemini-cli, opencode/],
    [{ agents: ["gemini", "gemini-cli"] }, /same agent is given twice/],
    [{ agents: ["codex:"] }, /NAME:MODEL/],
    [{ agents: undefined }, /has no model. Name one under "defaults"/],
    [{ judge: true }, /judge of case "hello" has no model/],
  ])("refuses %j", async (options, message) => {
    const { run } = await agentBench([]);
    await expect(run(SUITE, options)).rejects.toMatchObject({
      category: "usage",
      message: expect.stringMatching(message),
    });
  });

  test("cannot be launched on a hub", () => {
    const { error } = launchRunRequest.safeParse({ suiteId: "s", agents: ["codex"] });
    expect(error?.issues).toContainEqual(
      expect.objectContaining({ code: "unrecognized_keys", keys: ["agents"] }),
    );
  });

  test("says how to install one that is missing", async () => {
    const { run, dir } = await agentBench([]);
    await expect(run(SUITE, { agents: [{ name: "codex", env: { PATH: dir } }] })).rejects.toMatchObject({
      category: "setup",
      message: expect.stringMatching(/Codex is not installed.*npm install --global @openai\/codex/s),
    });
  });

  test("names a version that has not been checked", async () => {
    const { run } = await agentBench([], undefined, "echo 9.0.1; exit");
    expect((await run(SUITE)).warnings).toContainEqual(
      expect.stringContaining("Claude Code 9.0.1 has not been checked"),
    );
  });

  test.each([
    ["gemini", true],
    ["claude-code", false],
  ])("offers %s an app-only tool as it would show one: %s", async (name, isOffered) => {
    const { run, agent } = await agentBench(
      [{ name: "repaint", _meta: { ui: { visibility: ["app"] } } }],
      undefined,
      "echo 1.0.0; exit",
    );
    const { report } = await run(SUITE, { agents: [{ ...agent, name }] });
    expect(report.run.coverage).toMatchObject({ tools: Number(isOffered) });
  });

  test("starts few at once, and only where iterations are declared apart", () => {
    const agents = ["codex"];
    const servers = { jars: { command: "jars", args: ["$" + "{MCP_VERDICT_DIR}"] } };
    expect(layoutOf({ agents }).atOnce).toBeUndefined();
    expect(layoutOf({ agents }, "independent").atOnce).toBe(4);
    expect(layoutOf({ agents, parallel: 9 }, "independent").atOnce).toBe(9);
    expect(layoutOf({ agents }, {}, servers).most).toBe(4);
  });

  test("keeps an agent's own key from servers and commands", () => {
    vi.stubEnv("CLAUDE_CODE_OAUTH_TOKEN", "made-up").stubEnv("CODEX_API_KEY", "made-up");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(Object.values(keylessEnvironment())).not.toContain("made-up");
  });
});

describe("what an agent signs in with", () => {
  const env = {
    GROQ_API_KEY: "groq",
    HF_TOKEN: "hf",
    JARS_KEY: "jars",
    AWS_SECRET_ACCESS_KEY: "aws",
    GROQ_URL: "url",
  };
  test.each([
    ["opencode", "groq/llama", {}, ["groq"]],
    ["opencode", "huggingface/qwen", {}, ["hf"]],
    ["opencode", "amazon-bedrock/claude", {}, ["aws"]],
    ["opencode", undefined, {}, ["groq", "hf", "jars", "aws"]],
    ["claude-code", undefined, {}, []],
    ["claude-code", undefined, { CLAUDE_CODE_USE_BEDROCK: "1" }, ["aws"]],
  ])("%s:%s with %j", (name, model, more, keys) => {
    expect(new Set(agentKeys([{ name, model, env: { ...env, ...more } }]))).toEqual(new Set(keys));
  });

  test("is not inherited by a server", async () => {
    vi.stubEnv("GROQ_API_KEY", "groq").stubEnv("JARS_KEY", "jars");
    onTestFinished(() => void vi.unstubAllEnvs());
    const config = {
      command: "sh",
      args: ["-c", 'echo "It got <$GROQ_API_KEY> and $' + '{#JARS_KEY} letters" >&2'],
    };
    const agents = [{ name: "opencode", model: "groq/llama", env }];
    await expect(runSuiteFile(SUITE, { servers: { jars: { config } }, agents })).rejects.toThrow(
      "It got <> and 4 letters",
    );
  });
});

describe("the proxy", () => {
  async function proxied() {
    const tools = [{ server: "my jars", name: "look" }];
    const proxy = await openProxy([{ name: "my jars", tools: () => tools }], async (_name, args) => ({
      result: { args },
    }));
    onTestFinished(proxy.close);
    const post = (method: string, params = "{}", url = proxy.urls.my_jars) =>
      fetch(url, {
        method: "POST",
        body: `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`,
      });
    return { tools, proxy, post };
  }

  test("answers only at its secret address", async () => {
    const { proxy, post } = await proxied();
    expect(
      (await post("tools/list", "{}", proxy.urls.my_jars.replace(/\w{48}/, "0".repeat(48)))).status,
    ).toBe(404);
    expect(proxy.unlisted()).toEqual(["my jars"]);
    expect(await (await post("tools/list")).json()).toEqual({
      jsonrpc: "2.0",
      id: 1,
      result: { tools: [{ name: "look" }] },
    });
    expect(proxy.unlisted()).toEqual([]);
  });

  test("keeps large integers, and announces a change of tools before a result", async () => {
    const { tools, post } = await proxied();
    const call = async () =>
      (await post("tools/call", '{"name":"look","arguments":{"id":9007199254740993}}')).text();
    await (await post("tools/list")).text();
    expect(await call()).toBe('data: {"jsonrpc":"2.0","id":1,"result":{"args":{"id":9007199254740993}}}\n\n');
    tools.push({ server: "my jars", name: "put" });
    expect(await call()).toMatch(/list_changed.*"result"/s);
  });
});
