// Ollama reads a tool's arguments into a struct of seven keywords. It drops the others, so that a `$ref` reaches the
// model as `{}`, and refuses the whole request over a schema that is `true`.

import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject, mapValues } from "../../core/json.js";
import { isLocal, requiredOf, resolve } from "../../core/subschemas.js";

function propertiesOf({ properties }: JsonObject, root?: JsonObject): JsonObject | undefined {
  return isObject(properties) ? mapValues(properties, (each) => propertyOf(each, root)) : undefined;
}

/** With `root`, a reference is inlined. Deeper ones are only named, since they may form a cycle. */
function propertyOf(given: unknown, root?: JsonObject): JsonObject {
  if (!isObject(given)) return {};
  const { allOf, ...unwrapped } = given;
  // Draft-07 ignores what stands beside a reference, so generators wrap one that has a description.
  if (Array.isArray(allOf) && allOf.length === 1 && isObject(allOf[0]))
    return propertyOf({ ...allOf[0], ...unwrapped }, root);
  const { $ref, ...beside } = given;
  const target = root && isLocal($ref) ? resolve(root, $ref) : undefined;
  if (isObject(target)) return propertyOf({ ...target, ...beside });

  const { type, items, enum: values, const: only, anyOf, oneOf, description, ...others } = given;
  const { properties: _properties, required: _required, title: _title, ...dropped } = others;
  const branches = anyOf ?? oneOf;
  const words = [description, Object.keys(dropped).length > 0 && toJson(dropped)];
  const required = requiredOf(given);
  return {
    type,
    description: words.filter((each) => typeof each === "string").join(" ") || undefined,
    enum: only === undefined ? values : [only],
    items,
    anyOf: Array.isArray(branches) ? branches.map((branch) => propertyOf(branch, root)) : undefined,
    properties: propertiesOf(given),
    required: required.length > 0 ? required : undefined,
  };
}

/** A tool's schema in the keywords that Ollama passes on. The rest are written into the descriptions. */
export function ollamaSchema(schema: JsonObject): JsonObject {
  return {
    type: "object",
    $defs: schema.$defs ?? schema.definitions,
    properties: propertiesOf(schema, schema),
    required: requiredOf(schema),
  };
}
