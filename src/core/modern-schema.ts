// Generators write older drafts, OpenAPI's `nullable` and their languages' empty values, often with no `$schema`.
// Whatever reads a schema for its meaning has it rewritten here first.
import { isObject, type JsonObject } from "./json.js";
import { escapePointerKey } from "./json-pointer.js";
import {
  HOLDS_SCHEMAS,
  isLocal,
  mapSchema,
  NAMES_SCHEMAS,
  requiredOf,
  resolve,
  subschemas,
} from "./subschemas.js";

const KNOWN_DRAFT = /^https?:\/\/json-schema\.org\/(?:draft-0[3467]\/|draft\/20(?:19-09|20-12)\/)?schema#?$/;
/** Keywords that say nothing of one value, and so stay where they are when `null` becomes an alternative. */
const AROUND = new Set([
  "$id",
  "$schema",
  "$defs",
  "definitions",
  "title",
  "description",
  "default",
  "examples",
]);
const BEYOND_TYPE = ["enum", "const", "$ref", "allOf", "anyOf", "oneOf", "not"];
/** In YAML, `type: null` is the type "null" without its quotes, and to drop it would let every value pass. */
const KEEPS_NULL = new Set(["const", "default", "type"]);
const BOUNDS = [
  ["exclusiveMinimum", "minimum"],
  ["exclusiveMaximum", "maximum"],
] as const;

/** Whether the schema's own keywords spell a tuple or an exclusive bound as drafts before 2020-12 did. */
export function isOldSpelling(node: JsonObject): boolean {
  return Array.isArray(node.items) || BOUNDS.some(([exclusive]) => typeof node[exclusive] === "boolean");
}

/** Go writes an empty list or map as `null`, and PHP an empty map as `[]`. */
function mendEmptyValues(node: JsonObject): void {
  for (const [key, value] of Object.entries(node)) {
    if (value === null && !KEEPS_NULL.has(key)) delete node[key];
    else if (Array.isArray(value) && value.length === 0 && NAMES_SCHEMAS.has(key)) node[key] = {};
  }
}

function respellOldDrafts(node: JsonObject, { properties }: JsonObject): void {
  if (KNOWN_DRAFT.test(String(node.$schema))) delete node.$schema;
  if (Array.isArray(node.items)) {
    if (node.items.length > 0) node.prefixItems = node.items;
    if (node.additionalItems === undefined) delete node.items;
    else node.items = node.additionalItems;
    delete node.additionalItems;
  }
  for (const [exclusive, bound] of BOUNDS) {
    if (typeof node[exclusive] !== "boolean") continue;
    if (node[exclusive] && bound in node) node[exclusive] = node[bound];
    else delete node[exclusive];
  }
  // In draft-03 a property says itself whether it is required.
  if (typeof node.required === "boolean") delete node.required;
  const marked = Object.entries(isObject(properties) ? properties : {})
    .filter(([, property]) => isObject(property) && property.required === true)
    .map(([name]) => name);
  if (marked.length > 0) node.required = [...new Set([...requiredOf(node), ...marked])];
}

function respellNullable(node: JsonObject): void {
  if (typeof node.nullable !== "boolean") return;
  const { nullable } = node;
  delete node.nullable;
  if (!nullable || node.const === null) return;
  if (!BEYOND_TYPE.some((key) => key in node)) {
    if (node.type !== undefined) node.type = [...new Set([node.type, "null"].flat())];
    return;
  }
  const own = Object.entries(node).filter(([key]) => !AROUND.has(key));
  for (const [key] of own) delete node[key];
  node.anyOf = [Object.fromEntries(own), { type: "null" }];
}

/** The reference to each subschema. */
function addresses(value: unknown, at = "#", found = new Map<unknown, string>()): Map<unknown, string> {
  if (Array.isArray(value))
    for (const [index, item] of value.entries()) addresses(item, `${at}/${index}`, found);
  if (!isObject(value)) return found;
  found.set(value, at);
  for (const [key, held] of Object.entries(value)) {
    if (HOLDS_SCHEMAS.has(key)) addresses(held, `${at}/${key}`, found);
    if (!NAMES_SCHEMAS.has(key) || !isObject(held)) continue;
    for (const [name, each] of Object.entries(held)) {
      const token = escapePointerKey(name).replaceAll("%", "%25");
      addresses(each, `${at}/${key}/${token}`, found);
    }
  }
  return found;
}

/** A copy in the words of JSON Schema 2020-12. It keeps a `$schema` only if that names no draft that we know. */
export function modernSchema(schema: JsonObject): JsonObject {
  const copies = new Map<unknown, JsonObject>();
  const ids = new Set<unknown>();
  const modern = mapSchema(schema, (node, original) => {
    copies.set(original, node);
    mendEmptyValues(node);
    respellOldDrafts(node, original);
    respellNullable(node);
    // TypeBox repeats a named type in full wherever it is used, and an id may stand only once.
    if (ids.has(node.$id)) delete node.$id;
    else if (node.$id !== undefined) ids.add(node.$id);
  });
  // zod-to-json-schema refers to the first place where a type stood, which may have been in a tuple.
  let moved: Map<unknown, string> | undefined;
  for (const node of subschemas(modern)) {
    const target = isLocal(node.$ref) && copies.get(resolve(schema, node.$ref));
    if (!target || resolve(modern, String(node.$ref)) === target) continue;
    moved ??= addresses(modern);
    node.$ref = moved.get(target) ?? node.$ref;
  }
  return modern;
}
