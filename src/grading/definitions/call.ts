import { placeOfViolation, schemaViolation } from "../../core/bounded.js";
import { text } from "../../core/fields.js";
import { valueAt } from "../../core/json-pointer.js";
import type { RequestedCall } from "../../core/transcript.js";
import { neverSent, sameJson, whyInvalid } from "../arguments.js";
import { defineAssertion, never, scope } from "../define.js";
import { argumentsOf, inScope, toolOf, wasAccepted } from "../evidence.js";
import { every, fail, notMeasured, PASS } from "../finding.js";
import { countMatches, matches, needsMatch, patternFields, patternRules } from "../patterns.js";

function subjectOf({ path }: { path?: string }, call: RequestedCall): unknown {
  return path === undefined ? argumentsOf(call) : valueAt(call.arguments, path);
}

export const callAssertions = [
  defineAssertion({
    type: "argumentsMatchToolSchema",
    stage: "call",
    doc: "The arguments of every call fit the tool's `inputSchema`.",
    fields: scope,
    prohibits: never,
    grade: ({ toolName }, evidence) =>
      every(inScope(evidence.calls, toolName), (call) => {
        if (call.outcome.kind === "invalid") return fail(whyInvalid(call, call.outcome.message));
        const schema = toolOf(call, evidence)?.inputSchema;
        const { value: violation, problem } = schemaViolation(schema, call.arguments);
        if (problem) return notMeasured(`The input schema of ${call.toolName} ${problem}.`, [call]);
        if (violation === undefined) return PASS;
        const reason = `The arguments of ${call.toolName} do not fit its input schema: ${violation}`;
        return fail({
          reason,
          expected: schema,
          actual: call.arguments,
          place: placeOfViolation(violation),
          entries: [call],
        });
      }),
  }),
  defineAssertion({
    type: "toolInputMatches",
    stage: "call",
    doc: "Between `min` (default 1) and `max` calls to the tool have arguments that match all `patterns`.",
    fields: { toolName: text, ...patternFields },
    rules: patternRules,
    needsCall: needsMatch,
    accepts: (check, call) => matches(check, subjectOf(check, call)),
    staysMet: ({ max }) => max === undefined,
    grade(check, evidence) {
      const calls = inScope(evidence.calls, check.toolName);
      const finding = countMatches(check, "call", { required: calls, limited: calls }, (call) =>
        subjectOf(check, call),
      );
      const unsent = finding.outcome === "fail" && finding.missing && !calls.some(wasAccepted);
      return unsent ? neverSent(check.toolName, evidence) : finding;
    },
  }),
  defineAssertion({
    type: "noRepeatedIdenticalCall",
    stage: "call",
    doc: "No call has the same tool and arguments as the call just before it.",
    heuristic: true,
    fields: scope,
    grade({ toolName }, { calls }) {
      const repeats = calls.filter((call, position) => {
        const previous = calls[position - 1];
        return previous?.toolName === call.toolName && sameJson(argumentsOf(previous), argumentsOf(call));
      });
      const entries = inScope(repeats, toolName);
      const [first] = entries;
      if (!first) return PASS;
      const reason = `${first.toolName} was called twice in a row with the same arguments.`;
      return fail({ reason, expected: "no repeated call", actual: argumentsOf(first), entries });
    },
  }),
] as const;
