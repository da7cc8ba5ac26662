import type { ToolWording, Variant } from "../../core/variant.js";
import type { ToolText } from "./lab.js";
import type { WordingChange } from "./report.js";

/** About the three sentences that a proposer is asked for at most. */
const LONGEST_REPLACED = 250;

/**
 * A longer text holds limits and warnings that no row tests, so that nothing would show their loss. The new wording
 * goes before it, in place of replacing it.
 */
export function keepingDetail(change: WordingChange, tools: readonly ToolText[]): WordingChange {
  const tool = tools.find(({ name }) => name === change.toolName);
  const holder =
    change.argument === undefined ? tool : tool?.arguments.find(({ name }) => name === change.argument);
  const own = holder?.description ?? "";
  if (own.length <= LONGEST_REPLACED) return change;
  return { ...change, after: own.includes(change.after) ? own : `${change.after}\n${own}` };
}

export function variantOfChanges(changes: readonly WordingChange[]): Variant {
  const tools = new Map<string, ToolWording>();
  for (const { toolName, argument, after: description } of changes) {
    const own = tools.get(toolName);
    const change =
      argument === undefined
        ? { description }
        : { arguments: { ...own?.arguments, [argument]: { description } } };
    tools.set(toolName, { ...own, ...change });
  }
  return { name: "improved", tools: Object.fromEntries(tools) };
}

/** The tool as it reads after these changes. */
export function changedTool(tool: ToolText, changes: readonly WordingChange[]): ToolText {
  const textOf = (argument?: string): string | undefined =>
    changes.findLast((each) => each.toolName === tool.name && each.argument === argument)?.after;
  return {
    ...tool,
    description: textOf() ?? tool.description,
    arguments: tool.arguments.map((each) => ({
      ...each,
      description: textOf(each.name) ?? each.description,
    })),
  };
}

/** One change for each text that differs in the end, in the server's order. Of two for one text, the later counts. */
export function netChanges(tools: readonly ToolText[], changes: readonly WordingChange[]): WordingChange[] {
  return tools.flatMap((tool) => {
    const now = changedTool(tool, changes);
    return [
      { toolName: tool.name, before: tool.description, after: now.description },
      ...tool.arguments.map(({ name, description }, at) => ({
        toolName: tool.name,
        argument: name,
        before: description,
        after: now.arguments[at]?.description ?? description,
      })),
    ].filter(({ before, after }) => before !== after);
  });
}
