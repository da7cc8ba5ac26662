import { createHash } from "node:crypto";
import { isObject, type JsonObject, objectAt } from "../../core/json.js";
import { mapSchema } from "../../core/subschemas.js";
import { cut } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { HostProfile, SchemaChanges } from "./profile.js";

function nameUnder(names: HostProfile["names"], tool: ToolDefinition): string {
  const { pattern, replaces, sharesPrefix: prefix, shortens } = names;
  const whole = pattern.replace(/\{server\}|\{tool\}/g, (part) =>
    part === "{tool}" ? tool.name : tool.server,
  );
  const name = (prefix && whole.startsWith(prefix + prefix) ? whole.slice(prefix.length) : whole).replace(
    replaces,
    "_",
  );
  if (!shortens || name.length <= shortens.over) return name;
  return `${name.slice(0, shortens.ends)}...${name.slice(-shortens.ends)}`;
}

/** What Codex adds to the names of tools that clash. */
export function clashSuffix({ server, name }: ToolDefinition): string {
  const identity = [server, server, "", name, name].join("\0");
  return `_${createHash("sha1").update(identity).digest("hex").slice(0, 12)}`;
}

export function hasUnfitArgument({ inputSchema }: ToolDefinition, { argumentName }: HostProfile): boolean {
  const names = argumentName ? Object.keys(objectAt(objectAt(inputSchema).properties)) : [];
  return names.some((name) => !argumentName?.test(name));
}

function withKeywords(
  schema: JsonObject,
  keeps: readonly string[],
  onDrop?: (key: string) => void,
): JsonObject {
  return mapSchema(schema, (node) => {
    if ("const" in node) node.enum = [node.const];
    for (const keyword of Object.keys(node).filter((each) => !keeps.includes(each))) {
      delete node[keyword];
      onDrop?.(keyword);
    }
  });
}

/** Those that tell a model nothing, or that it is told in another way. */
const UNMISSED = ["$schema", "$id", "$comment", "title", "const"];

/** The keywords of a tool's schema that the host keeps from its model. */
export function droppedKeywords({ inputSchema }: ToolDefinition, { schema }: HostProfile): string[] {
  const dropped = new Set<string>();
  if (schema?.keeps && isObject(inputSchema))
    withKeywords(inputSchema, schema.keeps, (key) => dropped.add(key));
  return [...dropped].filter((keyword) => !UNMISSED.includes(keyword));
}

function schemaUnder({ keeps, closesRoot, addsFlag }: SchemaChanges, given: JsonObject): JsonObject {
  const schema = keeps ? withKeywords(given, keeps) : { ...given };
  if (closesRoot) schema.additionalProperties = false;
  if (addsFlag) {
    const { name, description } = addsFlag;
    const own = isObject(schema.properties) && schema.properties;
    schema.properties = { ...own, [name]: { type: "boolean", description } };
  }
  return schema;
}

/** A tool with the name, description and schema that the host gives it. */
export function toolUnder(profile: HostProfile, tool: ToolDefinition): ToolDefinition {
  const { names, descriptionLimit: limit, schema } = profile;
  const { description, inputSchema } = tool;
  return {
    ...tool,
    name: nameUnder(names, tool),
    description: limit && typeof description === "string" ? cut(description, limit) : description,
    inputSchema: schema && isObject(inputSchema) ? schemaUnder(schema, inputSchema) : inputSchema,
  };
}
