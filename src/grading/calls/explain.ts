import { listSome } from "../../core/text.js";
import { neverSent, whyInvalid } from "../arguments.js";
import { type Call, type Evidence, isToolError, namesOf } from "../evidence.js";
import { type Explanation, type Finding, fail, lack } from "../finding.js";
import { explainMismatch, truthOf } from "../matcher/match.js";
import { resultTextOf } from "../results.js";
import type { Assignment } from "./assign.js";
import { type CallsCheck, type ListedCall, toolsOf } from "./fields.js";
import type { CallComparison, ComparisonTable } from "./table.js";

export interface CallsAttempt {
  check: CallsCheck;
  calls: readonly Call[];
  table: ComparisonTable;
}

const nameOf = (entry: ListedCall): string => toolsOf(entry).join(" or ");

function listOf({ calls, order }: CallsCheck): string {
  if (calls.length === 0) return "no calls";
  const names = calls.map((entry) => `${nameOf(entry)}${entry.optional ? " (optional)" : ""}`);
  return `${listSome(names)}${order === "any" && names.length > 1 ? ", in any order" : ""}`;
}

function ruleOf({ calls, otherCalls }: CallsCheck): string {
  if (calls.length === 0) return "the case allows no call";
  return otherCalls === "after"
    ? "the listed calls must come first"
    : "the case allows only the listed calls";
}

/** Right arguments come nearer than wrong ones; then the fewest differences; then the latest. */
function nearest(comparisons: readonly CallComparison[]): CallComparison | undefined {
  const order = (a: CallComparison, b: CallComparison): number =>
    a.args.mismatches.length - b.args.mismatches.length ||
    (a.result?.mismatches.length ?? 0) - (b.result?.mismatches.length ?? 0);
  return comparisons.toReversed().sort(order)[0];
}

/** Why a call to the right tool is not what its entry asks for, if the fault is in the call itself. */
function differenceOf({ call, args, endedWrongly, result, saved }: CallComparison): Explanation | undefined {
  const { toolName, outcome } = call;
  const entries = [call];
  if (outcome.kind === "invalid") return whyInvalid(call, outcome.message);
  if (truthOf(args) === false)
    return { ...explainMismatch(args, `The call to ${toolName}`), entries, wrongArguments: true };
  if (endedWrongly) {
    const reason = isToolError(call)
      ? `${toolName} gave an error. If it should, write "error" in the entry.`
      : `${toolName} gave no error.`;
    return { reason, actual: resultTextOf(call), entries, wrongResult: true };
  }
  if (result && truthOf(result) === false)
    return { ...explainMismatch(result, `The result of ${toolName}`), entries, wrongResult: true };
  if (!saved?.missing.length) return undefined;
  const names = listSome(saved.missing.map((name) => `"${name}"`));
  const reason = `The result of ${toolName} has no value to save as ${names}.`;
  return { reason, expected: `a value for ${names}`, actual: resultTextOf(call), entries, wrongResult: true };
}

export function explainExtra({ check, calls, table }: CallsAttempt, { extra, entryOf }: Assignment): Finding {
  const entries = extra.flatMap((at) => calls[at] ?? []);
  const [at = 0] = extra;
  const toolName = entries[0]?.toolName;
  const own = [...check.calls.keys()].flatMap((entry) => {
    const comparison = table(entry, at);
    const isTaken = [...entryOf].some(([call, taken]) => taken === entry && call < at);
    return comparison ? [{ comparison, isTaken, item: entry }] : [];
  });
  const closest = nearest(own.filter(({ isTaken }) => !isTaken).map(({ comparison }) => comparison));
  const difference = closest && differenceOf(closest);
  const item = own.find(({ comparison }) => comparison === closest)?.item;
  if (difference) return fail({ ...difference, entries, item });
  const fault = closest ? "out of order" : own.length > 0 ? "more often than it is listed" : undefined;
  const rule = ruleOf(check);
  const reason = fault ? `${toolName} was called ${fault}.` : `${toolName} was called, and ${rule}.`;
  return fail({ reason, expected: listOf(check), actual: namesOf(calls), entries });
}

export function explainUnmet(attempt: CallsAttempt, assignment: Assignment, evidence: Evidence): Finding {
  const finding = whyUnmet(attempt, assignment, evidence);
  return finding.outcome === "pass" ? finding : { ...finding, item: assignment.unmet };
}

function whyUnmet(
  { check, calls, table }: CallsAttempt,
  { unmet = 0, entryOf }: Assignment,
  evidence: Evidence,
): Finding {
  const entry = check.calls[unmet];
  const name = entry ? nameOf(entry) : "";
  const all = [...calls.keys()].flatMap((at) => table(unmet, at) ?? []);
  const free = [...calls.keys()].flatMap((at) => (entryOf.has(at) ? [] : (table(unmet, at) ?? [])));
  const closest = nearest(free);
  if (all.length === 0) return neverSent(name, evidence);
  const sides = { expected: listOf(check), actual: namesOf(calls) };
  if (!closest)
    return lack({
      reason: `${name} was called too few times.`,
      ...sides,
      entries: all.map(({ call }) => call),
    });
  const difference = differenceOf(closest);
  if (difference) return lack(difference);
  const { call } = closest;
  if (call.outcome.kind === "blocked") return neverSent(call.toolName, { ...evidence, entries: [call] });
  const before = check.calls[unmet - 1];
  const reason = `${call.toolName} was called${before ? `, but not after ${nameOf(before)}` : " out of order"}.`;
  return lack({ reason, ...sides, entries: [call] });
}
