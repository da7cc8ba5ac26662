import * as z from "zod";
import { text } from "../../core/fields.js";
import { isObject, type JsonObject } from "../../core/json.js";
import type { ElementTarget, WidgetAction, WidgetAssertion } from "../../core/widgets.js";
import { LOCATOR_KEYS, needsOneOf, someOf } from "../fields.js";
import type { SuiteFault } from "../findings.js";

const target: z.ZodType<ElementTarget> = z
  .strictObject({
    testId: text.optional().describe("The data-testid attribute."),
    role: z
      .strictObject({ role: text, name: z.string().optional(), exact: z.boolean().optional() })
      .optional()
      .describe("An ARIA role. name is part of the accessible name in any case, or with exact all of it."),
    text: text.optional().describe("Part of the element's text, in any case."),
    css: text.optional(),
    nth: z.int().min(0).optional().describe("Which match to take, from 0."),
    scope: z
      .literal("host")
      .optional()
      .describe("Looks in the host's page, which holds only the widget's iframe."),
  })
  .meta({
    id: "elementTarget",
    description: "Finds an element by the first of testId, role, text and css that is set.",
    ...someOf(LOCATOR_KEYS),
  });

const typedText = z.string().max(5000);

export const widgetAction: z.ZodType<WidgetAction> = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("click"),
    target,
    clickType: z.enum(["left", "double", "right"]).optional(),
  }),
  z.strictObject({
    kind: z.literal("type"),
    target,
    text: typedText.describe("Replaces the field's content."),
  }),
  z.strictObject({
    kind: z.literal("key"),
    key: text.describe("Such as Enter, ArrowDown or Control+a, on the focused element."),
  }),
  z.strictObject({
    kind: z.literal("scroll"),
    direction: z.enum(["up", "down"]),
    amount: z.int().min(1).optional().describe("In hundreds of pixels. By default, 3."),
  }),
  z.strictObject({ kind: z.literal("wait"), ms: z.int().min(1).max(30_000) }),
]);

export const widgetTool = text.describe("The tool whose widget is on screen.");

export const widgetAssertion: z.ZodType<WidgetAssertion> = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("textVisible"),
    toolName: widgetTool,
    text: typedText.min(1).describe("Part of the visible text, ignoring case and runs of whitespace."),
  }),
  z.strictObject({ kind: z.enum(["elementVisible", "elementHidden"]), toolName: widgetTool, target }),
  z.strictObject({ kind: z.literal("inputValue"), toolName: widgetTool, target, equals: typedText }),
  z.strictObject({ kind: z.literal("widgetToolCalled"), toolName: widgetTool, calledToolName: text }),
]);

/** The element that the action or widget assertion at `key` of a step points to must have a locator. */
export function locatorFaults(step: JsonObject, key: string): SuiteFault[] {
  const part = step[key];
  return isObject(part) && part.kind ? needsOneOf(LOCATOR_KEYS, part.target, [key, "target"]) : [];
}
