import { toolOf } from "../../grading/evidence.js";
import type { RecordHead } from "../../record/files/reader.js";
import { type Attempt, type CaseScript, keyText, type PlannedCase } from "../../record/record.js";
import { withheld } from "../iteration/case-guard.js";
import { type CasePlan, columnIdOf } from "../plan/case-plan.js";
import { fixtureOf } from "../plan/isolation.js";
import type { Plan } from "../plan/plan.js";
import { countIterations } from "../plan/row-plan.js";
import { planAfter } from "../plan/with-values.js";

/** A case as it is now, beside what the stored run knew of it. */
export interface Pairing {
  plan: CasePlan;
  script: CaseScript;
  before: PlannedCase & { script: CaseScript };
}

export const recordedCaseKey = (caseId: string, variant: string): string =>
  keyText({ caseId, variant, number: 0 });

/** The cases whose stored transcripts are what they would give now, by `recordedCaseKey`. */
export function pairWithRecorded(
  { cases }: Plan,
  now: readonly PlannedCase[],
  stored: readonly PlannedCase[],
): Map<string, Pairing> {
  const known = new Map(stored.map((each) => [recordedCaseKey(each.facts.caseId, each.variant), each]));
  return new Map(
    cases.flatMap((plan, at): [string, Pairing][] => {
      const id = recordedCaseKey(plan.testCase.id, columnIdOf(plan));
      const [script, before] = [now[at]?.script, known.get(id)];
      if (!script || before?.script?.hash !== script.hash) return [];
      // With `auto`, it is for the test to say whether there are enough.
      if (!plan.auto && before.facts.configuredIterations < countIterations({ cases: [plan] })) return [];
      return [[id, { plan, script, before: { ...before, script: before.script } }]];
    }),
  );
}

/** A case's checks decide whether its writes and its `ifAsked` are sent, so an edit to them can change what an iteration would do. */
export function wouldDiffer(
  { suite }: Plan,
  plan: CasePlan,
  attempt: Attempt,
  head: Pick<RecordHead, "tools">,
): boolean {
  const tools = attempt.tools ?? head.tools;
  const { toolPolicy: policy } = suite.defaults;
  const { entries } = attempt;
  const { ifAsked, mustAsk } = plan.testCase;
  return entries.some((call, at) => {
    const { rules } = planAfter(plan, plan.fill ? entries.slice(0, at) : entries);
    if (call.kind === "reply" && ifAsked !== undefined) {
      const next = entries[at + 1];
      const wasAnswered = next?.kind === "prompt" && next.followUp === true;
      return wasAnswered !== rules.awaitsAnswer?.(entries.slice(0, at + 1), tools);
    }
    if (call.kind !== "call" || call.origin !== "model") return false;
    if (call.outcome.kind === "invalid" || call.outcome.kind === "unsent") return false;
    const was = call.outcome.kind === "blocked" ? call.outcome.reason : undefined;
    const tool = toolOf(call, tools);
    // The policy is the same as before, so what it blocked it still does.
    if (!tool || (policy && was && was !== "forbiddenByCase")) return false;
    // The record does not say which servers had the fixture's copy, but a call to one of those was not blocked.
    const connections = [{ name: tool.server, worksOnCopy: !was && fixtureOf(suite.defaults) !== undefined }];
    const listed = { policy, offered: tools.tools, catalog: tools.catalog, connections };
    const { outcome } =
      withheld({ call, tool, earlier: entries.slice(0, at), rules, mustAsk }, listed, !call.mocked) ?? {};
    const now = outcome?.kind === "blocked" ? outcome.reason : undefined;
    // A forbidden write fails its case whether or not it was sent.
    return now !== was && now !== "forbiddenByCase";
  });
}
