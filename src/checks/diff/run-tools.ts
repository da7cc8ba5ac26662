import { differingTools, type RunTool, type ToolChange } from "../../core/run-tools.js";
import { own } from "../snapshot/json-members.js";
import { joinPath } from "./change.js";
import { fieldChanges, type Judge, TOOL_JUDGES } from "./fields.js";

function descriptionOf(tool: RunTool | undefined): string {
  const description = tool?.definition?.description;
  return typeof description === "string" ? description : "";
}

function findingsOf(before: RunTool | undefined, after: RunTool | undefined): ToolChange["findings"] {
  if (!before || !after) return [];
  if (!before.definition || !after.definition) return null;
  return fieldChanges(
    before.definition,
    after.definition,
    (field) => own(TOOL_JUDGES, field) as Judge | undefined,
  )
    .filter(({ field }) => field !== "description")
    .flatMap(({ field, findings }) =>
      findings.map(({ path, reason, classification }) => ({
        field: joinPath(field, path),
        reason,
        breaking: classification === "breaking",
      })),
    );
}

/** What became of the tools from one run to another. Null when a run does not know its tools. */
export function toolChangesBetween(
  base: readonly RunTool[] | null,
  run: readonly RunTool[] | null,
): ToolChange[] | null {
  if (!base || !run) return null;
  return differingTools(base, run).map(({ tool, change, before, after }) => {
    const findings = findingsOf(before, after);
    const description = { before: descriptionOf(before), after: descriptionOf(after) };
    return {
      tool,
      change,
      ...(findings && description.before !== description.after && { description }),
      findings,
    };
  });
}
