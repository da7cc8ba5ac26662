import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { CACHE, ROOT } from "./examples.mjs";

/** The tests' stand-in for the providers' HTTP APIs, which is TypeScript. */
export async function startStandIn(script) {
  const outfile = join(CACHE, "model-api.mjs");
  const entryPoints = [join(ROOT, "test/support/model-api.ts")];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm" });
  const { startModelApi } = await import(pathToFileURL(outfile).href);
  return startModelApi(script);
}

/** The case whose prompt this is, whatever stands for its `{{names}}`. */
function caseOf(cases, asked) {
  return cases.find(({ prompt }) => prompt?.split(/\\?\{\{.*?\}\}/).every((part) => asked.includes(part)));
}

/** Plays the `right` or `wrong` moves of stand-in.yaml. Unless told what to say, it repeats the last result. */
export function playing({ prompted, standIn }, side) {
  return ({ prompt, step, results }) => {
    const { id } = caseOf(prompted, prompt);
    const [[name, value] = []] = Object.entries(standIn[id][side][step] ?? {});
    if (name === undefined) return { text: results.at(-1)?.text ?? "I need no tool for that." };
    return name === "say" ? { text: value } : { calls: [{ name, args: value }] };
  };
}

const PLAIN_VALUES = { string: "example", integer: 1, number: 1, boolean: false };

/** The simplest value that fits a part of `root`. */
function plainValue(schema, root, madeUp) {
  const part = schema.$ref
    ?.split("/")
    .slice(1)
    .reduce((within, key) => within[key], root);
  const inner = part ?? (schema.anyOf ?? schema.oneOf)?.[0];
  if (inner) return plainValue(inner, root, madeUp);
  const type = [schema.type].flat().find((each) => each !== "null") ?? "string";
  if (type === "array") return [plainValue(schema.items ?? {}, root, madeUp)];
  if (type !== "object") return schema.const ?? schema.enum?.[0] ?? PLAIN_VALUES[type];
  const { required = [], properties } = schema;
  return Object.fromEntries(
    required.map((key) => [key, madeUp[key] ?? plainValue(properties[key], root, madeUp)]),
  );
}

/** Answers a starter suite's prompt with the tool that it is about, and `madeUp` values or else plain ones. */
export function obeying(cases, madeUp = {}) {
  return ({ prompt, step, tools }) => {
    const [expected] = caseOf(cases, prompt).calls;
    if (!expected || step > 0) return { text: "Done." };
    const { schema } = tools.find(({ name }) => name === expected.tool);
    const args = { ...plainValue(schema, schema, madeUp), ...expected.with };
    return { calls: [{ name: expected.tool, args }] };
  };
}
