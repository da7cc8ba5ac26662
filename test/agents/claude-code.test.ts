import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exitCodeOfRun } from "../../src/cli/exit-codes.js";
import { rerunOf } from "../../src/report/rerun-command.js";
import { DESTRUCTIVE, READ_ONLY } from "../support/mcp-server.js";
import { agentBench, obey, suiteOf } from "./support.js";

function jars() {
  let held = "nothing";
  return [
    { name: "put", run: ({ what }) => (held = what) },
    { name: "look", run: () => held, ...READ_ONLY },
    { name: "price", ...READ_ONLY },
    { name: "smash", ...DESTRUCTIVE },
  ];
}

const refill = (what: string) => ({
  title: what,
  setup: [{ tool: "put", arguments: { what: "salt" } }],
  mocks: [{ tool: "price", result: "4 coins" }],
  steps: [
    { prompt: "[[look; price]]", answer: { $matches: "^Results.*salt.*4 coins" } },
    { prompt: `[[put {"what":"${what}"}]]`, calls: [{ tool: "put" }] },
  ],
  verify: [{ tool: "look", result: "sugar" }],
});
const looks = { prompt: "[[look]]", calls: [{ tool: "look" }] };
const never = () => new Promise<never>(() => {});

describe("a suite under Claude Code", () => {
  test("passes and fails rightly with set-up, a mock, two turns and a verify", async () => {
    const { run, server, model } = await agentBench(jars());
    const { cases, report } = await run(suiteOf(refill("sugar"), refill("sand")));
    expect(cases.map(({ iterations }) => iterations[0].taskVerdict)).toEqual(["passed", "failed"]);
    expect(server.calls.slice(0, 4).map(({ name }) => name)).toEqual(["put", "look", "put", "look"]);
    expect(model.requests.at(-1)?.prompts).toHaveLength(2);
    expect(cases[0]).toMatchObject({ effectiveModel: "claude-code", rail: "agent", cost: { usd: null } });
    expect(cases[0].iterations[0].tokens).toEqual({ input: 500, output: 100, total: 600 });
    expect(report.run.agents).toEqual([
      { id: "claude-code", version: "2.1.358", models: [expect.stringMatching(/^claude-/)] },
    ]);
    expect(report.run.scheduling.mode).toBe("concurrency");
  });

  test("sets two of its models side by side, and keeps a destructive call from the server", async () => {
    const { run, agent, server } = await agentBench(jars(), (view) =>
      obey(view.raw.includes('"model":"claude-haiku') ? { ...view, prompt: "smash" } : view),
    );
    const agents = [agent, { ...agent, model: "haiku" }];
    const { cases, report } = await run(suiteOf(looks), { agents, file: "a.yaml" });
    expect(cases.map((each) => each.executionVariant?.model)).toEqual(["claude-code", "claude-code:haiku"]);
    expect(cases[1].iterations[0].policyBlocks).toMatchObject([{ toolName: "smash" }]);
    expect(server.calls.map(({ name }) => name)).toEqual(["look"]);
    expect(rerunOf(report, "look", "claude-code:haiku")).toMatch(
      /--case look --agent '?claude-code:haiku'?$/,
    );
  });

  test("shows a variant's names and the case's system prompt, no file that a prompt names, and what it hides", async () => {
    const broken = {
      name: "weigh",
      inputSchema: { type: "object", properties: { grams: { type: "float" } } },
    };
    const { run, model, dir } = await agentBench([...jars(), broken], (view) =>
      obey({ ...view, prompt: view.raw.includes("mcp__jars__peek") ? "peek" : "look" }),
    );
    writeFileSync(join(dir, "diary.txt"), "Dear diary");
    const variants = [{ name: "peek", instructions: "Lids stick.", tools: { look: { name: "peek" } } }];
    const prompt = `/help me with @${dir}/diary.txt [[look]]`;
    const { verdict, warnings } = await run(suiteOf({ ...looks, prompt, systemPrompt: "Be brief." }), {
      variants,
    });
    expect(verdict).toBe("passed");
    expect(JSON.stringify(warnings)).toContain("Claude Code kept these tools from its model: weigh.");
    const { raw, results } = model.requests.at(-1) ?? { raw: "", results: [] };
    expect(results).toEqual([expect.stringContaining("nothing")]);
    expect(raw).toContain("Lids stick.");
    expect(raw).toContain("Be brief.");
    expect(raw).not.toContain("Dear diary");
  });

  test("counts a call that the agent turns down, and the calls of one reply as one step", async () => {
    const both = { calls: ["put", "look"].map((name) => ({ name: `mcp__jars__${name}` })) };
    const { run, server } = await agentBench(jars(), (view) => (view.prompt === "both" ? both : obey(view)));
    const put = { tool: "put" };
    const { cases } = await run(
      suiteOf(
        { prompt: "[[!Bash; nosuch]]", calls: [] },
        { prompt: "[[put; look]]", execute: false, calls: [put] },
        { prompt: "[[both]]", execute: false, assertions: [{ type: "toolNeverCalled", toolName: "look" }] },
        { prompt: "[[price; price; look]]", maxSteps: 2, calls: [{ tool: "look" }] },
        { prompt: "[[both]]", maxSteps: 1, calls: [put, { tool: "look" }] },
        { maxSteps: 1, steps: [{ prompt: "[[price]]" }, looks] },
      ),
    );
    const [unknown, unsent, several, limited, together, cutShort] = cases.map(
      ({ iterations }) => iterations[0],
    );
    expect(unknown.toolCalls.map(({ toolName }) => toolName)).toEqual(["Bash", "nosuch"]);
    expect([unknown, unsent, several, limited, together, cutShort].map((each) => each.taskVerdict)).toEqual([
      "failed",
      "passed",
      "failed",
      "failed",
      "passed",
      undefined,
    ]);
    expect([unsent, several].map(({ toolCalls }) => toolCalls.length)).toEqual([1, 2]);
    expect(together.transcript.map(({ kind }) => kind)).toEqual(["prompt", "reply", "call", "call"]);
    expect(cutShort.error).toContain("Raise the case's maxSteps");
    expect(server.calls.map(({ name }) => name)).toEqual(["price", "price", "put", "look", "price"]);
  });
});

describe("a fault under Claude Code gives no verdict and leaves no process", () => {
  const refusal = (status: number) => () => ({ status, body: { type: "error", error: { message: "No." } } });
  const stop = new AbortController();
  const edit = (script: string) => `for a; do shift; set -- "$@" "$(printf %s "$a" | sed '${script}')"; done`;
  const NO_RETRIES = "export CLAUDE_CODE_MAX_RETRIES=0";
  test.each([
    {
      fault: "a rejected login",
      exit: 3,
      says: "claude auth login",
      script: refusal(401),
      before: NO_RETRIES,
    },
    { fault: "a rate limit", exit: 5, says: "429", script: refusal(429), before: NO_RETRIES },
    {
      fault: "a timeout",
      exit: 5,
      says: "ran out of its",
      script: never,
      options: { iterationTimeoutMs: 300 },
    },
    {
      fault: "a stop",
      exit: 5,
      says: "stopped",
      script: () => (stop.abort() as undefined) ?? never(),
      options: { signal: stop.signal },
    },
    {
      fault: "its own shell",
      exit: 4,
      says: 'own tool "Bash"',
      script: (view) => obey({ ...view, prompt: '!Bash {"command":"echo hello"}; look' }),
      before: edit("s/^ToolSearch,/Bash,&/"),
    },
    {
      fault: "a server that it never reaches",
      exit: 5,
      says: "without listing the tools",
      before: edit('s/.*mcp.json$/{"mcpServers":{}}/'),
    },
    {
      fault: "a call that it does not deliver",
      exit: 5,
      says: "did not deliver",
      before: edit("s/,mcp__jars//"),
    },
    {
      fault: "a crash",
      exit: 5,
      says: "(status 7): Oh",
      before: '[ "$1" = --version ] || { echo Oh >&2; exit 7; }',
    },
  ])("$fault", async ({ exit, says, script, before, options }) => {
    const { run, dir } = await agentBench(jars(), script, before);
    const result = await run(suiteOf(looks), options);
    const [{ error, taskVerdict }] = result.cases[0].iterations;
    expect([exitCodeOfRun(result), taskVerdict, error]).toEqual([
      exit,
      undefined,
      expect.stringContaining(says),
    ]);
    expect(result.cases[0].cost.usd).toBeNull();
    expect(() => process.kill(Number(readFileSync(join(dir, "pid"), "utf8")), 0)).toThrow("ESRCH");
  });
});
