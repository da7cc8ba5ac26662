import type { ServerConnection } from "../../core/server.js";
import { hintsOf, type ToolDefinition, type ToolPolicy } from "../../core/tools.js";
import type { CasePlan, Plan } from "../../engine/index.js";
import { blockReason, rowPlansOf } from "../../engine/index.js";
import { directCallsOf } from "../../suite/case-steps.js";
import { isNeverSent } from "../../suite/keys/conversation.js";

interface GuardedServers {
  catalog: readonly ToolDefinition[];
  connections: readonly Pick<ServerConnection, "name" | "worksOnCopy">[];
}

export interface Guarded {
  /** Without the cases in `held`. */
  plan: Plan;
  /** Tools that only the guard blocks, not the suite's own `deny` or `readOnly`. */
  withheld: ReadonlySet<string>;
  /** Cases that cannot pass without a withheld tool. */
  held: CasePlan[];
}

/** The calls that a case is sure to send when all its rows pass, each as the tools that would do. */
export function neededCalls(
  plan: CasePlan,
  writes = (_name: string): boolean => true,
): (readonly string[])[] {
  const calls = rowPlansOf(plan).flatMap(({ testCase, scorers }) => [
    ...directCallsOf(testCase).flatMap(({ approval, toolName }) => (approval === "deny" ? [] : [[toolName]])),
    ...scorers.expectedCalls.filter(
      (tools) => !tools.some((name) => isNeverSent(testCase, name, !writes(name))),
    ),
  ]);
  return [...new Map(calls.map((tools) => [String(tools), tools])).values()];
}

/** Those of these tools that the guard keeps from this case. */
export function lacking(
  { rules }: CasePlan,
  names: readonly string[],
  withheld: ReadonlySet<string>,
): string[] {
  return names.filter((name) => withheld.has(name) && !rules.allow.includes(name));
}

/** The tools of each call that the case needs and that the guard leaves no way to make. */
export function heldFor(plan: CasePlan, withheld: ReadonlySet<string>): string[] {
  return neededCalls(plan)
    .filter((tools) => lacking(plan, tools, withheld).length === tools.length)
    .flat();
}

/**
 * The suite's policy with the `needed` tools allowed. A model stops at the first that is blocked, so what it would
 * call next is unknown: every withheld tool is allowed too, unless it is marked destructive.
 */
export function policyThatAllows(
  needed: readonly string[],
  declared: ToolPolicy | undefined,
  withheld: ReadonlySet<string>,
  catalog: readonly ToolDefinition[],
): ToolPolicy {
  const unmarked = catalog.filter(
    (tool) => withheld.has(tool.name) && hintsOf(tool)?.destructiveHint !== true,
  );
  const allow = [...new Set([...(declared?.allow ?? []), ...needed, ...unmarked.map(({ name }) => name)])];
  return { mode: "default", ...declared, allow };
}

/** MCP deems a tool destructive unless it says otherwise, so a tool without hints is blocked too. */
function guardPolicy(declared: ToolPolicy | undefined, { catalog, connections }: GuardedServers): ToolPolicy {
  if (declared?.mode === "readOnly") return declared;
  const copies = new Set(connections.flatMap(({ name, worksOnCopy }) => (worksOnCopy ? name : [])));
  // A fixture's copy has nothing to lose.
  const isHarmless = (tool: ToolDefinition): boolean =>
    hintsOf(tool)?.destructiveHint === false ||
    (copies.has(tool.server) && !(declared && blockReason(declared, tool)));
  // A policy goes by name, and two servers may share one.
  const others = new Set(catalog.filter((tool) => !isHarmless(tool)).map(({ name }) => name));
  const harmless = catalog.map(({ name }) => name).filter((name) => !others.has(name));
  return { mode: "readOnly", allow: [...(declared?.allow ?? []), ...harmless], deny: declared?.deny };
}

function forReruns(each: CasePlan): CasePlan {
  return {
    ...each,
    // The import has been held against the real tools; one that goes missing later is no fault of it.
    testCase: { ...each.testCase, import: undefined },
    // An advisory judge cannot fail a case, so it would cost money and catch nothing.
    judge: each.judge?.settings.role === "gating" ? each.judge : undefined,
  };
}

/** The plan as mutation runs it: a model that is being misled reaches no tool that may destroy something. */
export function guard(plan: Plan, servers: GuardedServers): Guarded {
  const { catalog } = servers;
  const { toolPolicy: declared, validity } = plan.suite.defaults;
  const toolPolicy = guardPolicy(declared, servers);
  const withheld = new Set(
    catalog
      .filter((tool) => blockReason(toolPolicy, tool) && !(declared && blockReason(declared, tool)))
      .map(({ name }) => name),
  );
  const isHeld = (each: CasePlan): boolean => heldFor(each, withheld).length > 0;
  // A minimum that is meant for the whole suite cannot be met by the few cases of a rerun.
  const defaults = {
    ...plan.suite.defaults,
    toolPolicy,
    validity: { ...validity, minEligibleTrials: undefined },
  };
  const cases = plan.cases.filter((each) => !isHeld(each)).map(forReruns);
  return {
    plan: { ...plan, suite: { ...plan.suite, defaults }, cases },
    withheld,
    held: plan.cases.filter(isHeld),
  };
}
