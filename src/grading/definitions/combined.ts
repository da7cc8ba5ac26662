import * as z from "zod";
import { STAGES } from "../../core/scores.js";
import {
  type Behaviour,
  type BrokenRule,
  type Definition,
  defineAssertion,
  needsOf,
  type Refill,
  toolsNamedIn,
  viewFor,
} from "../define.js";
import { argumentsOf, type Call, type Evidence, namesOf, wasAccepted, withLeftOut } from "../evidence.js";
import { type Explanation, type Finding, fail, PASS, STAYS_MET } from "../finding.js";
import { outcomeTextOf } from "../results.js";
import { askedLine } from "../wording.js";

interface Part {
  type: string;
  role?: string;
}

type Combinations<A> = readonly [
  Definition<"anyOf", { assertions: z.ZodArray<z.ZodType<A>> }>,
  Definition<"not", { assertion: z.ZodType<A> }>,
];

function roleRules(whole: object, parts: [Part, BrokenRule["path"]][]): BrokenRule[] {
  if ("role" in whole && whole.role === "advisory") return [];
  const message = 'A part cannot be advisory on its own. Give the outer assertion "role: advisory" too.';
  return parts.flatMap(([{ role }, path]) =>
    role === "advisory" ? [{ path: [...path, "role"], message }] : [],
  );
}

/** `anyOf` and `not`, for assertions of the type `A`, which includes them. */
export function combinations<A extends Part>(
  part: z.ZodType<A>,
  behaviourOf: (assertion: A) => Behaviour<A>,
): Combinations<A> {
  const gradePart = (assertion: A, whole: Evidence, refill?: Refill<A>): Finding => {
    const behaviour = behaviourOf(assertion);
    const evidence = whole.seenAs(viewFor(behaviour, assertion));
    const finding = behaviour.grade(assertion, evidence, refill);
    if (finding.outcome !== "pass") return behaviour.parts ? finding : withLeftOut(finding, evidence);
    return behaviour.stage === "discovery" || behaviour.staysMet?.(assertion) ? STAYS_MET : finding;
  };

  /** What made an assertion pass: the answer, the one call that is enough, or the calls to its tools. */
  const groundsOf = (assertion: A, whole: Evidence): Pick<Explanation, "actual" | "entries"> => {
    const behaviour = behaviourOf(assertion);
    const evidence = whole.seenAs(viewFor(behaviour, assertion));
    const reply =
      behaviour.stage === "userValue" && evidence.entries.findLast((entry) => entry.kind === "reply");
    if (reply) return { actual: reply.text, entries: [reply] };
    const names = toolsNamedIn(behaviour, assertion);
    const named = evidence.calls.filter(({ toolName }) => names.length === 0 || names.includes(toolName));
    const isEnough = (call: Call): boolean => {
      const alone: Evidence = {
        ...evidence,
        entries: [call],
        calls: [call],
        sent: [call],
        withAllResults: () => alone,
      };
      return behaviour.grade(assertion, alone).outcome === "pass";
    };
    const call = behaviour.staysMet?.(assertion) ? named.filter(wasAccepted).find(isEnough) : undefined;
    if (!call) return { actual: namesOf(evidence.calls), entries: named };
    const actual = behaviour.stage === "response" ? outcomeTextOf(call) : argumentsOf(call);
    return { actual, entries: [call, ...named.filter((other) => other.at > call.at)] };
  };

  /** A combination is of the last stage that it reads, and needs whatever a part needs. */
  const traitsOf = (parts: readonly A[]): Partial<Behaviour<unknown>> => {
    const all = parts.map(behaviourOf);
    const stage = STAGES.findLast((name) => all.some((each) => each.stage === name));
    return {
      stage: stage as Behaviour<A>["stage"],
      widget: all.find((each) => each.widget)?.widget,
      names: () => parts.flatMap((each) => toolsNamedIn(behaviourOf(each), each)),
    };
  };

  const anyOf = defineAssertion({
    type: "anyOf",
    stage: "userValue",
    doc: "At least one of `assertions` passes.",
    fields: { assertions: z.array(part).min(1).max(50) },
    rules: (whole) =>
      roleRules(
        whole,
        whole.assertions.map((each, at) => [each, ["assertions", at]]),
      ),
    parts: ({ assertions }) => assertions,
    traits: ({ assertions }) => traitsOf(assertions),
    needsCall: ({ assertions }) => assertions.every((each) => behaviourOf(each).needsCall?.(each)),
    requires({ assertions }) {
      const firsts = assertions.map((each) => needsOf(behaviourOf(each), each)[0]);
      return firsts.includes(undefined) ? [] : [[...new Set(firsts.flatMap((tools) => tools ?? []))]];
    },
    readsContent: ({ assertions }) => assertions.every((each) => behaviourOf(each).readsContent?.(each)),
    prohibits: ({ assertions }) => assertions.every((each) => behaviourOf(each).prohibits?.(each) !== false),
    saves({ assertions }, evidence, refill) {
      for (const [at, each] of assertions.entries()) {
        const own = refill && (((values) => refill(values).assertions[at] ?? each) as Refill<A>);
        if (gradePart(each, evidence, own).outcome !== "pass") continue;
        const behaviour = behaviourOf(each);
        return behaviour.saves?.(each, evidence.seenAs(viewFor(behaviour, each)), own) ?? {};
      }
      return {};
    },
    grade({ assertions }, evidence, refill) {
      const findings = assertions.map((each, at) =>
        gradePart(each, evidence, refill && ((values) => refill(values).assertions[at] ?? each)),
      );
      const passes = findings.filter((finding) => finding.outcome === "pass");
      if (passes.length > 0) return passes.some(({ final }) => final) ? STAYS_MET : PASS;
      const unmeasured = findings.find(({ outcome }) => outcome === "notMeasured");
      if (unmeasured) return unmeasured;
      const failures = findings.filter((finding) => finding.outcome !== "pass");
      const nearest = failures.find(({ wrongArguments, wrongResult }) => wrongArguments || wrongResult);
      const reasons = failures.map(({ reason }, at) => `(${at + 1}) ${reason}`);
      return fail({
        ...(nearest ?? failures[0]),
        item: undefined,
        reason: `No alternative holds: ${reasons.join(" ")}`,
        entries: [...new Set([nearest ?? [], failures].flat().flatMap(({ entries = [] }) => entries))],
        missing: failures.some(({ missing }) => missing),
      });
    },
  });

  const not = defineAssertion({
    type: "not",
    stage: "userValue",
    doc: "`assertion` fails.",
    fields: { assertion: part },
    rules: (whole) => roleRules(whole, [[whole.assertion, ["assertion"]]]),
    parts: ({ assertion }) => [assertion],
    negates: true,
    watches: ({ assertion }) =>
      needsOf(behaviourOf(assertion), assertion).find(({ length }) => length === 1)?.[0],
    traits: ({ assertion }) => traitsOf([assertion]),
    grade({ assertion }, whole, refill) {
      const evidence = whole.negated();
      const finding = gradePart(assertion, evidence, refill && ((values) => refill(values).assertion));
      if (finding.outcome === "notMeasured") return finding;
      if (finding.outcome !== "pass") return finding.missing ? PASS : STAYS_MET;
      return fail({
        reason: `The assertion ${assertion.type} holds, and must not.`,
        expected: `not ${askedLine(assertion)}`,
        ...groundsOf(assertion, evidence),
        // What holds only so far may yet fail, as a prohibition does.
        missing: !finding.final,
      });
    },
  });

  return [anyOf, not];
}
