import {
  canonicalJson,
  isObject,
  type JsonObject,
  MAX_NESTING,
  mapValues,
  nestsTooDeep,
  withoutKeys,
} from "../../core/json.js";
import { modernSchema } from "../../core/modern-schema.js";
import { isLocal, mapSchema, requiredOf, resolve } from "../../core/subschemas.js";
import { Aliases, withRealName } from "./aliases.js";
import { type KeywordRules, respell } from "./schema-keywords.js";

export interface SchemaRules extends KeywordRules {
  /** Keywords that the API refuses at the root of a schema. */
  barredAtRoot: readonly string[];
  /** What the names of a tool's arguments must match. */
  argumentName?: RegExp;
}

export interface AdaptedSchema {
  schema: JsonObject;
  /** Keywords whose meaning the copy does not keep. */
  lost: string[];
  /** Set when some arguments had to be renamed. */
  argumentAliases?: Aliases;
}

export const COMBINATORS: readonly string[] = ["allOf", "anyOf", "oneOf"];

export function mapKeys(object: JsonObject, change: (key: string) => string): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [change(key), value]));
}

/** The properties of several schemas together. Where they differ on one, it gets `keyword` of their versions. */
function mergeProperties(schemas: readonly JsonObject[], keyword: string): JsonObject {
  const versions = new Map<string, Map<string, unknown>>();
  for (const { properties } of schemas) {
    for (const [name, schema] of Object.entries(isObject(properties) ? properties : {})) {
      versions.set(name, (versions.get(name) ?? new Map()).set(canonicalJson(schema), schema));
    }
  }
  return Object.fromEntries(
    [...versions].map(([name, found]) => {
      const all = [...found.values()];
      return [name, all.length === 1 ? all[0] : { [keyword]: all }];
    }),
  );
}

/** Folds a root's `$ref` and combinators into one object schema that accepts at least as much. */
function flatten(root: JsonObject, lost: Set<string>): JsonObject {
  const flattened = new Map<JsonObject, JsonObject>();

  function fold(node: JsonObject, depth: number): JsonObject {
    const known = flattened.get(node);
    if (known) return known;
    if (depth > MAX_NESTING) throw new Error(`its references chain deeper than ${MAX_NESTING} levels`);
    // Until this returns, a reference back to the node adds nothing.
    flattened.set(node, {});
    const foldAll = (list: unknown): JsonObject[] =>
      [list].flat().flatMap((each) => (isObject(each) ? [fold(each, depth + 1)] : []));

    const target = foldAll(isLocal(node.$ref) ? resolve(root, node.$ref) : undefined);
    if (node.$ref !== undefined && target.length === 0) lost.add("$ref");
    const parts = [...target, ...foldAll(node.allOf), withoutKeys(node, ["$ref", ...COMBINATORS])];
    const choices = ["anyOf", "oneOf"].flatMap((keyword) => {
      const branches = foldAll(node[keyword]);
      if (branches.length > 1) lost.add(keyword);
      const always = (name: string): boolean => branches.every((branch) => requiredOf(branch).includes(name));
      const required = requiredOf(branches[0] ?? {}).filter(always);
      return { properties: mergeProperties(branches, "anyOf"), required };
    });
    const all = [...parts, ...choices];
    const required = [...new Set(all.flatMap(requiredOf))];
    const folded = {
      ...Object.fromEntries(parts.flatMap((part) => Object.entries(part))),
      properties: mergeProperties(all, "allOf"),
      required: required.length > 0 ? required : undefined,
    };
    flattened.set(node, folded);
    return folded;
  }
  return fold(root, 0);
}

/** References into parts that were folded or renamed are pointed at a copy of the original. */
function keepReferences(schema: JsonObject, original: JsonObject): JsonObject {
  let broken = false;
  const repoint = (node: JsonObject): void => {
    const ref = node.$ref;
    if (!isLocal(ref) || resolve(schema, ref) !== undefined || resolve(original, ref) === undefined) return;
    node.$ref = `#/$defs/original_schema${ref.slice(1)}`;
    broken = true;
  };
  const copy = mapSchema(schema, repoint);
  if (!broken) return schema;
  const definitions = isObject(copy.$defs) ? copy.$defs : {};
  return { ...copy, $defs: { ...definitions, original_schema: mapSchema(original, repoint) } };
}

/** A copy of a tool's input schema that the API accepts. Throws the reason when there is none. */
export function adaptSchema(given: unknown, rules: SchemaRules): AdaptedSchema {
  const input = given === undefined || given === null || given === true ? {} : given;
  if (!isObject(input)) throw new Error("its inputSchema is not a JSON Schema object");
  if (nestsTooDeep(input)) throw new Error(`its inputSchema nests deeper than ${MAX_NESTING} levels`);

  const original = mapSchema(modernSchema(input), (node) => respell(node, rules));
  const lost = new Set<string>();
  const folds =
    "$ref" in original || COMBINATORS.some((key) => key in original && rules.barredAtRoot.includes(key));
  const root = folds ? flatten(original, lost) : original;
  if (![root.type ?? "object"].flat().includes("object")) {
    throw new Error("its inputSchema does not describe an object, which arguments always are");
  }
  for (const keyword of rules.barredAtRoot) if (keyword in root) lost.add(keyword);

  const properties = isObject(root.properties) ? root.properties : {};
  const schema: JsonObject = { ...withoutKeys(root, rules.barredAtRoot), type: "object", properties };
  const aliases = rules.argumentName && new Aliases(Object.keys(properties), rules.argumentName);
  if (!aliases?.size) return { schema: folds ? keepReferences(schema, original) : schema, lost: [...lost] };
  const described = mapValues(properties, (property, name) => {
    if (aliases.aliasOf(name) === name || property === false) return property;
    const own = isObject(property) ? property : {};
    return { ...own, description: withRealName(own.description, name) };
  });
  schema.properties = mapKeys(described, (name) => aliases.aliasOf(name));
  if (schema.required) schema.required = requiredOf(schema).map((name) => aliases.aliasOf(name));
  return { schema: keepReferences(schema, original), lost: [...lost], argumentAliases: aliases };
}

/** A tool's arguments as one object schema, wherever its schema declares them. Empty if it describes no object. */
export function flatArguments(inputSchema: unknown): JsonObject {
  try {
    return adaptSchema(inputSchema, { barredAtRoot: COMBINATORS }).schema;
  } catch {
    return {};
  }
}
