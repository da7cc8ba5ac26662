import * as z from "zod";
import type { ScorerRole } from "../core/scores.js";
import type { Behaviour, CommonFields } from "./define.js";
import { answerAssertions } from "./definitions/answer.js";
import { mustAskAssertion } from "./definitions/asking.js";
import { callAssertions } from "./definitions/call.js";
import { combinations } from "./definitions/combined.js";
import { type CustomAssertion, customAssertion } from "./definitions/custom.js";
import { discoveryAssertions } from "./definitions/discovery.js";
import { renderAssertions } from "./definitions/render.js";
import { responseAssertions } from "./definitions/response.js";
import { selectionAssertions } from "./definitions/selection.js";

const simpleDefinitions = [
  ...discoveryAssertions,
  ...selectionAssertions,
  mustAskAssertion,
  ...callAssertions,
  ...responseAssertions,
  ...answerAssertions,
  ...renderAssertions,
  customAssertion,
] as const;

type SimpleAssertion = z.output<(typeof simpleDefinitions)[number]["schema"]>;

export type Assertion =
  | SimpleAssertion
  | (CommonFields & ({ type: "anyOf"; assertions: Assertion[] } | { type: "not"; assertion: Assertion }));

/** Every type of assertion: in the order of the stages, then those that combine others. */
export const assertionDefinitions = [
  ...simpleDefinitions,
  ...combinations<Assertion>(
    z.lazy((): z.ZodType<Assertion> => assertionSchema),
    definitionOf,
  ),
] as const;

type Variant = (typeof assertionDefinitions)[number]["schema"];

export const assertionSchema = z.discriminatedUnion(
  "type",
  assertionDefinitions.map(({ schema }) => schema) as [Variant, ...Variant[]],
);

/** `required` is another word for `gating`, which is the default. */
export function roleOf({ role }: Pick<Assertion, "role">): ScorerRole {
  return role === "advisory" ? "advisory" : "gating";
}

const byType = Object.fromEntries(assertionDefinitions.map((definition) => [definition.type, definition]));

export function definitionOf(assertion: Assertion): Behaviour<Assertion> {
  const definition = byType[assertion.type] as Behaviour<Assertion>;
  return definition.traits ? { ...definition, ...definition.traits(assertion) } : definition;
}

export function partsOf(assertion: Assertion): readonly Assertion[] | undefined {
  return (byType[assertion.type] as Behaviour<Assertion>).parts?.(assertion) as Assertion[] | undefined;
}

/** The assertion itself or, of a combination, the simple ones inside it at any depth. */
export function simpleAssertionsIn(assertion: Assertion): Assertion[] {
  return partsOf(assertion)?.flatMap(simpleAssertionsIn) ?? [assertion];
}

/** Those that run the user's code. */
export function customAssertionsIn(assertion: Assertion): CustomAssertion[] {
  return simpleAssertionsIn(assertion).filter((each) => each.type === "custom");
}
