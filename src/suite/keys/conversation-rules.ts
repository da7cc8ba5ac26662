// These read a case as it was written, so any value may have the wrong type.

import { isObject, type JsonObject } from "../../core/json.js";
import { assertionDefinitions } from "../../grading/assertions.js";
import type { Behaviour } from "../../grading/define.js";
import { mappingsIn, needsOneOf } from "../fields.js";
import type { Path, SuiteFault } from "../findings.js";
import { writtenTraits } from "../steps/short.js";
import { MOCK_ANSWERS } from "./conversation.js";

const definitions = new Map<unknown, Pick<Behaviour<never>, "stage" | "widget" | "readsAnswer">>(
  assertionDefinitions.map((each) => [each.type, each]),
);

const FOR_THE_MODEL = ["execute", "mocks", "ifAsked", "mustAsk", "tools", "systemPrompt", "maxSteps"];

/** `owner` is a case, or `defaults`. */
export function* mockFaults(owner: JsonObject, path: Path): Generator<SuiteFault> {
  for (const [mock, at] of mappingsIn(owner.mocks, [...path, "mocks"])) {
    yield* needsOneOf(MOCK_ANSWERS, mock, at);
    if (MOCK_ANSWERS.every((key) => mock[key] !== undefined))
      yield { path: [...at, "error"], message: `A mock has a "result" or an "error". Remove one.` };
  }
  if (owner.execute === false && owner.mocks !== undefined && path[0] === "cases") {
    const message = `With "execute: false" the model sees no result, so no mock is used. Remove them, or set "execute: readOnly".`;
    yield { path: [...path, "mocks"], message };
  }
}

/** An assertion and those that it combines. */
function* assertionsIn(value: unknown, path: Path): Generator<[JsonObject, Path]> {
  if (!isObject(value)) return;
  yield [value, path];
  yield* assertionsIn(value.assertion, [...path, "assertion"]);
  for (const [each, at] of mappingsIn(value.assertions, [...path, "assertions"]))
    yield* assertionsIn(each, at);
}

/** The case itself and its steps from `first` on, which may hold `calls` and `answer`, and all their assertions. */
function checksFrom(testCase: JsonObject, path: Path, first: number): [JsonObject, Path][] {
  const steps = [...mappingsIn(testCase.steps, [...path, "steps"])].slice(first);
  const holders = [[testCase, path] as const, ...steps, ...mappingsIn(testCase.checks, [...path, "checks"])];
  return holders.flatMap(([holder, at]) => [...assertionsIn(holder, at)]);
}

/** What could only be vacuous or impossible when the conversation ends at an unsent call. */
function* unsentFaults(
  testCase: JsonObject,
  path: Path,
  execute: unknown,
  prompt: number,
): Generator<SuiteFault> {
  const fault = (at: Path, lack: string, other = ""): SuiteFault => ({
    path: at,
    message: `With "execute: ${execute}" the conversation ends at an unsent call, so ${lack}. Remove this${other}, or give the case "execute: true".`,
  });
  if (testCase.verify !== undefined) yield fault([...path, "verify"], "no write is made to verify");
  for (const [step, at] of [...mappingsIn(testCase.steps, [...path, "steps"])].slice(prompt + 1))
    if (step.assertion === undefined) yield fault(at, "no step can act after its first prompt");
  for (const [check, at] of checksFrom(testCase, path, Math.max(prompt, 0))) {
    const definition = definitions.get(check.type);
    if (definition?.readsAnswer) yield fault(at, "there is no answer");
    else if (check.answer !== undefined) yield fault([...at, "answer"], "there is no answer");
    if (execute !== false) continue;
    const isOnWidget = at.at(-1) === "assertion" && check.kind !== undefined;
    if (definition?.stage === "response" || definition?.widget || isOnWidget)
      yield fault(at, "the model's calls have no result", `, set "execute: readOnly" if the tool only reads`);
    for (const [call, callAt] of mappingsIn(check.calls, [...at, "calls"]))
      for (const key of ["result", "error", "save"])
        if (call[key] !== undefined) yield fault([...callAt, key], "the call has no result");
  }
}

export function* conversationFaults(
  testCase: JsonObject,
  path: Path,
  defaults: unknown,
): Generator<SuiteFault> {
  yield* mockFaults(testCase, path);
  const steps = [...mappingsIn(testCase.steps, path)];
  const prompt = steps.findIndex(([step]) => writtenTraits(step)?.asksModel);
  if (prompt === -1 && testCase.prompt === undefined && testCase.phrasings === undefined) {
    const message = "This is about the model, and the case has no prompt. Remove it, or add a prompt.";
    for (const key of steps.length > 0 ? FOR_THE_MODEL : [])
      if (testCase[key] !== undefined) yield { path: [...path, key], message };
    return;
  }
  const needsCalls = ([{ calls, role }]: [JsonObject, Path]): boolean =>
    calls !== undefined && role !== "advisory" && !(Array.isArray(calls) && calls.length === 0);
  if (testCase.ifAsked !== undefined && !checksFrom(testCase, path, 0).some(needsCalls)) {
    const message = `This is sent only while "calls" is unmet, and the case expects none. Add "calls", or send the answer as a second prompt.`;
    yield { path: [...path, "ifAsked"], message };
  }
  const execute = testCase.execute ?? (isObject(defaults) ? defaults.execute : undefined);
  if (execute === false || execute === "readOnly") yield* unsentFaults(testCase, path, execute, prompt);
}
