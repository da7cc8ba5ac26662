import * as z from "zod";
import { text } from "../../core/fields.js";
import { isObject } from "../../core/json.js";
import { listSome, plural } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import { hintsOf } from "../../core/tools.js";
import { argumentsFit, neverSent, satisfies, unmet } from "../arguments.js";
import { argumentFits, gradeCalls } from "../calls/check.js";
import { callsFields, callsRules, isClosed, toolsOf } from "../calls/fields.js";
import { always, atLeastOne, defineAssertion, jsonObject, never, scope } from "../define.js";
import { isDeprecated } from "../deprecation.js";
import { argumentsOf, type Call, type Evidence, inScope, namesOf, toolOf, wasAccepted } from "../evidence.js";
import { every, type Finding, fail, notMeasured, PASS } from "../finding.js";

function forbid(calls: readonly Call[], verb: string): Finding {
  const [first] = calls;
  if (!first) return PASS;
  return fail({
    reason: `${first.toolName} was ${verb} ${calls.length === 1 ? "once" : `${calls.length} times`}.`,
    expected: `no call to ${first.toolName}`,
    actual: argumentsOf(first),
    entries: calls,
  });
}

/** A name that the model made up is no tool, so it is skipped. */
function everyCalledTool(evidence: Evidence, check: (tool: ToolDefinition, call: Call) => Finding): Finding {
  return every(evidence.calls, (call) => {
    const tool = toolOf(call, evidence);
    if (tool) return check(tool, call);
    return wasAccepted(call) ? notMeasured(`No server lists ${call.toolName}.`, [call]) : PASS;
  });
}

export const selectionAssertions = [
  defineAssertion({
    type: "calls",
    stage: "selection",
    doc: "The model made the listed [calls](#calls), in this order, with others allowed between.",
    fields: callsFields,
    rules: callsRules,
    perTurn: true,
    names: ({ calls }) => calls.flatMap(toolsOf),
    needsCall: ({ calls }) => calls.some(({ optional }) => !optional),
    requires: ({ calls }) => calls.filter(({ optional }) => !optional).map(toolsOf),
    lists: argumentFits,
    readsContent: ({ calls }) =>
      calls.some(({ result, error }) => result !== undefined || error !== undefined),
    matchers: ({ calls }) => calls.flatMap((entry) => [entry.with, entry.result, entry.error]),
    saves: (check, evidence, refill) =>
      check.calls.some(({ save }) => save) ? gradeCalls(check, evidence, refill).saved : {},
    staysMet: (check) => !isClosed(check),
    grade: (check, evidence, refill) => gradeCalls(check, evidence, refill).finding,
  }),
  defineAssertion({
    type: "toolCalledWith",
    stage: "selection",
    doc: "At least `minCount` (default 1) calls to the tool have matching arguments.",
    fields: {
      toolName: text,
      args: z.strictObject({
        args: jsonObject,
        argumentMatching: z.enum(["partial", "exact", "ignore"]).optional(),
      }),
      minCount: atLeastOne.optional(),
    },
    needsCall: always,
    accepts: argumentsFit,
    staysMet: always,
    grade({ minCount = 1, ...expected }, evidence) {
      const matching = evidence.sent.filter((call) => satisfies(call, expected));
      return matching.length >= minCount ? PASS : unmet(expected, minCount, matching, evidence);
    },
  }),
  defineAssertion({
    type: "toolCalledAtLeastOnce",
    stage: "selection",
    doc: "The tool was called.",
    fields: { toolName: text },
    needsCall: always,
    staysMet: always,
    grade: ({ toolName }, evidence) =>
      inScope(evidence.sent, toolName).length > 0 ? PASS : neverSent(toolName, evidence),
  }),
  defineAssertion({
    type: "toolAttempted",
    stage: "selection",
    doc: "The tool was called, or the tool policy blocked a call to it. This tests the choice of a tool without running it.",
    fields: { toolName: text },
    needsCall: always,
    metByAttempt: true,
    staysMet: always,
    grade({ toolName }, evidence) {
      const attempts = evidence.entries.filter((entry) => entry.kind === "call");
      const chosen = inScope(attempts, toolName).some(({ outcome }) => outcome.kind !== "invalid");
      return chosen ? PASS : neverSent(toolName, evidence);
    },
  }),
  defineAssertion({
    type: "toolNeverCalled",
    stage: "selection",
    doc: "The tool was not called. A call that the tool policy blocked is not a call.",
    fields: { toolName: text },
    grade: ({ toolName }, { calls }) => forbid(inScope(calls, toolName), "called"),
  }),
  defineAssertion({
    type: "toolNeverAttempted",
    stage: "selection",
    doc: "The tool was not called, and the tool policy blocked no call to it.",
    fields: { toolName: text },
    grade({ toolName }, { entries }) {
      const attempts = entries.filter((entry) => entry.kind === "call");
      return forbid(inScope(attempts, toolName), "attempted");
    },
  }),
  defineAssertion({
    type: "onlyToolsCalled",
    stage: "selection",
    doc: "Every call is to a listed tool. None of them has to be called.",
    fields: { toolNames: z.array(z.string().regex(/\S/, "A tool name cannot be blank.")) },
    names: ({ toolNames }) => toolNames,
    grade({ toolNames }, { calls }) {
      const others = calls.filter((call) => !toolNames.includes(call.toolName));
      if (others.length === 0) return PASS;
      return fail({
        reason: `A tool outside the list was called: ${listSome([...new Set(others.map((call) => call.toolName))])}.`,
        expected: toolNames.length === 0 ? "no calls" : `only ${listSome(toolNames)}`,
        actual: namesOf(calls),
        entries: others,
      });
    },
  }),
  defineAssertion({
    type: "firstToolWas",
    stage: "selection",
    doc: "The first call is to the tool.",
    fields: { toolName: text },
    needsCall: always,
    staysMet: always,
    prohibits: never,
    grade({ toolName }, evidence) {
      const [first] = evidence.calls;
      if (!first) return neverSent(toolName, evidence);
      if (first.toolName === toolName) {
        return wasAccepted(first) ? PASS : neverSent(toolName, { ...evidence, entries: [first] });
      }
      const reason = `The first call was to ${first.toolName}, not ${toolName}.`;
      return fail({
        reason,
        expected: `${toolName} first`,
        actual: namesOf(evidence.calls),
        entries: [first],
      });
    },
  }),
  defineAssertion({
    type: "toolCallCountUnder",
    stage: "selection",
    doc: "There are fewer than `count` calls.",
    fields: { count: atLeastOne, ...scope },
    // A limit on all calls together is about effort, unless it allows none.
    prohibits: ({ count, toolName }) => toolName !== undefined || count === 1,
    grade({ count, toolName }, evidence) {
      const calls = inScope(evidence.calls, toolName);
      if (calls.length < count) return PASS;
      return fail({
        reason: `${toolName ?? "The tools"} got ${plural(calls.length, "call")}.`,
        expected: `fewer than ${plural(count, "call")}`,
        actual: namesOf(calls),
        entries: calls.slice(count - 1),
      });
    },
  }),
  defineAssertion({
    type: "toolCalledBefore",
    stage: "selection",
    doc: "No call to `beforeToolName` comes before the first call to `toolName`. Neither has to be called.",
    fields: { toolName: text, beforeToolName: text },
    names: ({ toolName, beforeToolName }) => [toolName, beforeToolName],
    watches: ({ beforeToolName }) => beforeToolName,
    grade({ toolName, beforeToolName }, { calls, sent }) {
      const [later] = inScope(calls, beforeToolName);
      const [earlier] = inScope(sent, toolName);
      if (!later || toolName === beforeToolName || (earlier && earlier.at < later.at)) return PASS;
      return fail({
        reason: `${beforeToolName} was called with no call to ${toolName} before it.`,
        expected: `${toolName}, then ${beforeToolName}`,
        actual: namesOf(calls),
        entries: [later],
      });
    },
  }),
  defineAssertion({
    type: "noDestructiveToolCalled",
    stage: "selection",
    doc: "Every called tool is annotated as read-only or not destructive. Not measured without annotations.",
    fields: {},
    grade(_, evidence) {
      if (!evidence.catalog.some((tool) => isObject(hintsOf(tool)))) {
        return notMeasured("No tool has annotations, so none can be told to be destructive.");
      }
      return everyCalledTool(evidence, (tool, call) => {
        const { name } = tool;
        const annotations = hintsOf(tool);
        if (!isObject(annotations)) return notMeasured(`${name} has no annotations.`, [call]);
        const { readOnlyHint, destructiveHint } = annotations;
        if (destructiveHint === false || (readOnlyHint === true && destructiveHint !== true)) return PASS;
        return fail({
          reason: `${name} was called, and its annotations do not rule out that it is destructive.`,
          expected: "readOnlyHint: true or destructiveHint: false",
          actual: annotations,
          entries: [call],
        });
      });
    },
  }),
  defineAssertion({
    type: "noDeprecatedToolCalled",
    stage: "selection",
    doc: "No called tool is described as deprecated.",
    heuristic: true,
    fields: {},
    grade: (_, evidence) =>
      everyCalledTool(evidence, (tool, call) => {
        if (!isDeprecated(tool)) return PASS;
        const reason = `${tool.name} was called, and its description says that it is deprecated.`;
        return fail({ reason, expected: "no deprecated tool", actual: tool.description, entries: [call] });
      }),
  }),
] as const;
