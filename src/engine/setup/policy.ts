import { refuse } from "../../core/refusal.js";
import type { PolicySnapshot } from "../../core/result.js";
import { didYouMean } from "../../core/text.js";
import {
  type BlockReason,
  classify,
  hintsOf,
  isReadOnly,
  type ToolDefinition,
  type ToolPolicy,
} from "../../core/tools.js";

/** Why the policy forbids a tool, if it does. `allow`, the policy's or a case's, lists exceptions; it is no whitelist. */
export function blockReason(
  policy: ToolPolicy,
  tool: ToolDefinition,
  allow: readonly string[] = [],
): BlockReason | undefined {
  if (policy.deny?.includes(tool.name)) return "denyList";
  if (policy.mode === "unrestricted" || policy.allow?.includes(tool.name) || allow.includes(tool.name))
    return undefined;
  if (hintsOf(tool)?.destructiveHint === true) return "destructiveDefaultDeny";
  return policy.mode === "readOnly" && !isReadOnly(tool) ? "readOnlyModeUnclassified" : undefined;
}

export function snapshotPolicy(policy: ToolPolicy, tools: readonly ToolDefinition[]): PolicySnapshot {
  const denied = tools.flatMap((tool) => {
    const reason = blockReason(policy, tool);
    return reason ? [[tool.name, { reason, classification: classify(tool) }] as const] : [];
  });
  const known = [...new Set(tools.map(({ name }) => name))];
  return { mode: policy.mode, denied: Object.fromEntries(denied), known, unknownTool: "deny" };
}

/** A misspelt `deny` would leave the real tool within reach, so it is refused. Returns warnings for `allow`. */
export function checkPolicy(policy: ToolPolicy, names: readonly string[]): string[] {
  const unmatched = (list: "allow" | "deny"): { toolName: string; message: string }[] =>
    (policy[list] ?? [])
      .filter((toolName) => !names.includes(toolName))
      .map((toolName) => ({
        toolName,
        message: `toolPolicy.${list} names "${toolName}", which no server has.${didYouMean(toolName, names)}`,
      }));
  const message = "The tool policy denies a tool that does not exist. Correct or remove the name.";
  refuse(unmatched("deny"), { code: "TOOL_POLICY_INVALID", category: "policy", message });
  return unmatched("allow").map(({ message }) => message);
}
