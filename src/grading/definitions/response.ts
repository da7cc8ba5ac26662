import * as z from "zod";
import { placeOfViolation, schemaViolation } from "../../core/bounded.js";
import { isNumeric, toJson } from "../../core/exact-json.js";
import { text } from "../../core/fields.js";
import { canonicalJson, isObject, nestsTooDeep } from "../../core/json.js";
import { valueAt } from "../../core/json-pointer.js";
import { listSome, plural } from "../../core/text.js";
import { neverSent, sameJson } from "../arguments.js";
import { contains } from "../compare-text.js";
import { always, atLeastOne, caseSensitive, defineAssertion, jsonObject, scope } from "../define.js";
import { type Call, inScope, isToolError, toolOf } from "../evidence.js";
import { every, type Finding, fail, lack, notMeasured, PASS } from "../finding.js";
import { nearestTo } from "../locate.js";
import { countMatches, needsMatch, patternFields, patternRules } from "../patterns.js";
import { contentOf, outcomeTextOf, payloadOf, sizeOf } from "../results.js";

const MAX_SCHEMA_BYTES = 16_384;
const LIMIT_KEYS = "limit page_size pageSize per_page perPage max_results maxResults first top".split(" ");
const CONTINUATION_KEYS =
  "nextCursor next_cursor hasMore has_more cursor nextPage next_page nextPageToken truncated".split(" ");

function everyUnder(
  calls: readonly Call[],
  limit: number,
  unit: string,
  measure: (call: Call) => number,
): Finding {
  return every(calls, (call) => {
    const amount = measure(call);
    if (amount < limit) return PASS;
    const actual = `${Math.floor(amount)} ${unit}`;
    const reason = `The result of ${call.toolName} took ${actual}.`;
    return fail({ reason, expected: `under ${limit} ${unit}`, actual, entries: [call] });
  });
}

export const responseAssertions = [
  defineAssertion({
    type: "noToolErrors",
    stage: "response",
    doc: "No call ended in an `isError` result or a protocol error, or was too malformed to send.",
    fields: {},
    grade(_, { calls }) {
      const entries = calls.filter(isToolError);
      const [first] = entries;
      if (!first) return PASS;
      const names = listSome([...new Set(entries.map((call) => call.toolName))]);
      const reason = `${plural(entries.length, "call")} ended in an error: ${names}.`;
      return fail({ reason, expected: "no tool errors", actual: outcomeTextOf(first), entries });
    },
  }),
  defineAssertion({
    type: "toolResultContains",
    stage: "response",
    readsContent: always,
    doc: "Some result contains `needle`, ignoring case unless `caseSensitive`.",
    fields: { needle: text.max(1000), caseSensitive, ...scope },
    needsCall: always,
    staysMet: always,
    grade(check, evidence) {
      const entries = inScope(evidence.sent, check.toolName);
      const last = entries.at(-1);
      if (!last) return neverSent(check.toolName, evidence);
      if (entries.some((call) => contains(contentOf(call, toJson) ?? "", check))) return PASS;
      const reason = `No result of ${check.toolName ?? "any tool"} contains the expected text.`;
      for (const call of entries.toReversed()) {
        const actual = outcomeTextOf(call);
        const place = nearestTo(check.needle, actual);
        if (!place) continue;
        const nearestFirst = [call, ...entries.filter((other) => other !== call)];
        return lack({ reason, expected: check.needle, actual, place, entries: nearestFirst });
      }
      return lack({ reason, expected: check.needle, actual: outcomeTextOf(last), entries });
    },
  }),
  defineAssertion({
    type: "toolResultMatches",
    stage: "response",
    readsContent: needsMatch,
    doc: "Between `min` (default 1) and `max` results match all `patterns`.",
    fields: { ...patternFields, ...scope },
    rules: patternRules,
    needsCall: needsMatch,
    staysMet: ({ max }) => max === undefined,
    grade(check, evidence) {
      const { toolName, path } = check;
      const calls = inScope(evidence.sent, toolName);
      const limited = inScope(evidence.withAllResults().sent, toolName);
      const finding = countMatches(check, "result", { required: calls, limited }, (call) =>
        path === undefined ? contentOf(call, canonicalJson) : valueAt(payloadOf(call), path),
      );
      const uncalled = finding.outcome === "fail" && finding.missing && calls.length === 0;
      return uncalled ? neverSent(toolName, evidence) : finding;
    },
  }),
  defineAssertion({
    type: "toolResultMatchesSchema",
    stage: "response",
    readsContent: always,
    doc: "There is a result, and the JSON of every result fits `schema`.",
    fields: { schema: z.union([jsonObject, z.boolean()]), ...scope },
    rules: ({ schema }) =>
      nestsTooDeep(schema) || Buffer.byteLength(toJson(schema)) > MAX_SCHEMA_BYTES
        ? [
            {
              path: ["schema"],
              message: `The schema is over ${MAX_SCHEMA_BYTES} bytes as JSON, or nests too deep.`,
            },
          ]
        : [],
    needsCall: always,
    grade({ schema, toolName }, evidence) {
      const calls = inScope(evidence.sent, toolName);
      if (calls.length === 0) return neverSent(toolName, evidence);
      return every(calls, (call) => {
        const payload = payloadOf(call);
        if (payload === undefined) {
          const reason = `${call.toolName} returned neither structured content nor JSON text.`;
          return fail({ reason, expected: schema, actual: outcomeTextOf(call), entries: [call] });
        }
        const { value: violation, problem } = schemaViolation(schema, payload);
        if (problem) return notMeasured(`The schema ${problem}.`, [call]);
        if (violation === undefined) return PASS;
        const reason = `The result of ${call.toolName} does not fit the schema: ${violation}`;
        return fail({
          reason,
          expected: schema,
          actual: payload,
          place: placeOfViolation(violation),
          entries: [call],
        });
      });
    },
  }),
  defineAssertion({
    type: "toolResultSizeUnder",
    stage: "response",
    doc: "Every result is smaller than `maxBytes`.",
    fields: { maxBytes: atLeastOne, ...scope },
    grade: ({ maxBytes, toolName }, { sent }) =>
      everyUnder(inScope(sent, toolName), maxBytes, "bytes", sizeOf),
  }),
  defineAssertion({
    type: "toolLatencyUnder",
    stage: "response",
    doc: "Every call took less than `ms` milliseconds.",
    timed: true,
    fields: { ms: atLeastOne, ...scope },
    grade: ({ ms, toolName }, { sent }) =>
      everyUnder(inScope(sent, toolName), ms, "ms", (call) => call.durationMs),
  }),
  defineAssertion({
    type: "toolErrorNamesInput",
    stage: "response",
    doc: "Every error message names a parameter of the tool, or a value that the call sent.",
    heuristic: true,
    fields: scope,
    grade: ({ toolName }, evidence) =>
      every(inScope(evidence.sent, toolName).filter(isToolError), (call) => {
        const schema = toolOf(call, evidence)?.inputSchema;
        const parameters =
          isObject(schema) && isObject(schema.properties) ? Object.keys(schema.properties) : [];
        const values = Object.values(call.arguments)
          .filter((value) => typeof value === "string" || isNumeric(value))
          .map(String)
          .filter((value) => value.length >= 3);
        const actual = outcomeTextOf(call);
        const message = actual.toLowerCase();
        if ([...parameters, ...values].some((word) => word && message.includes(word.toLowerCase())))
          return PASS;
        const reason = `The error from ${call.toolName} does not say which input was wrong.`;
        return fail({ reason, expected: "a parameter's name or value", actual, entries: [call] });
      }),
  }),
  defineAssertion({
    type: "fullPageHasContinuation",
    stage: "response",
    doc: "A result with as many items as the call's limit also has a key such as `nextCursor` or `hasMore`.",
    heuristic: true,
    fields: scope,
    grade: ({ toolName }, { sent }) =>
      every(inScope(sent, toolName), (call) => {
        const limit = LIMIT_KEYS.map((key) => call.arguments[key]).find(
          (value) => Number.isInteger(value) && Number(value) > 0,
        );
        if (limit === undefined) return PASS;
        const payload = payloadOf(call);
        if (isObject(payload) && CONTINUATION_KEYS.some((key) => Object.hasOwn(payload, key))) return PASS;
        const lists = (isObject(payload) ? Object.values(payload) : [payload]).filter(Array.isArray);
        if (lists.reduce((longest, list) => Math.max(longest, list.length), 0) !== limit) return PASS;
        const reason = `${call.toolName} returned a full page of ${limit} without saying whether there is more.`;
        return fail({
          reason,
          expected: "a key such as nextCursor or hasMore",
          actual: payload,
          entries: [call],
        });
      }),
  }),
  defineAssertion({
    type: "inputAnswered",
    stage: "response",
    readsContent: always,
    doc: "A server asked a question that fits all the given fields, and got an answer. `message` is a substring.",
    fields: {
      server: text.optional(),
      tool: text.optional(),
      message: text.optional(),
      action: z.enum(["accept", "decline", "cancel", "answered"]).optional(),
      content: jsonObject.optional(),
    },
    names: ({ tool }) => (tool === undefined ? [] : [tool]),
    needsCall: always,
    staysMet: always,
    grade({ server, tool, message, action, content }, { sent }) {
      const asking = sent.filter((call) => call.questions?.length);
      const found = inScope(asking, tool)
        .filter((call) => server === undefined || call.server === server)
        .flatMap((call) => call.questions ?? [])
        .some(
          (question) =>
            question.message.includes(message ?? "") &&
            (action === undefined || action === "answered" || action === question.action) &&
            Object.entries(content ?? {}).every(([key, value]) => sameJson(value, question.content?.[key])),
        );
      if (found) return PASS;
      return lack({
        reason: asking.length === 0 ? "No server asked a question." : "No question was answered as expected.",
        expected: { server, tool, message, action, content },
        actual: asking.flatMap((call) => call.questions ?? []),
        entries: asking,
      });
    },
  }),
] as const;
