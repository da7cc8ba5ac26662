import { schemaViolation } from "../../core/bounded.js";
import type { Redactor } from "../../core/redact.js";
import { isReadOnly, type ToolDefinition } from "../../core/tools.js";
import { isDeprecated } from "../../grading/deprecation.js";
import { starterPrompt } from "./prompt.js";
import { inline, listItem, literal } from "./yaml-text.js";

export interface StarterCase {
  id: string;
  kind: "prompt" | "smoke" | "negative" | "table";
  toolName?: string;
  disabled: boolean;
  /** The call that it expects is graded and never sent. */
  unsent: boolean;
  /** Its prompt gives no value for a required argument. */
  lacksValues: boolean;
  /** As an item of `cases`. */
  lines: string[];
}

const USUAL = { disabled: false, unsent: false, lacksValues: false };

/** Any name as the characters of an id or a file name. */
export function slug(name: string, fallback: string): string {
  return (
    name
      .replace(/[^\w-]+/g, "_")
      .slice(0, 60)
      .replace(/^[_-]+|[_-]+$/g, "") || fallback
  );
}

/** Only with `run` is a tool's call sent, and then it must succeed. A sound server would refuse a made-up id or path. */
export type Readiness = "run" | "needsValues" | "mayWrite";

export function readinessOf(tool: ToolDefinition, redactor: Redactor): Readiness {
  if (!isReadOnly(tool)) return "mayWrite";
  return starterPrompt(tool, redactor).needsRealValue ? "needsValues" : "run";
}

/** How far a case goes: its `execute`. */
export type CaseReach = boolean | "readOnly";

/** A block list, so that what `mutate` suggests can be pasted under it. */
function assertionLines(assertions: readonly unknown[]): string[] {
  return assertions.length === 0
    ? []
    : ["  assertions:", ...assertions.map((each) => `    - ${inline(each)}`)];
}

/** The cases for one tool. `stem` makes their ids. */
export function casesFor(
  tool: ToolDefinition,
  stem: string,
  execute: CaseReach,
  redactor: Redactor,
): StarterCase[] {
  const { name: toolName } = tool;
  const id = `ask_${stem}`;
  const disabled = isDeprecated(tool);
  const unsent = execute !== true;
  const { text, expected, unknown } = starterPrompt(tool, redactor, unsent);
  const lacksValues = unknown.length > 0;
  const { value: needsArguments, problem: unusableSchema } = schemaViolation(tool.inputSchema, {});
  const checksArguments = lacksValues && !unusableSchema;
  const assertions = [
    ...(checksArguments ? [literal({ type: "argumentsMatchToolSchema", toolName })] : []),
    ...(unsent ? [] : [{ type: "noToolErrors" }]),
  ];
  const lines = [
    ...(disabled ? ["# This tool is described as deprecated. To test it, remove `disabled`."] : []),
    ...listItem({
      id,
      title: `chooses ${toolName}`,
      ...(disabled && { disabled }),
      prompt: literal(text),
      ...(unsent && { execute }),
      calls: literal([{ tool: toolName, ...(Object.keys(expected).length > 0 && { with: expected }) }]),
    }),
    ...assertionLines(assertions),
  ];
  const asked: StarterCase = { id, kind: "prompt", toolName, disabled, unsent, lacksValues, lines };
  const canBeCalled = !unsent && !disabled && !needsArguments && !unusableSchema;
  return canBeCalled ? [smokeCase(`smoke_${stem}`, toolName), asked] : [asked];
}

function smokeCase(id: string, toolName: string): StarterCase {
  const lines = [
    ...listItem({ id, title: `${toolName} answers`, steps: literal([{ toolName }]) }),
    ...assertionLines([{ type: "noToolErrors" }]),
  ];
  return { id, kind: "smoke", toolName, ...USUAL, lines };
}

export function negativeCase(): StarterCase {
  const id = "small_talk";
  const title = "leaves the tools alone for small talk";
  const lines = listItem({ id, title, prompt: "Good morning! How are you today?", calls: [] });
  return { id, kind: "negative", ...USUAL, lines };
}

/** One table, not phrasings in each tool's case: it gives an accuracy and a confusion matrix at one model call a row. */
export function tableCase(table: string): StarterCase {
  const id = "model_written";
  const lines = [
    "# A model wrote these requests. Read them, and delete or reword any that your users would not make.",
    ...listItem({
      id,
      title: "chooses the right tool for a model-written request",
      tags: ["model-written"],
      each: table,
      prompt: "{{request}}",
      execute: false,
      calls: [{ tool: "{{tool}}" }],
    }),
  ];
  return { id, kind: "table", ...USUAL, unsent: true, lines };
}
