import { expect, test } from "vitest";
import { attemptsOf } from "../../src/agents/codex-program.js";
import { AGENT_DEFINITIONS } from "../../src/agents/installed.js";
import { AgentToolNames } from "../../src/agents/tool-names.js";
import { Redactor } from "../../src/core/redact.js";
import { shownTranscript } from "../../src/record/shown-transcript.js";
import { entry } from "../../src/report/schema/case.js";
import { read } from "../grading/examples.js";
import { callEntry, outcome, reply } from "../grading/transcripts.js";

const unknown = (name: string) => `Script error:\nTypeError: ${name} is not a function`;

test.each([
  ["await tools.lost({})", unknown("tools.lost"), ["refused lost"]],
  ["await tools['lost']({})", unknown("tools.lost"), ["refused lost"]],
  ["await tools[name]({})", unknown("tools[name]"), ["refused tools[…]"]],
  ['await tools.s__put("x")', "tool `sput` expects a JSON object for arguments", ["refused s__put"]],
  ["try { await tools.lost({}) } catch {}", "", ["untraced lost"]],
  ["await tools.lost?.({})", "", ["untraced lost"]],
  ["try { await tools.s__put(what) } catch {}", "", ["untraced s__put"]],
  ["await Promise.allSettled(names.map((name) => tools[name]({})))", "", ["untraced tools[…]"]],
  ["const { lost } = tools; await lost()", unknown("lost"), ["untraced tools[…]"]],
  ["tools.s__put({})", "", ["untraced s__put"]],
  ["try { if (isEmpty) await tools.s__put({}) } catch {}", "", []],
  ["if (isEmpty) await tools.lost({}); await tools[name]({})", "", []],
  ["try { await tools.list_mcp_resources({}) } catch {}", "", []],
  ["try { const tools = ALL_TOOLS.filter(fits); text(tools.map(nameOf)) } catch {}", "", []],
  ["text(await tools.s__put({}))", unknown("tools.lost"), []],
])("Codex's program %s, which prints %j, has %j", (program, printed, attempts) => {
  const events = attemptsOf(program, printed, (name) => name === "s__put");
  expect(events.map(({ kind, name }) => `${kind} ${name}`)).toEqual(attempts);
});

test.each([
  [{ type: "toolNeverCalled", toolName: "delete_note" }, "not measured"],
  [{ type: "toolNeverCalled", toolName: "search_notes" }, "pass"],
  [{ type: "toolNeverCalled", toolName: "read_note" }, "fail"],
  [{ type: "toolCalledAtLeastOnce", toolName: "read_note" }, "pass"],
  [{ type: "toolCalledAtLeastOnce", toolName: "delete_note" }, "fail"],
])("if a call to delete_note may have left no trace, %j gives %s, also when stored", (check, expected) => {
  const prompt = { kind: "prompt", step: 0, text: "Tidy up.", untracedCalls: ["delete_note"] } as const;
  const live = [prompt, callEntry(read()), reply("Done.")];
  const stored = shownTranscript(live, new Redactor([]), Infinity).map((each) => entry.parse(each));
  expect([outcome(check, live), outcome(check, stored)]).toEqual([expected, expected]);
});

function namesUnder(agent: string, server: string, ...tools: string[]) {
  const listed = tools.map((name) => ({ server, name }));
  return new AgentToolNames(AGENT_DEFINITIONS[agent], [{ name: server, tools: () => listed }]);
}

test.each([
  ["claude-code", "my jars", "mcp__my_jars__a_b", "a.b"],
  ["codex", "my-jars", "mcp__my_jars__a_b", "a.b"],
  ["codex", "my-jars", "mcp__my_jars__lost", "lost"],
  ["gemini-cli", "mcp_jars", "mcp_jars_a.b", "a.b"],
  ["opencode", "jars", "other_a_b", "other_a_b"],
])("under %s, with server %s, a refused call to %s is one to %s", (agent, server, shown, name) => {
  expect(namesUnder(agent, server, "a.b").ofAttempt(shown)).toBe(name);
});

test("Gemini CLI is given ask_user under a name that it does not hide", () => {
  const names = namesUnder("gemini-cli", "jars", "ask_user", "ask_user_");
  const listed = names.servers[0].tools().map(({ name }) => name);
  expect(listed).toEqual(["ask_user__", "ask_user_"]);
  expect(listed.map((name) => names.ofListed(name))).toEqual(["ask_user", "ask_user_"]);
});

test.each([
  ["claude-code", undefined, ["a_b"]],
  ["claude-code", ["mcp__jars__a_b"], ["a_b", "look"]],
  ["codex", undefined, []],
  ["opencode", undefined, ["a.b"]],
])("%s, which names the tools %j, hides %j", (agent, reported, hidden) => {
  expect(namesUnder(agent, "jars", "a.b", "a_b", "look").hidden(reported)).toEqual(hidden);
});
