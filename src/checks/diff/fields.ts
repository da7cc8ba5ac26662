import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { keysOf, listOf, own, union } from "../snapshot/json-members.js";
import {
  type Classification,
  type FieldChange,
  type FieldFinding,
  joinPath,
  sameValue,
  step,
  wasNow,
  worst,
} from "./change.js";
import { compareSchemas } from "./schema.js";

/** What a difference between two values of a field means. Nothing, if they differ only in order. */
export type Judge = (before: unknown, after: unknown) => FieldFinding[];

function whole(classification: Classification, reason: string): FieldFinding[] {
  return [{ path: "", classification, reason }];
}

/** Each place where two values differ, with the class that `classify` gives it. */
function differences(
  before: unknown,
  after: unknown,
  classify: (before: unknown, after: unknown) => Classification = () => "informational",
  path = "",
): FieldFinding[] {
  if (isObject(before) && isObject(after))
    return union(keysOf(before), keysOf(after)).flatMap((key) =>
      differences(own(before, key), own(after, key), classify, joinPath(path, step(key))),
    );
  if (sameValue(before, after)) return [];
  return [{ path, classification: classify(before, after), reason: wasNow(before, after) }];
}

/** Of a capability behind which the server offered nothing: no caller can miss it. */
export const idleCapability: Judge = (before, after) =>
  capability(before, after).map((finding) =>
    finding.classification === "breaking"
      ? { ...finding, classification: "informational", reason: `${finding.reason}, and it offered nothing` }
      : finding,
  );

export const capability: Judge = (before, after) =>
  differences(before, after, (was, now) => {
    const [had, has] = [was, now].map((value) => value === true || isObject(value));
    if (had && !now) return "breaking";
    return has && !was ? "non_breaking" : "informational";
  });

/** The protocol's defaults: a tool that says nothing may write, and one that writes may destroy. */
function lostPromise(hint: string, before: JsonObject, after: JsonObject): string | undefined {
  const writes = after.readOnlyHint !== true;
  if (hint === "readOnlyHint" && before[hint] === true) return "the tool is no longer read-only";
  if (hint === "idempotentHint" && before[hint] === true && writes)
    return "the tool is no longer safe to repeat";
  const wasHarmless = before[hint] === false || before.readOnlyHint === true;
  const destroys = after[hint] === true || (before[hint] === false && writes);
  if (hint === "destructiveHint" && wasHarmless && destroys) return "the tool is now destructive";
  return undefined;
}

const annotations: Judge = (before, after) => {
  const [was, now] = [isObject(before) ? before : {}, isObject(after) ? after : {}];
  return differences(was, now).map((finding) => {
    const lost = lostPromise(finding.path, was, now);
    return lost
      ? { ...finding, classification: "breaking", reason: `${finding.reason}, so ${lost}` }
      : finding;
  });
};

const outputSchema: Judge = (before, after) => {
  if (after === undefined) return whole("breaking", "was removed");
  return before === undefined ? whole("non_breaking", "was added") : compareSchemas(before, after, "output");
};

const execution: Judge = (before, after) => {
  const [was, now] = [before, after].map((value) => own(value, "taskSupport") ?? "forbidden");
  const lost = was !== now && now !== "optional";
  return differences(before ?? {}, after ?? {}).map((finding) =>
    lost && finding.path === "taskSupport" ? { ...finding, classification: "breaking" } : finding,
  );
};

/** A prompt's arguments are the properties of an input. */
function argumentSchema(list: unknown): JsonObject {
  const declared = listOf(list).filter(isObject);
  return {
    properties: Object.fromEntries(
      declared.map(({ name, title, description }) => [name, { title, description }]),
    ),
    required: declared.filter(({ required }) => required === true).map(({ name }) => String(name)),
  };
}

export const TOOL_JUDGES: Record<string, Judge> = {
  inputSchema: (before, after) => compareSchemas(before ?? {}, after ?? {}, "input"),
  outputSchema,
  annotations,
  execution,
};

export const PROMPT_JUDGES: Record<string, Judge> = {
  arguments: (before, after) => compareSchemas(argumentSchema(before), argumentSchema(after), "input"),
};

/** The changed fields of an entity. A field without a judge is informational, and `null` is absent. */
export function fieldChanges(
  was: JsonObject,
  now: JsonObject,
  judgeOf: (field: string) => Judge | undefined,
): FieldChange[] {
  return union(keysOf(was), keysOf(now))
    .sort()
    .flatMap((field) => {
      const [before, after] = [own(was, field) ?? undefined, own(now, field) ?? undefined];
      if (toJson(before) === toJson(after)) return [];
      const findings = (judgeOf(field) ?? differences)(before, after);
      if (findings.length === 0) return [];
      const changeType = before === undefined ? "added" : after === undefined ? "removed" : "modified";
      const reason = findings.map((each) => findingText(field, each)).join("; ");
      return { field, changeType, classification: worst(findings), reason, findings, before, after };
    });
}

function findingText(field: string, { path, classification, reason }: FieldFinding): string {
  const doubt = classification === "undecided" ? " (cannot tell whether this breaks)" : "";
  return `${joinPath(field, path)}: ${reason}${doubt}`;
}
