import { schemaFault } from "../../core/bounded.js";
import { messageOf } from "../../core/errors.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import { isOldSpelling } from "../../core/modern-schema.js";
import { PROVIDER_KEY_VARIABLES } from "../../core/provider-keys.js";
import { isLocal, mapSchema, resolve, subschemas } from "../../core/subschemas.js";
import { cut } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import { prefixTokens } from "../../models/cost/estimate.js";
import { type Dialect, dialectOf } from "../../models/dialects.js";
import { routeModel } from "../../models/routing.js";
import { Aliases } from "../../models/tools/aliases.js";
import { adaptSchema, type SchemaRules } from "../../models/tools/schema.js";
import { toToolDefinition } from "../inspect/tools.js";

const HEAVIEST = 5;

/** `error`: no model can be given it as it is meant. `warning`: an API refuses it unless the host rewrites it. */
export interface DoctorFinding {
  id: string;
  severity: "error" | "warning";
  message: string;
  fix: string;
  /** The tools that it is about. */
  tools?: string[];
  /** The APIs that refuse it, where that is known to be some and not others. */
  providers?: string[];
}

export interface ToolTokens {
  /** An estimate: each provider has its own tokenizer and wrapping. */
  total: number;
  heaviest: { name: string; tokens: number }[];
}

type Fault = Omit<DoctorFinding, "tools">;

/** OpenRouter passes a request on to one of the others. */
const APIS: [provider: string, dialect: Dialect][] = Object.keys(PROVIDER_KEY_VARIABLES)
  .filter((provider) => provider !== "openrouter")
  .map((provider) => [provider, dialectOf(routeModel(`${provider}/any`, undefined, {}))]);

function providersWith(applies: (dialect: Dialect) => unknown): string[] {
  return APIS.filter(([, dialect]) => applies(dialect)).map(([provider]) => provider);
}

const NO_RULES: SchemaRules = { barredAtRoot: [] };
const BARRED_AT_ROOT = [...new Set(APIS.flatMap(([, { schema }]) => schema.barredAtRoot))];
const DRAFT_07 = "http://json-schema.org/draft-07/schema#";

function warning(id: string, message: string, fix: string, providers?: string[]): Fault {
  return { id, severity: "warning", message, fix, providers };
}

/** An error, though a run repairs it: the official TypeScript client refuses the whole list for one such tool. */
function untyped(root: JsonObject): Fault {
  const fault = { id: "schema-untyped", severity: "error" } as const;
  const effect = "so the official SDK's client refuses the whole tool list";
  if (Object.keys(root).join() !== "$schema") {
    const message = `The inputSchema does not say "type": "object", ${effect}.`;
    return { ...fault, message, fix: "Add that at its root." };
  }
  return {
    ...fault,
    message: `The inputSchema holds nothing but "$schema", ${effect}.`,
    fix: "Its arguments were lost when it was generated, as when zod-to-json-schema is given zod 4. Check those versions.",
  };
}

/** What makes it no JSON Schema. An old draft's spelling has its own finding, and the root is the protocol's to judge. */
function* validityFaults(schema: unknown, field: string): Generator<Fault> {
  if (!isObject(schema)) return;
  const { properties, required: _required, ...rest } = schema;
  const nested = mapSchema({ ...rest, ...(isObject(properties) && { properties }) }, (node) => {
    if (isOldSpelling(node)) for (const key of ["exclusiveMinimum", "exclusiveMaximum"]) delete node[key];
  });
  const fault = schemaFault({ ...nested, $schema: DRAFT_07 });
  if (fault) {
    const fix = /\/required: .*boolean/.test(fault)
      ? 'List the property in the "required" of the object around it.'
      : "Correct that keyword: a client or an API that checks schemas refuses the tool.";
    yield warning("schema-invalid", `The ${field} is not valid JSON Schema (${fault})`, fix);
  }
  // Within a schema that has an id of its own, a reference starts from that one.
  const all = subschemas(schema);
  const roots = [schema, ...all.filter(({ $id }) => $id)];
  for (const { $ref } of all) {
    if (!isLocal($ref) || roots.some((root) => resolve(root, $ref) !== undefined)) continue;
    const message = `The ${field} refers to "${cut($ref, 100)}", which it does not have.`;
    yield warning("schema-invalid", message, "Add the definition, or write it in place.");
  }
}

/** Whatever has to be rewritten before an API accepts the schema. Throws if no rewrite would do. */
function* schemaFaults(given: unknown): Generator<Fault> {
  const { schema } = adaptSchema(given, NO_RULES);
  const root = isObject(given) ? given : {};
  if (root.type !== "object") yield untyped(root);
  for (const keyword of BARRED_AT_ROOT.filter((each) => each in root)) {
    yield warning(
      "schema-root-keyword",
      `The inputSchema has "${keyword}" at its root.`,
      "Move it into a property, or split the tool.",
      providersWith((api) => api.schema.barredAtRoot.includes(keyword)),
    );
  }
  if (subschemas(root).some(isOldSpelling)) {
    yield warning(
      "schema-old-draft",
      "The inputSchema spells a tuple or an exclusive bound as drafts before 2020-12 did.",
      'Use "prefixItems", and numbers for "exclusiveMinimum" and "exclusiveMaximum".',
    );
  }
  for (const node of subschemas(root)) {
    if (![node.type].flat().includes("array") || (node.items ?? undefined) !== undefined) continue;
    const refusing = providersWith((api) => api.schema.arraysNeedItems);
    yield node.prefixItems
      ? warning(
          "schema-array-items",
          'A tuple in the inputSchema has "prefixItems" and no "items".',
          'Add "items": {}.',
          refusing,
        )
      : warning(
          "schema-array-items",
          'An array in the inputSchema has no "items".',
          "Say what it holds.",
          refusing,
        );
  }
  const names = Object.keys(isObject(schema.properties) ? schema.properties : {});
  for (const name of names) {
    const refusing = providersWith((api) => api.schema.argumentName?.test(name) === false);
    if (refusing.length === 0) continue;
    const fix = "Use at most 64 letters, digits, _, . and -.";
    yield warning("argument-name", `An argument is named "${name}".`, fix, refusing);
  }
}

function* toolFaults(
  { name, inputSchema, outputSchema }: ToolDefinition,
  repeated: boolean,
): Generator<Fault> {
  if (repeated) {
    const message = "Several tools have the same name.";
    yield { id: "tool-name-repeated", severity: "error", message, fix: "Give each its own." };
  }
  if (new Aliases([name]).size > 0) {
    const fix = "Use at most 64 letters, digits, _ and -, starting with a letter or _.";
    yield warning("tool-name", "The name is not one that every model API accepts.", fix);
  }
  try {
    yield* schemaFaults(inputSchema);
    yield* validityFaults(inputSchema, "inputSchema");
    yield* validityFaults(outputSchema, "outputSchema");
  } catch (error) {
    const message = `No model can be offered the tool: ${messageOf(error)}.`;
    yield { id: "schema-unusable", severity: "error", message, fix: "Describe its arguments as an object." };
  }
}

function countFindings(count: number): DoctorFinding[] {
  const limits = new Set(APIS.flatMap(([, { mostTools = count }]) => (mostTools < count ? mostTools : [])));
  return [...limits].map((limit) =>
    warning(
      "tool-count",
      `${count} tools are more than the ${limit} that one request may hold.`,
      "Merge tools, or split the server.",
      providersWith(({ mostTools }) => mostTools === limit),
    ),
  );
}

/** What model APIs refuse in these tools, by the rules with which a suite's run adapts them. */
export function toolFindings(tools: readonly JsonObject[]): DoctorFinding[] {
  const seen = new Set<string>();
  const found = new Map<string, [Fault, Set<string>]>();
  for (const tool of tools.map(toToolDefinition)) {
    const { name } = tool;
    for (const fault of toolFaults(tool, seen.has(name))) {
      const [, names = new Set<string>()] = found.get(fault.message) ?? [];
      found.set(fault.message, [fault, names.add(name)]);
    }
    seen.add(name);
  }
  const findings = [...found.values()].map(([fault, names]) => ({ ...fault, tools: [...names] }));
  return [...findings, ...countFindings(tools.length)];
}

export function toolTokens(tools: readonly JsonObject[]): ToolTokens {
  const each = tools.map(toToolDefinition).map((tool) => ({
    name: tool.name,
    tokens: prefixTokens({ system: "", tools: [tool] }),
  }));
  return {
    total: sum(each.map(({ tokens }) => tokens)),
    heaviest: each.sort((a, b) => b.tokens - a.tokens).slice(0, HEAVIEST),
  };
}
