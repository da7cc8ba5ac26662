import * as z from "zod";
import type { ScorerRole } from "../core/scores.js";
import type { Behaviour } from "./define.js";
import { answerAssertions } from "./definitions/answer.js";
import { mustAskAssertion } from "./definitions/asking.js";
import { callAssertions } from "./definitions/call.js";
import { discoveryAssertions } from "./definitions/discovery.js";
import { renderAssertions } from "./definitions/render.js";
import { responseAssertions } from "./definitions/response.js";
import { selectionAssertions } from "./definitions/selection.js";

/** Every type of assertion, in the order of the stages. */
export const assertionDefinitions = [
  ...discoveryAssertions,
  ...selectionAssertions,
  mustAskAssertion,
  ...callAssertions,
  ...responseAssertions,
  ...answerAssertions,
  ...renderAssertions,
] as const;

type Variant = (typeof assertionDefinitions)[number]["schema"];

export const assertionSchema = z.discriminatedUnion(
  "type",
  assertionDefinitions.map(({ schema }) => schema) as [Variant, ...Variant[]],
);

export type Assertion = z.output<Variant>;

/** `required` is another word for `gating`, which is the default. */
export function roleOf({ role }: Pick<Assertion, "role">): ScorerRole {
  return role === "advisory" ? "advisory" : "gating";
}

const byType = Object.fromEntries(assertionDefinitions.map((definition) => [definition.type, definition]));

export function definitionOf({ type }: Assertion): Behaviour<Assertion> {
  return byType[type] as Behaviour<Assertion>;
}
