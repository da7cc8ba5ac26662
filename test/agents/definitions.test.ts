import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { failureOfTurn } from "../../src/agents/faults.js";
import { makeAgentFolder } from "../../src/agents/folder.js";
import { AGENT_DEFINITIONS } from "../../src/agents/installed.js";

const SETTING = { dir: "", env: {}, home: "", servers: { jars: "http://127.0.0.1:1/x" }, timeoutMs: 1000 };
const item = (fields: object) => ({ type: "item.completed", item: fields });
const geminiCall = (tool_name: string, error?: object) => [
  { type: "tool_use", tool_id: "a", tool_name, parameters: {} },
  { type: "tool_result", tool_id: "a", error },
];
const opencodeCall = (tool: string, input = {}) => [{ type: "tool_use", part: { tool, state: { input } } }];
const codexTurn = (input_tokens: number) => ({ type: "turn.completed", usage: { input_tokens } });

test.each([
  ["codex", [item({ type: "mcp_tool_call", tool: "look", error: null })], { kind: "called" }],
  ["codex", [item({ type: "command_execution" })], { kind: "ownTool" }],
  ["codex", [item({ type: "file_change", status: "completed" })], { kind: "ownTool" }],
  ["codex", [codexTurn(400), codexTurn(600)], { kind: "usage", usage: { input: 200 } }],
  ["codex", [{ type: "turn.failed", error: { message: "last status: 429 Too Many" } }], { status: 429 }],
  ["gemini-cli", geminiCall("mcp_jars_look", { type: "mcp_tool_error" }), { kind: "called" }],
  ["gemini-cli", geminiCall("mcp_jars_look", { type: "invalid_tool_params" }), { kind: "refused" }],
  ["gemini-cli", geminiCall("run_shell_command", { type: "tool_not_registered" }), { kind: "refused" }],
  ["gemini-cli", geminiCall("list_mcp_resources", { type: "tool_not_registered" }), { kind: "refused" }],
  ["codex", [item({ type: "mcp_tool_call", tool: "look", arguments: "x" })], { kind: "step" }],
  ["gemini-cli", geminiCall("run_shell_command"), { kind: "ownTool" }],
  ["opencode", opencodeCall("jars_look"), { kind: "called" }],
  ["opencode", opencodeCall("invalid", { tool: "bash" }), { kind: "refused", name: "bash" }],
  ["opencode", opencodeCall("bash"), { kind: "ownTool" }],
  ["opencode", [{ type: "error", error: { data: { statusCode: 401 } } }], { kind: "fault", status: 401 }],
])("%s: %j ends in %j", (name, lines, event) => {
  const events = lines.flatMap(AGENT_DEFINITIONS[name].reader(SETTING));
  expect(events.findLast(({ kind }) => kind !== "done" && kind !== "replyEnded")).toMatchObject(event);
});

test.each([
  [
    "gemini-cli",
    [
      { type: "tool_use", tool_id: "b" },
      ...geminiCall("mcp_jars_look"),
      { type: "tool_result", tool_id: "b" },
    ],
  ],
  ["opencode", [...opencodeCall("jars_look"), { type: "step_finish", part: { reason: "tool-calls" } }]],
])("%s ends a reply only with its last call", (name, lines) => {
  const events = lines.flatMap(AGENT_DEFINITIONS[name].reader(SETTING));
  expect(events.findIndex(({ kind }) => kind === "replyEnded")).toBe(events.length - 1);
});

test("Codex's log tells its replies apart, and its calls to unknown names", () => {
  const dir = mkdtempSync(join(tmpdir(), "agent-log-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const read = AGENT_DEFINITIONS.codex.logReader?.(dir, () => false);
  expect(read?.()).toMatchObject([{ kind: "unreadable" }]);
  mkdirSync(join(dir, "sessions"));
  const after = (...payloads: object[]) => {
    const lines = payloads.map((payload) => `${JSON.stringify({ type: "response_item", payload })}\n`);
    appendFileSync(join(dir, "sessions/a.jsonl"), lines.join(""));
    return read?.();
  };
  const call = (call_id: string) => ({
    type: "function_call",
    call_id,
    name: call_id,
    namespace: "mcp__jars",
  });
  const program = (call_id: string) => ({
    type: "custom_tool_call",
    name: "exec",
    call_id,
    input: `tools.${call_id}()`,
  });
  const output = [{ text: "Script error:\nTypeError: tools.lost is not a function" }];
  expect(after(call("look"), call("nosuch"), { call_id: "look", output })).toEqual([]);
  expect(after({ call_id: "nosuch", output: "unsupported call: x" }, program("lost"))).toMatchObject([
    { kind: "refused", name: "mcp__jars__nosuch" },
    { kind: "replyEnded" },
  ]);
  expect(after({ call_id: "lost", output })).toMatchObject([{ kind: "refused", name: "lost" }]);
  expect(after({ ...call("put"), arguments: '{"a":' }, { call_id: "put", output: "err: EOF" })).toMatchObject(
    [{ kind: "replyEnded" }, { kind: "refused", name: "mcp__jars__put", rawArguments: '{"a":' }],
  );
});

test.each([
  ["groq/qwen3. Did you mean: qwen3, qwen3-32b?", "noKey"],
  ["groq/qwen. Did you mean: qwen3, qwen3-32b?", "unknownModel"],
  ["groq/gpt-5.5.", "unknownModel"],
])("opencode's log of %s is a matter of %s", (said, cause) => {
  const stderr = `level=ERROR error="ProviderModelNotFoundError: Model not found: ${said}" cause=""`;
  const fault = { kind: "fault", message: "Unexpected server error." } as const;
  expect(failureOfTurn(AGENT_DEFINITIONS.opencode, fault, { code: 1, stderr }).cause).toBe(cause);
});

test.each([
  [41, "noKey"],
  [145, "credentials"],
  [173, "rateLimited"],
  [244, "unavailable"],
  [1, "other"],
])("Gemini CLI's exit code %i is a matter of %s", (code, cause) => {
  expect(failureOfTurn(AGENT_DEFINITIONS["gemini-cli"], undefined, { code, stderr: "" }).cause).toBe(cause);
});

test.each([
  ["codex", ".codex/auth.json", "auth.json"],
  ["gemini-cli", ".gemini/oauth_creds.json", ".gemini/oauth_creds.json"],
  ["opencode", ".local/share/opencode/auth.json", "data/opencode/auth.json"],
])("%s gets the user's login, and a token that it refreshes is kept", async (name, inHome, inFolder) => {
  const home = mkdtempSync(join(tmpdir(), "agent-home-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(dirname(join(home, inHome)), { recursive: true });
  writeFileSync(join(home, inHome), "old");
  utimesSync(join(home, inHome), 1, 1);
  const folder = makeAgentFolder();
  await folder.fill(AGENT_DEFINITIONS[name].launch({ ...SETTING, home, dir: folder.dir }));
  expect(readFileSync(join(folder.dir, inFolder), "utf8")).toBe("old");
  // One is made to replace the link, as a write by renaming does.
  if (name === "opencode") rmSync(join(folder.dir, inFolder));
  writeFileSync(join(folder.dir, inFolder), "new");
  await folder.remove();
  expect([existsSync(folder.dir), readFileSync(join(home, inHome), "utf8")]).toEqual([false, "new"]);
});

test("the agent and the folder of a run that was killed go with the next run", async () => {
  const killed = makeAgentFolder();
  const agent = spawn("sleep", ["60"], { detached: true });
  killed.noteProcess(agent.pid);
  const temporary = mkdtempSync(join(tmpdir(), "agent-temporary-"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(temporary, { recursive: true });
  });
  const root = dirname(killed.dir);
  const left = join(temporary, basename(root).replace(`-${process.pid}-`, `-${spawnSync("true").pid}-`));
  renameSync(root, left);
  vi.stubEnv("TMPDIR", temporary);
  const ended = once(agent, "exit");
  await Promise.all([killed.remove(), makeAgentFolder().remove()]);
  expect([existsSync(left), await ended]).toEqual([false, [null, "SIGKILL"]]);
});

test("CI installs the version of Claude Code that is called checked", () => {
  const script = readFileSync(new URL("../../scripts/test-tools.sh", import.meta.url), "utf8");
  expect(script).toContain(`agent=${AGENT_DEFINITIONS["claude-code"].checked}\n`);
});
