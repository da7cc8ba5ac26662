// Whether a step of `setup`, `verify` or `teardown` went as its case expects.

import { schemaViolation } from "../core/bounded.js";
import type { JsonObject } from "../core/json.js";
import { listSome, plural } from "../core/text.js";
import type { CallEntry, Entry, StateEntry } from "../core/transcript.js";
import type { Evidence } from "./evidence.js";
import { type Finding, fail, notMeasured, PASS } from "./finding.js";
import { matchFinding, matchResult } from "./matcher/match.js";
import { errorMatcher } from "./matcher/rules.js";
import { resultTextOf, resultValueOf } from "./results.js";
import { readSaved } from "./save.js";

export interface StateExpectation {
  result?: unknown;
  error?: unknown;
  save?: Parameters<typeof readSaved>[0];
}

/** A step of `verify`, in the words of the suite file. */
export interface VerifyCheck extends StateExpectation {
  tool?: string;
  arguments?: JsonObject;
  run?: string;
}

/** A command says last why it failed. */
const SHOWN_OUTPUT = 190;

type Answered = Pick<CallEntry, "toolName" | "outcome"> & Pick<StateEntry, "command">;

function erred({ outcome }: Answered): boolean {
  return outcome.kind !== "result" || outcome.result.isError === true;
}

function subjectOf(call: Answered): string {
  return call.command
    ? "The command's output"
    : `The ${erred(call) ? "error" : "result"} of ${call.toolName}`;
}

/** The values that a call gives. An error gives none. */
export function valuesFrom(save: StateExpectation["save"], call: Answered): JsonObject {
  return save && !erred(call) ? readSaved(save, call).values : {};
}

/** Whether a call gave every value that its step saves. */
export function savingFinding(save: NonNullable<StateExpectation["save"]>, call: Answered): Finding {
  const { missing, problem } = erred(call)
    ? { missing: Object.keys(save), problem: undefined }
    : readSaved(save, call);
  if (missing.length === 0) return problem ? notMeasured(problem) : PASS;
  const names = listSome(missing.map((name) => `"${name}"`));
  const reason = `${subjectOf(call)} has no value to save as ${names}.`;
  return fail({ reason, actual: resultValueOf(call) });
}

function errorFinding(expected: unknown, entry: StateEntry): Finding {
  const { toolName } = entry;
  if (!erred(entry))
    return fail({ reason: `${toolName} gave no error.`, expected: "an error", actual: resultValueOf(entry) });
  const matcher = errorMatcher(expected);
  return matcher === undefined ? PASS : matchFinding(matchResult(matcher, entry), subjectOf(entry));
}

export function stateFinding({ result, error = false, save }: StateExpectation, entry: StateEntry): Finding {
  const { toolName, outcome, command } = entry;
  if (outcome.kind === "invalid") return notMeasured(outcome.message);
  if (outcome.kind === "lost")
    return notMeasured(
      `${command ? "The command" : `The call to ${toolName} got no answer.`} ${outcome.message}`,
    );
  if (command && erred(entry)) {
    const output = resultTextOf(entry).trim();
    const actual = output.length > SHOWN_OUTPUT ? `…${output.slice(-SHOWN_OUTPUT)}` : output || undefined;
    return fail({ reason: `The command ${command.ending}.`, actual });
  }
  if (error !== false) return errorFinding(error, entry);
  if (erred(entry)) return fail({ reason: `${toolName} gave an error.`, actual: resultTextOf(entry) });
  const matched = result === undefined ? PASS : matchFinding(matchResult(result, entry), subjectOf(entry));
  return matched.outcome === "pass" && save ? savingFinding(save, entry) : matched;
}

/** A call with faulty arguments gives an error whatever the state is. */
function whyAnyStateErrs(
  { toolName, server, arguments: args }: StateEntry,
  { catalog }: Evidence,
): string | undefined {
  const tool = catalog.find((each) => each.name === toolName && each.server === server);
  const violation = tool && schemaViolation(tool.inputSchema, args).value;
  return (
    violation &&
    `The error of ${toolName} proves nothing, since its arguments do not fit its input schema: ${violation}`
  );
}

/** `index` is the step's position in `verify`. */
export function verifyEntry<E extends Entry>(
  entries: readonly E[],
  index: number,
): (E & StateEntry) | undefined {
  return entries.find(
    (each): each is E & StateEntry =>
      each.kind === "state" && each.phase === "verify" && each.index === index,
  );
}

export function gradeVerify(check: VerifyCheck, index: number, evidence: Evidence): Finding {
  const entry = verifyEntry(evidence.entries, index);
  if (!entry) return notMeasured("The step was not reached.");
  const finding = stateFinding(check, entry);
  if (finding.outcome === "pass") {
    const doubt = check.error === true && whyAnyStateErrs(entry, evidence);
    return doubt ? notMeasured(doubt, [entry]) : finding;
  }
  const tried = entry.tries ? ` It was tried ${plural(entry.tries, "time")}.` : "";
  return { ...finding, reason: finding.reason + tried, entries: [entry] };
}
