import type * as z from "zod";
import type { IterationCount } from "../core/iteration-count.js";
import { didYouMean } from "../core/text.js";
import type { OptionKind } from "./row.js";

export type Zod = typeof z;

export const MAX_IN_FLIGHT = 1000;

export function kindOf<Value>(
  flag: OptionKind<Value>["flag"],
  schema: (z: Zod) => z.ZodType<Value>,
): OptionKind<Value> {
  return { flag, schema };
}

/** For a value whose type is written by hand, since it has functions or doc comments. */
export function typedAs<Value>(schema: (z: Zod) => z.ZodType): OptionKind<Value> {
  return kindOf("text", schema as (z: Zod) => z.ZodType<Value>);
}

export const filledText = (z: Zod): z.ZodString => z.string().min(1, "must not be empty");
export const anyFunction = (z: Zod): z.ZodType =>
  z.custom((value) => typeof value === "function", "expected a function");

/** An object with only these keys, all optional. A misspelt limit must not be ignored. */
export function closedObject(z: Zod, shape: Record<string, z.ZodType>): z.ZodType {
  const keys = Object.keys(shape);
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `"${key}" is not known.${didYouMean(key, keys)}`).join(" ")
      : undefined;
  return z.strictObject(shape, { error }).partial();
}

export const SWITCH: OptionKind<boolean> = kindOf("switch", (z) => z.boolean());
export const TEXT: OptionKind<string> = kindOf("text", filledText);
export const TEXTS: OptionKind<string[]> = kindOf("list", (z) => z.array(filledText(z)));
export const DOLLARS: OptionKind<number> = kindOf("dollars", (z) => z.number().positive());

export function countUpTo(max: number): OptionKind<number> {
  const message = `must be a whole number from 1 to ${max}`;
  return { ...kindOf("count", (z) => z.int(message).min(1).max(max)), max };
}

export function countOrAuto(max: number): OptionKind<IterationCount> {
  const message = `must be "auto" or a whole number from 1 to ${max}`;
  const count = (z: Zod): z.ZodInt => z.int(message).min(1, message).max(max, message);
  return { ...kindOf("countOrAuto", (z) => z.union([count(z), z.literal("auto")], message)), max };
}

export function choiceOf<const Choice extends string>(choices: readonly Choice[]): OptionKind<Choice> {
  return kindOf<Choice>({ choices }, (z) => z.enum(choices));
}
