import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import type { Redactor } from "../../core/redact.js";
import { requiredOf, schemasInPlace } from "../../core/subschemas.js";
import type { ToolDefinition } from "../../core/tools.js";
import { flatArguments } from "../../models/tools/schema.js";
import { firstSentence } from "./sentence.js";

const MAX_REQUIRED = 50;
const MAX_OPTIONAL = 8;
/** Characters of an argument's name, and of its value as JSON. */
const MAX_ARGUMENT = 100;

/** Verbs that open a description, in either person: "List the…", "Lists the…". */
const VERB =
  /^(add|analyze|audit|browse|calculate|check|compare|compute|convert|count|create|delete|describe|download|echo|edit|execute|export|fetch|find|get|import|list|load|look|make|move|open|provide|read|record|remove|rename|retrieve|return|run|save|search|send|set|show|store|summarize|switch|update|write)(?:e?s)? (?=\S)/i;

/** The last word of an argument that any value will do for. Most others name something that has to exist. */
const FREE_VALUE =
  /\b(?:q|quer(?:y|ies)|search|keywords?|terms?|text|message|prompt|question|topic|limit|count)$/;

interface StarterPrompt {
  text: string;
  /** The arguments that the prompt spells out and the model cannot leave out. */
  expected: JsonObject;
  /** The required arguments for which the schema offers no value. */
  unknown: string[];
  /** One of those must name something that exists, so a sound server would refuse a made-up value. */
  needsRealValue: boolean;
}

export function inWords(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
    .replace(/[\s_.-]+/g, " ")
    .trim()
    .toLowerCase();
}

/** What the tool is for, as a request. The tool's name would give away the choice that the case measures. */
function requestFor({ name, title, description }: ToolDefinition, redactor: Redactor): string {
  const sentences = [description, title].map(
    (text) => typeof text === "string" && firstSentence(redactor.text(text)),
  );
  const wish = (sentences.find(Boolean) || inWords(name)).replaceAll(name, () => inWords(name));
  const [phrase, verb = ""] = VERB.exec(wish) ?? [];
  if (!phrase) return `Help me with this: ${wish}.`;
  return `Please ${verb.toLowerCase().replace(/return|provide/, "give me")} ${wish.slice(phrase.length)}.`;
}

/** A value that the schema itself offers for an argument, if it is short and no secret. */
function sampleOf(name: string, schemas: JsonObject[], required: boolean, redactor: Redactor): unknown {
  const offered = schemas.flatMap((schema) => {
    // Nobody spells out an option that is the default anyway.
    const others = required ? [[schema.default, schema.const], schema.enum] : [];
    return [schema.examples, [schema.example], ...others].filter(Array.isArray).flat();
  });
  return offered.find((value) => {
    if (value === undefined || value === null || value === "") return false;
    const json = toJson({ [name]: value });
    return json.length <= name.length + MAX_ARGUMENT && json === toJson(redactor.value({ [name]: value }));
  });
}

/** Whether a model that is told the value can be expected to send exactly that. */
function isAssertable(name: string, value: unknown): boolean {
  return /^[a-z][\w.-]*$/i.test(name) && value !== undefined && typeof value !== "object";
}

function takesAnyValue(label: string, schemas: JsonObject[]): boolean {
  const types = schemas.flatMap(({ type }) => type ?? []);
  // An id is an integer, but zod 3 calls it a number.
  const isQuantity = types.includes("number") && !/\b(?:ids?|number|index)$/.test(label);
  return FREE_VALUE.test(label) || types.includes("boolean") || isQuantity;
}

/** Nobody asks for an option to be off or empty. */
function isWorthSaying(value: unknown): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length > 0 : Boolean(value);
}

/**
 * A model that reads a placeholder asks what it means, and fails the case, so a missing value is left to the model.
 * Where the call is `unsent`, it is also told not to search for one, which would cost a call or be graded as its choice.
 */
export function starterPrompt(tool: ToolDefinition, redactor: Redactor, unsent = false): StarterPrompt {
  const schema = flatArguments(tool.inputSchema);
  const properties = new Map(Object.entries(isObject(schema.properties) ? schema.properties : {}));
  const required = new Set(requiredOf(schema));
  const all = [...new Set([...required, ...properties.keys()])]
    .filter((name) => name.length <= MAX_ARGUMENT)
    .map((name) => {
      const schemas = schemasInPlace(properties.get(name), schema);
      const value = sampleOf(name, schemas, required.has(name), redactor);
      return { name, label: inWords(redactor.text(name)), schemas, value };
    });
  const given = [
    ...all.filter(({ name }) => required.has(name)).slice(0, MAX_REQUIRED),
    ...all.filter(({ name, value }) => !required.has(name) && isWorthSaying(value)).slice(0, MAX_OPTIONAL),
  ];
  const lacking = given.filter(({ value }) => value === undefined);
  const unknown = lacking.map(({ label }) => label);
  const details = given.flatMap(({ label, value }) =>
    value === undefined ? [] : `${label} ${toJson(value)}`,
  );
  const restraint = `Do not ask me anything${unsent ? " or look anything up first" : ""}`;
  const sentences = [
    requestFor(tool, redactor),
    details.length > 0 && `Use ${details.join(", ")}.`,
    unknown.length > 0 ? `${restraint}: make up the ${unknown.join(", ")}.` : unsent && `${restraint}.`,
  ];
  const expected = given.filter(({ name, value }) => required.has(name) && isAssertable(name, value));
  return {
    text: sentences.filter(Boolean).join(" "),
    expected: Object.fromEntries(expected.map(({ name, value }) => [name, value])),
    unknown,
    needsRealValue: lacking.some(({ label, schemas }) => !takesAnyValue(label, schemas)),
  };
}
