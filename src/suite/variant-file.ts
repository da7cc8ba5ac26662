import * as z from "zod";
import type { Problem } from "../core/errors.js";
import { toJson } from "../core/exact-json.js";
import { isObject } from "../core/json.js";
import { refusal, refuse } from "../core/refusal.js";
import type { Variant, VariantSource } from "../core/variant.js";
import { type Path, pointerOf, type SuiteFault } from "./findings.js";
import { parseSource } from "./parse.js";
import { schemaFaults, UNWORDED } from "./schema-faults.js";

/** A variant that is well formed. Whether it fits the servers is known only once they are connected. */
export interface LoadedVariant extends Variant {
  file?: string;
  /** The fault with its file and line. */
  problemAt(path: Path, message: string): Problem;
}

export const VARIANT_REFUSED = {
  code: "VARIANT_INVALID",
  category: "usage",
  message: "A variant cannot be used.",
} as const;

const toolWording = z.strictObject({
  description: z.string().optional(),
  name: z
    .string()
    .regex(/^[\w.-]{1,128}$/, 'A tool\'s name has 1 to 128 letters, digits, "_", "-" or "."')
    .optional(),
  hidden: z.boolean().optional(),
  arguments: z.record(z.string(), z.strictObject({ description: z.string() })).optional(),
});

const variantSchema: z.ZodType<Variant> = z.strictObject({
  name: z.string().regex(/^(?=\S)\P{C}{1,60}$/u, "A variant's name is one line of 1 to 60 characters"),
  instructions: z
    .union([z.string(), z.record(z.string(), z.string())], "Must be text, or a text for each server")
    .optional(),
  tools: z.record(z.string(), toolWording).optional(),
});

function loadVariant(given: Variant | VariantSource, index: number): LoadedVariant {
  const source = "text" in given && typeof given.text === "string" ? given : undefined;
  const file = source?.file;
  const problem = (message: string, pointer = "", location?: Problem["location"]): Problem => {
    const place = [file ?? `variants[${index}]`, (source && location?.line) ?? []].flat().join(":");
    const text = [place, pointer, message].filter(Boolean).join(": ");
    return { pointer, ...(source && { location }), message: text };
  };
  const parsed = parseSource(source?.text ?? toJson(given));
  if (!parsed.ok) {
    const problems = parsed.findings.map(({ message, location }) => problem(message, "", location));
    throw refusal(problems, VARIANT_REFUSED);
  }
  const { data, map } = parsed;
  const problemOf = ({ path, key, message }: SuiteFault): Problem =>
    problem(message, pointerOf(path), map.locate(key === undefined ? path : [...path, key]));
  if (!isObject(data))
    throw refusal(
      [problem('A variant is a mapping with "name", and "tools" or "instructions".')],
      VARIANT_REFUSED,
    );
  const checked = variantSchema.safeParse(data, { jitless: true, error: () => UNWORDED });
  const faults = [...parsed.faults, ...schemaFaults(variantSchema, data, checked.error?.issues ?? [], map)];
  if (!checked.success || faults.length > 0) throw refusal(faults.map(problemOf), VARIANT_REFUSED);
  return { ...checked.data, file, problemAt: (path, message) => problemOf({ path, message }) };
}

/** Throws what is wrong with their form. */
export function loadVariants(given: readonly (Variant | VariantSource)[]): LoadedVariant[] {
  const variants = given.map(loadVariant);
  const problems = variants.flatMap((variant) => {
    const { name, problemAt } = variant;
    const first = variants.find((each) => each.name === name);
    if (first === variant) return [];
    return problemAt(
      ["name"],
      `${first?.file ?? "Another variant"} is called "${name}" too. Give each its own name.`,
    );
  });
  refuse(problems, VARIANT_REFUSED);
  return variants;
}
