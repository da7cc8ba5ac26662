import { expect, test } from "vitest";
import { Redactor } from "../../src/core/redact.js";
import { readJudgeReply } from "../../src/grading/judge.js";
import { stageChain } from "../../src/grading/stages.js";
import { calling, errorResult, read, remove } from "./examples.js";
import { atStep, callEntry, entriesOf, gradeAll, scorersOf } from "./transcripts.js";

const reads = atStep(1, { type: "toolCalledWith", toolName: "read_note", args: { args: { id: 7 } } });
const says = { type: "responseContains", needle: "done" };

function chain(
  checks,
  scenario,
  { status = "completed", modelFailed = false, judged = undefined, ...more } = {},
) {
  const scorers = scorersOf(checks, more);
  const entries = Array.isArray(scenario) ? scenario : entriesOf(scenario);
  const scores = status === "completed" ? gradeAll(scorers, entries) : [];
  if (judged) scores.push(readJudgeReply(scorers.judge, judged, new Redactor()));
  return stageChain({ scorers, status, entries, scores, modelFailed });
}

const SHORT = { passed: "ok", notApplicable: "-", notReached: "notReached" };

/** The six stages, then the category. */
function summary({ stageResults, failureCategory }) {
  const rows = stageResults.map(
    ({ state, reason }) => SHORT[state] ?? `${state === "failed" ? "!" : "?"}${reason}`,
  );
  return `${rows.join(" ")} / ${failureCategory ?? "none"}`;
}

const erring = (outcome) => [callEntry(read(), { outcome })];
const judge = { role: "gating", threshold: 0.7, model: "openai/gpt-5", pointer: "defaults.judge" };

test.each([
  [[reads, says], calling(read()), {}, "ok ok ok ok ok ok / none"],
  [[], {}, {}, "ok ok - - - - / none"],
  [[], {}, { isNegativeTest: true }, "ok ok ok ok ok - / none"],
  [[], calling(read()), { isNegativeTest: true }, "ok ok !unexpectedToolCall ok ok - / selection"],
  [[reads, says], {}, {}, "ok ok !missingToolCall notReached notReached ok / selection"],
  [
    [reads, { type: "argumentsMatchToolSchema", toolName: "read_note" }, { type: "noToolErrors" }],
    {},
    {},
    "ok ok !missingToolCall notReached notReached - / selection",
  ],
  [[reads], calling(read({ arguments: { id: 8 } })), {}, "ok ok ok !argumentMismatch ok - / arguments"],
  [
    [{ type: "firstToolWas", toolName: "read_note" }],
    calling(remove),
    {},
    "ok ok !unexpectedToolCall ok ok - / selection",
  ],
  [[{ type: "toolOutputSchemasPresent" }], {}, {}, "ok !predicateFailed - - - - / setup"],
  [[says], calling(read({ result: errorResult("No") })), {}, "ok ok - - !toolError ok / serverData"],
  [
    [reads],
    erring({ kind: "error", message: "No", code: -32603 }),
    {},
    "ok ok ok !protocolError notReached - / serverData",
  ],
  [
    [reads],
    erring({ kind: "error", message: "No", code: -32000 }),
    {},
    "ok ok ok !protocolError notReached - / setup",
  ],
  [
    [{ type: "toolResultContains", needle: "x" }],
    calling(read()),
    {},
    "ok ok - - !predicateFailed - / serverData",
  ],
  [
    [{ type: "widgetRendered" }],
    calling(read({ widget: { broken: true } })),
    {},
    "ok ok - - !renderFailed !predicateFailed / serverData",
  ],
  [[reads, { ...says, role: "advisory" }], { calls: [read()], answer: "No" }, {}, "ok ok ok ok ok - / none"],
  [[reads], calling(read()), { judge, judged: '{"score":0}' }, "ok ok ok ok ok !judgeFailed / userValue"],
  [[reads], calling(read()), { judge, judged: "Fine." }, "ok ok ok ok ok ?evaluatorError / evaluator"],
  [
    [says],
    { calls: [remove], deny: ["delete_note"] },
    {},
    "?blockedByPolicy ?blockedByPolicy - - - ?blockedByPolicy / none",
  ],
  [
    [],
    calling(read()),
    { status: "timed_out" },
    "?lifecycleStopped ?lifecycleStopped ?lifecycleStopped - - - / setup",
  ],
  [[], [], { status: "setup_failed" }, "?setupAborted ?setupAborted ?setupAborted - - - / setup"],
  [[says], [], { status: "failed", modelFailed: true }, "ok ok ?providerError - - ?providerError / setup"],
  [
    [],
    erring({ kind: "lost", cause: "died", message: "Gone" }),
    { status: "failed" },
    "ok ok ?noEvidenceCaptured !protocolError - - / setup",
  ],
])("chain %#", (checks, scenario, options, expected) => {
  expect(summary(chain(checks, scenario, options))).toBe(expected);
});

test("the first failed stage is named, with its reasons", () => {
  const { stageResults, firstFailedStage } = chain([reads, says], { answer: "No" });
  expect(firstFailedStage).toBe("selection");
  expect(stageResults[2].evidence).toEqual({ predicateReasons: ["read_note was never called."] });
  expect(stageResults[5]).toMatchObject({ stage: "userValue", state: "failed" });
});
