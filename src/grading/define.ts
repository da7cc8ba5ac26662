import * as z from "zod";
import { text } from "../core/fields.js";
import { isObject, type JsonObject } from "../core/json.js";
import type { StageName } from "../core/scores.js";
import type { RequestedCall } from "../core/transcript.js";
import type { Call, Evidence, View } from "./evidence.js";
import type { Finding } from "./finding.js";

export const atLeastOne = z.int().min(1);
export const caseSensitive = z.boolean().optional();
export const scope = { toolName: text.optional() };

/** Kept as it is: `z.record` would drop a `__proto__` key, and with it part of what is expected. */
export const jsonObject = z
  .unknown()
  .check(({ value, issues }) => {
    if (!isObject(value)) issues.push({ code: "invalid_type", expected: "object", input: value });
  })
  .meta({
    type: "object",
    propertyNames: { type: "string" },
    additionalProperties: {},
  }) as z.ZodType<JsonObject>;

const common = {
  role: z.enum(["gating", "required", "advisory"]).optional(),
  severity: z.literal("warn").optional(),
  evaluator: z.strictObject({ id: text.max(64), version: atLeastOne }).optional(),
};

export type CommonFields = Fields<typeof common>;

/** A broken rule that a field's type cannot express. */
export interface BrokenRule {
  path: (string | number)[];
  message: string;
}

/** The assertion again, with values that it saved itself in place of their `{{name}}`. */
export type Refill<A> = (values: JsonObject) => A;

/** What the rest of the product knows about a type of assertion, whose fields are `A`. */
export interface Behaviour<A> {
  stage: Exclude<StageName, "connection">;
  /** When it passes, in one line of Markdown. */
  doc: string;
  /** It guesses, so it may only be advisory. */
  heuristic?: true;
  /** It reads how long calls took. */
  timed?: true;
  /** It reads the model's answer. */
  readsAnswer?: true;
  /** It needs a browser. */
  widget?: true;
  /** It requires a result or the answer to say something, so an error may be what it expects. */
  readsContent?(assertion: A): boolean;
  /** The tools it names. Without this: its `toolName`, if it has one. */
  names?(assertion: A): readonly string[];
  /** It fails unless the tool it names is called. */
  needsCall?(assertion: A): boolean;
  /** Whether a call to that tool has the arguments that it asks for. `undefined` if it asks for none. */
  accepts?(assertion: A, call: RequestedCall): boolean | undefined;
  /** That call meets it even if it is not sent. */
  metByAttempt?: true;
  /** Only a call to this tool can fail it. Without this: its `toolName`, unless it needs a call. */
  watches?(assertion: A): string | undefined;
  /** As a step, it sees only the turn of the prompt before it. */
  perTurn?: true;
  /** It needs a call to one tool of each list. Without this: to each tool it names, if it needs a call. */
  requires?(assertion: A): (readonly string[])[];
  /** In place of `accepts`, for one that lists several calls: the answer for each that is to the call's tool. */
  lists?(assertion: A, call: Call, evidence: Evidence, refill?: Refill<A>): (boolean | undefined)[];
  /** The values that it names for later steps. */
  saves?(assertion: A, evidence: Evidence, refill?: Refill<A>): JsonObject;
  /** Once it passes, it does so however the conversation goes on. */
  staysMet?(assertion: A): boolean;
  /** False if a call can fail it and yet be one that the case allows, as when its arguments are malformed. */
  prohibits?(assertion: A): boolean;
  /** The assertions that it combines. */
  parts?(assertion: A): readonly unknown[];
  /** What its parts ask for, it forbids. */
  negates?: true;
  /** Those of its traits that depend on its parts. */
  traits?(assertion: A): Partial<Behaviour<unknown>>;
  /** The matchers among its fields. */
  matchers?(assertion: A): unknown[];
  grade(assertion: A, evidence: Evidence, refill?: Refill<A>): Finding;
}

export function viewFor<A>({ stage, needsCall, perTurn }: Behaviour<A>, assertion: A): View {
  if (perTurn) return "turn";
  if (stage === "selection" || stage === "call") return "choices";
  return needsCall?.(assertion) ? "outcomes" : "results";
}

/** The tools that an assertion names. */
export function toolsNamedIn<A extends object>({ names }: Behaviour<A>, assertion: A): readonly string[] {
  if (names) return names(assertion);
  return "toolName" in assertion && typeof assertion.toolName === "string" ? [assertion.toolName] : [];
}

/** The calls without which it cannot pass, each as the tools that would do. */
export function needsOf<A extends object>(behaviour: Behaviour<A>, assertion: A): (readonly string[])[] {
  if (!behaviour.needsCall?.(assertion)) return [];
  return behaviour.requires?.(assertion) ?? toolsNamedIn(behaviour, assertion).map((name) => [name]);
}

export const always = (): boolean => true;
export const never = (): boolean => false;

type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape, z.core.$strict>>;

interface Source<Type extends string, Shape extends z.ZodRawShape> extends Behaviour<Fields<Shape>> {
  type: Type;
  fields: Shape;
  rules?(assertion: Fields<Shape>): BrokenRule[];
}

export interface Definition<Type extends string, Shape extends z.ZodRawShape> extends Source<Type, Shape> {
  schema: z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape & typeof common, z.core.$strict>;
}

export function defineAssertion<const Type extends string, Shape extends z.ZodRawShape>(
  source: Source<Type, Shape>,
): Definition<Type, Shape> {
  const { type, fields, doc, heuristic, rules } = source;
  const schema = z
    .strictObject({ type: z.literal(type), ...fields, ...common })
    .superRefine((value, context) => {
      const { role, severity } = value as CommonFields;
      const broken = rules?.(value as Fields<Shape>) ?? [];
      if (role !== "advisory" && heuristic) {
        const message = `${type} is a heuristic, so it cannot decide a verdict. Add "role: advisory".`;
        broken.push({ path: ["role"], message });
      } else if (role !== "advisory" && severity) {
        const message =
          'Only an advisory assertion has a severity. Add "role: advisory", or remove "severity".';
        broken.push({ path: ["severity"], message });
      }
      for (const rule of broken) context.addIssue({ code: "custom", ...rule });
    })
    .describe(doc);
  return { ...source, schema: schema as unknown as Definition<Type, Shape>["schema"] };
}
