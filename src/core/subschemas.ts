import { unescape as unescapeUri } from "node:querystring";
import { isObject, type JsonObject, mapValues } from "./json.js";
import { unescapePointerKey } from "./json-pointer.js";

/** Keywords whose value is a schema or a list of schemas. */
export const HOLDS_SCHEMAS: ReadonlySet<string> = new Set(
  `allOf anyOf oneOf not if then else items prefixItems additionalItems contains unevaluatedItems
  additionalProperties propertyNames unevaluatedProperties`.split(/\s+/),
);

/** Keywords whose value maps names to schemas. */
export const NAMES_SCHEMAS: ReadonlySet<string> = new Set(
  "properties patternProperties dependentSchemas dependencies $defs definitions".split(" "),
);

/** A copy in which `change` has edited every subschema, the inner ones first. Data, such as a `default`, is left alone. */
export function mapSchema(
  schema: JsonObject,
  change: (copy: JsonObject, original: JsonObject) => void,
): JsonObject {
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    return isObject(value) ? mapSchema(value, change) : value;
  };
  const copy = mapValues(schema, (value, key) => {
    if (NAMES_SCHEMAS.has(key) && isObject(value)) return mapValues(value, visit);
    return HOLDS_SCHEMAS.has(key) ? visit(value) : value;
  });
  change(copy, schema);
  return copy;
}

/** The schema and each one within it. */
export function subschemas(schema: JsonObject): JsonObject[] {
  const all: JsonObject[] = [];
  mapSchema(schema, (_, original) => all.push(original));
  return all;
}

export function isLocal(ref: unknown): ref is string {
  return typeof ref === "string" && ref.startsWith("#/");
}

/** A reference is a URI, so `Page[Item]` may stand in it as `Page%5BItem%5D`. */
function keyOf(token: string): string {
  return unescapePointerKey(unescapeUri(token));
}

/** What a reference within the schema points at. */
export function resolve(root: JsonObject, ref: string): unknown {
  return ref
    .split("/")
    .slice(1)
    .map(keyOf)
    .reduce<unknown>(
      (node, key) =>
        typeof node === "object" && node !== null && Object.hasOwn(node, key)
          ? Reflect.get(node, key)
          : undefined,
      root,
    );
}

export function requiredOf({ required }: JsonObject): string[] {
  return Array.isArray(required) ? required.filter((name) => typeof name === "string") : [];
}

/** The schema, then those that say more of the same value: what it refers to, and its branches. */
export function schemasInPlace(schema: unknown, root: JsonObject): JsonObject[] {
  const found = new Set(isObject(schema) ? [schema] : []);
  // The loop also reaches what it adds.
  for (const { $ref, allOf, anyOf, oneOf } of found) {
    const next = [isLocal($ref) && resolve(root, $ref), allOf, anyOf, oneOf].flat();
    for (const each of next) if (isObject(each)) found.add(each);
  }
  return [...found];
}
