import { isObject, type JsonObject } from "../core/json.js";
import { mappingsIn, needsOneOf, RUBRIC_KEYS, TARGET_KEYS } from "./fields.js";
import type { Path } from "./findings.js";
import { pointerOf, quote, type SuiteFault } from "./findings.js";
import { unfillableArguments } from "./keys/arguments.js";
import { conversationFaults, mockFaults } from "./keys/conversation-rules.js";
import { shorthandFaults } from "./keys/shorthands.js";
import { serverFaults } from "./lacks.js";
import { stepFaults } from "./steps/step.js";

/**
 * The rules that span several values. They read the raw data and pass over whatever has the wrong type,
 * so that a fault in one place hides none elsewhere.
 */
export function* ruleFaults(file: JsonObject): Generator<SuiteFault> {
  yield* needsOneOf(TARGET_KEYS, file.target, ["target"]);
  if (isObject(file.defaults)) yield* defaultsFaults(file.defaults);
  if (isObject(file.defaults)) yield* mockFaults(file.defaults, ["defaults"]);
  if (isObject(file.defaults) && isLongForm(file)) yield* unfillableArguments(file.defaults, ["defaults"]);
  yield* repeatedIds(file.cases, ["cases"]);
  for (const [testCase, path] of mappingsIn(file.cases, ["cases"])) yield* caseFaults(testCase, path, file);
}

function isLongForm({ schemaVersion }: JsonObject): boolean {
  return schemaVersion === "1" || schemaVersion === "2";
}

function* defaultsFaults({ judge, codeEvaluators }: JsonObject): Generator<SuiteFault> {
  yield* repeatedIds(codeEvaluators, ["defaults", "codeEvaluators"]);
  if (!isObject(judge)) return;
  const path = ["defaults", "judge"];
  if (judge.severity !== undefined && (judge.role === "gating" || judge.role === "required")) {
    const message = `Only an advisory judge has a severity. Remove it, or set "role: advisory".`;
    yield { path: [...path, "severity"], message };
  }
  yield* rubricFaults(judge.rubric, [...path, "rubric"]);
}

function* rubricFaults(rubric: unknown, path: Path): Generator<SuiteFault> {
  yield* needsOneOf(RUBRIC_KEYS, rubric, path);
  if (isObject(rubric)) yield* repeatedIds(rubric.criteria, [...path, "criteria"]);
}

function* caseFaults(testCase: JsonObject, path: Path, file: JsonObject): Generator<SuiteFault> {
  yield* shorthandFaults(testCase, path);
  if (file.schemaVersion === "3") yield* serverFaults(testCase, path, file);
  if (isLongForm(file)) yield* unfillableArguments(testCase, path);
  yield* repeatedIds(testCase.steps, [...path, "steps"]);
  for (const [step, stepPath] of mappingsIn(testCase.steps, [...path, "steps"])) {
    for (const fault of stepFaults(step)) yield { ...fault, path: [...stepPath, ...fault.path] };
  }
  if (file.schemaVersion === "1" && testCase.checks !== undefined && testCase.assertions !== undefined) {
    const message = `"checks" and "assertions" are two names for one list. Move the entries into one of them.`;
    yield { path: [...path, "checks"], message };
  }
  yield* conversationFaults(testCase, path, file.defaults);
  yield* rubricFaults(testCase.rubric, [...path, "rubric"]);
  if (isObject(testCase.import)) {
    if (file.provenance === undefined) {
      const message = `An imported case needs a top-level "provenance". Add it, or remove "import".`;
      yield { path: [...path, "import"], message };
    }
    if (testCase.import.status === "exact" && testCase.import.note === undefined) {
      const message = `Status "exact" needs a "note" that says why the conversion is exact.`;
      yield { path: [...path, "import", "note"], message };
    }
  }
  for (const [{ action, content }, answerPath] of mappingsIn(testCase.inputAnswers, [
    ...path,
    "inputAnswers",
  ])) {
    if (content !== undefined && (action === "decline" || action === "cancel")) {
      const message = `Only an accepted question has content. Remove it, or set "action: accept".`;
      yield { path: [...answerPath, "content"], message };
    }
  }
}

function* repeatedIds(list: unknown, listPath: Path): Generator<SuiteFault> {
  const first = new Map<string, Path>();
  for (const [{ id }, path] of mappingsIn(list, listPath)) {
    if (typeof id !== "string") continue;
    const earlier = first.get(id);
    if (!earlier) first.set(id, path);
    else {
      const message = `The id ${quote(id)} is already used by ${pointerOf(earlier)}. Give each its own.`;
      yield { path: [...path, "id"], message };
    }
  }
}
