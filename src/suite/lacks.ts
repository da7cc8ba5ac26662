// What a file must not leave out, though no single key is demanded for it.
import { isObject, type JsonObject } from "../core/json.js";
import { listSome } from "../core/text.js";
import type { Version } from "./file-schema.js";
import type { Path, SuiteFault } from "./findings.js";
import { CONVERSATION_KEYS } from "./keys/shorthands.js";
import { checksSomething, lacksServer } from "./steps/short.js";

/** Each of these can fail a case by itself, unless it is `false`. */
const CHECK_KEYS = ["calls", "answer", "mustAsk", "isNegativeTest"];

function mappings(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

function canFail(testCase: JsonObject, defaults: JsonObject): boolean {
  const judge: JsonObject = {
    ...(isObject(defaults.judge) && defaults.judge),
    ...(testCase.rubric !== undefined && { enabled: true }),
    ...(isObject(testCase.judge) && testCase.judge),
  };
  const isSet = (value: unknown): boolean => value !== undefined && value !== false;
  const { verify, rubric } = testCase;
  const judges = judge.enabled !== false && (judge.role ? judge.role !== "advisory" : isSet(rubric));
  return (
    judges ||
    CHECK_KEYS.some((key) => isSet(testCase[key])) ||
    [verify, defaults.verify].some((list) => mappings(list).length > 0) ||
    mappings(testCase.assertions).some(({ role }) => role !== "advisory") ||
    mappings(testCase.steps).some(checksSomething)
  );
}

export function* lackFaults(file: JsonObject, version: Version): Generator<SuiteFault> {
  const defaults = isObject(file.defaults) ? file.defaults : {};
  for (const [index, testCase] of Array.isArray(file.cases) ? file.cases.entries() : []) {
    if (!isObject(testCase)) continue;
    const path = ["cases", index];
    if (CONVERSATION_KEYS.every((key) => testCase[key] === undefined)) {
      yield { path, message: `Add "prompt" with what the user says, or "steps" for a longer conversation.` };
    } else if (version === "3" && !canFail(testCase, defaults)) {
      const message = `Nothing can fail this case. Say what it expects with "calls" ([] for none), "answer", or an assertion that is not advisory, as in "assertions: [{ type: noToolErrors }]".`;
      yield { path, message };
    }
  }
}

export function* serverFaults(
  testCase: JsonObject,
  path: Path,
  { target }: JsonObject,
): Generator<SuiteFault> {
  const names = mappings(isObject(target) && target.servers).map(({ name }) => String(name));
  if (names.length < 2 || !Array.isArray(testCase.steps)) return;
  for (const [at, step] of testCase.steps.entries()) {
    if (!isObject(step) || !lacksServer(step)) continue;
    const message = `"serverName" is missing, and the suite has several servers. Set it to one of ${listSome(names)}.`;
    yield { path: [...path, "steps", at, "serverName"], message };
  }
}
