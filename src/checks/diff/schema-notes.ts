import { fromJson } from "../../core/exact-json.js";
import { canonicalJson, isObject, type JsonObject } from "../../core/json.js";
import { keysOf, listOf, own, union } from "../snapshot/json-members.js";
import { type FieldFinding, joinPath, sameValue, step, wasNow } from "./change.js";
import { isConstraint } from "./keywords.js";
import type { SchemaGraph } from "./schema-graph.js";

const SAME_PLACE = new Set(["allOf", "anyOf", "oneOf", "not", "if", "then", "else"]);
const DEPENDENT = new Set(["dependentSchemas", "dependencies"]);
const PLUMBING = new Set(["$schema", "$id", "$anchor", "$defs", "definitions"]);
const ONE_STEP_DOWN = Object.entries({
  additionalProperties: "*",
  unevaluatedProperties: "*",
  propertyNames: "[keys]",
  items: "[]",
  unevaluatedItems: "[]",
  contains: "[]",
});

/** Every schema that speaks of the same place in a value as these do. */
function atPlace(graph: SchemaGraph, start: readonly unknown[]): JsonObject[] {
  const found = new Set(start.filter(isObject));
  for (const schema of found) {
    graph.spend();
    const add = (each: unknown): unknown => isObject(each) && found.add(each);
    add(graph.target(schema));
    for (const keyword of keysOf(schema)) {
      const value = schema[keyword];
      if (SAME_PLACE.has(keyword)) [value].flat().forEach(add);
      else if (DEPENDENT.has(keyword) && isObject(value)) Object.values(value).forEach(add);
    }
  }
  return [...found];
}

/** The schemas one step down, by that step. `properties` are the steps that are declared names. */
function stepsDown(schemas: readonly JsonObject[]): {
  steps: Map<string, unknown[]>;
  properties: Set<string>;
} {
  const steps = new Map<string, unknown[]>();
  const properties = new Set<string>();
  const add = (name: string, schema: unknown): void => {
    if (schema !== undefined) steps.set(name, [...(steps.get(name) ?? []), schema]);
  };
  for (const schema of schemas) {
    for (const key of keysOf(schema.properties)) {
      properties.add(step(key));
      add(step(key), own(schema.properties, key));
    }
    for (const key of keysOf(schema.patternProperties)) add(`[/${key}/]`, own(schema.patternProperties, key));
    for (const [at, item] of listOf(schema.prefixItems ?? schema.items).entries()) add(`[${at}]`, item);
    for (const [keyword, name] of ONE_STEP_DOWN) add(name, schema[keyword]);
  }
  return { steps, properties };
}

function annotation(schemas: readonly JsonObject[], keyword: string): unknown {
  const stated = schemas.filter((schema) => own(schema, keyword) !== undefined);
  const first = stated[0]?.[keyword];
  if (stated.every((schema) => sameValue(schema[keyword], first))) return first;
  // The texts of a union's constants belong each to its own.
  const values = stated.map((schema) =>
    "const" in schema ? [schema.const, schema[keyword]] : schema[keyword],
  );
  return [...new Set(values.map(canonicalJson))].sort().map((text) => fromJson(text));
}

/** Whether two values with sorted keys are the same, and hold no reference that could lead to a difference. */
function untouched(a: unknown, b: unknown): boolean {
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => untouched(item, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const [keys, others] = [keysOf(a), keysOf(b)];
  return (
    keys.length === others.length &&
    keys.every((key, at) => key === others[at] && key !== "$ref" && untouched(a[key], b[key]))
  );
}

/** Added properties, and changes to descriptions, defaults and other annotations, each at its place in a value. */
export function schemaNotes(graph: SchemaGraph, before: JsonObject, after: JsonObject): FieldFinding[] {
  const notes: FieldFinding[] = [];
  const compared = new Set<string>();
  const reached = new Set<unknown>();
  const compare = (start: [path: string, before: unknown[], after: unknown[]]): void => {
    const queue = [start];
    for (const [path, olds, news] of queue) {
      if (untouched(olds, news)) continue;
      const [was, now] = [atPlace(graph, olds), atPlace(graph, news)];
      const pair = `${graph.keyOf(was)} ${graph.keyOf(now)}`;
      if (compared.has(pair)) continue;
      compared.add(pair);
      for (const schema of [...was, ...now]) reached.add(schema);
      for (const keyword of union(...was.map(keysOf), ...now.map(keysOf))) {
        if (isConstraint(keyword) || PLUMBING.has(keyword)) continue;
        const [a, b] = [annotation(was, keyword), annotation(now, keyword)];
        if (!sameValue(a, b))
          notes.push({ path, classification: "informational", reason: `${keyword} ${wasNow(a, b)}` });
      }
      const [had, has] = [stepsDown(was), stepsDown(now)];
      for (const [name, schemas] of has.steps) {
        const earlier = had.steps.get(name);
        if (earlier) queue.push([joinPath(path, name), earlier, schemas]);
        else if (has.properties.has(name))
          notes.push({ path: joinPath(path, name), classification: "non_breaking", reason: "was added" });
      }
    }
  };
  compare(["", [before], [after]]);
  // A model also reads the definitions that nothing refers to.
  for (const section of ["$defs", "definitions"]) {
    for (const name of keysOf(after[section])) {
      const [was, now] = [own(before[section], name), own(after[section], name)];
      if (was !== undefined && !reached.has(now)) compare([joinPath(section, step(name)), [was], [now]]);
    }
  }
  return notes;
}
