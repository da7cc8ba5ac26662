import { likelyMeant } from "../core/similar-names.js";
import { didYouMean } from "../core/text.js";
import { type Assertion, definitionOf, simpleAssertionsIn } from "./assertions.js";
import { awaitsValue, nearMisses } from "./matcher/rules.js";
import { type CaseScorers, gates, toolNameOf } from "./scorers.js";

/** The tool without a call to which the assertion always passes. */
function watchedTool(assertion: Assertion): string | undefined {
  const definition = definitionOf(assertion);
  if (definition.needsCall?.(assertion)) return undefined;
  return definition.watches?.(assertion) ?? toolNameOf(assertion);
}

function whyItCannotFail(
  assertion: Assertion,
  toolNames: readonly string[],
  blocked: readonly string[],
): string | undefined {
  if (assertion.type === "anyOf")
    return assertion.assertions.map((part) => whyItCannotFail(part, toolNames, blocked)).find(Boolean);
  const tool = watchedTool(assertion);
  if (tool === undefined || awaitsValue(tool)) return undefined;
  if (!toolNames.includes(tool)) {
    const closest = likelyMeant(tool, toolNames);
    return `no server has a tool "${tool}".${closest === undefined ? "" : ` The nearest is "${closest}".`}`;
  }
  if (assertion.type === "toolCalledBefore" && assertion.toolName === tool)
    return `it names "${tool}" twice.`;
  const seesAttempts = simpleAssertionsIn(assertion).some(({ type }) => type.endsWith("Attempted"));
  if (seesAttempts || !blocked.includes(tool)) return undefined;
  const fix = assertion.type === "toolNeverCalled" ? " Use toolNeverAttempted to catch the attempt." : "";
  return `the tool policy blocks "${tool}", and a blocked call is not a call.${fix}`;
}

/** What is likely misspelt in an assertion: an operator, or one of several tools. */
function likelyTypos(assertion: Assertion, toolNames: readonly string[]): string[] {
  const { matchers, lists, names } = definitionOf(assertion);
  const unknown = (lists && names?.(assertion))?.filter(
    (name) => !toolNames.includes(name) && !awaitsValue(name),
  );
  return [
    ...(matchers?.(assertion).flatMap(nearMisses) ?? []),
    ...(unknown ?? []).map(
      (name) => `${assertion.type} lists "${name}", which no server has.${didYouMean(name, toolNames)}`,
    ),
  ];
}

/** Says where a case passes whatever the model and the server do. `blocked` are the tools that the policy always blocks. */
export function vacuityWarnings(
  caseId: string,
  { scorers, judge }: CaseScorers,
  toolNames: readonly string[],
  blocked: readonly string[] = [],
): string[] {
  const warnings = new Set<string>();
  if (!scorers.some(gates) && judge?.role !== "gating") {
    warnings.add(`Case ${caseId} cannot fail: it has no gating assertion or judge. Add an assertion.`);
  }
  for (const scorer of scorers) {
    if (scorer.kind === "verify")
      for (const typo of nearMisses([scorer.check.result, scorer.check.error]))
        warnings.add(`In case ${caseId}, ${typo}`);
    if (scorer.kind !== "assertion") continue;
    const why = whyItCannotFail(scorer.assertion, toolNames, blocked);
    if (why) warnings.add(`In case ${caseId}, ${scorer.assertion.type} cannot fail: ${why}`);
    for (const part of why ? [] : simpleAssertionsIn(scorer.assertion))
      for (const typo of likelyTypos(part, toolNames)) warnings.add(`In case ${caseId}, ${typo}`);
  }
  return [...warnings];
}
