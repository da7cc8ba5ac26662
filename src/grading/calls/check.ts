import { canonicalJson, type JsonObject } from "../../core/json.js";
import type { Refill } from "../define.js";
import type { Call, Evidence } from "../evidence.js";
import { type Finding, notMeasured, PASS } from "../finding.js";
import { truthOf } from "../matcher/match.js";
import type { Truth } from "../matcher/operators.js";
import { type Assignment, assignCalls, openingOf } from "./assign.js";
import { type CallsAttempt, explainExtra, explainUnmet } from "./explain.js";
import { type CallsCheck, isClosed, toolsOf } from "./fields.js";
import { compareArguments, compareCall, comparisonTable } from "./table.js";

/** Entries that use what earlier ones save multiply the readings, so their number is limited. */
const MOST_READINGS = 500;

interface Reading {
  check: CallsCheck;
  bound: JsonObject;
}

/** The list once for each set of values that its entries can have saved, since a later entry may use any. */
function* readingsOf(
  reading: Reading,
  calls: readonly Call[],
  refill?: Refill<CallsCheck>,
  from = 0,
): Generator<Reading> {
  const { check, bound } = reading;
  const at = refill ? check.calls.findIndex(({ save }, index) => save && index >= from) : -1;
  const entry = check.calls[at];
  if (!refill || !entry || at === check.calls.length - 1) return yield reading;
  const options = new Map<string, JsonObject>();
  for (const call of calls) {
    const { met, saved } = compareCall(entry, call) ?? {};
    if (met && saved) options.set(canonicalJson(saved.values), { ...bound, ...saved.values });
  }
  for (const values of [...options.values()].reverse())
    yield* readingsOf({ check: refill(values), bound: values }, calls, refill, at + 1);
  if (options.size === 0 || entry.optional) yield* readingsOf(reading, calls, refill, at + 1);
}

export interface CallsOutcome {
  finding: Finding;
  /** What the entries that have a call save. */
  saved: JsonObject;
  /** How near it came to a pass. */
  rank: number;
}

function gradeReading({ check, bound }: Reading, made: readonly Call[], evidence: Evidence): CallsOutcome {
  const table = comparisonTable(check.calls, made, bound, evidence.isNegated);
  const isOpening = check.otherCalls === "after";
  const whole = {
    optional: check.calls.map(({ optional }) => optional === true),
    callCount: made.length,
    anyOrder: check.order === "any",
    closed: isOpening || isClosed(check),
  };
  /** An optional call that was blocked is still no extra one. */
  const meets = (entry: number, call: number): Truth | undefined =>
    table(entry, call)?.[whole.optional[entry] ? "listed" : "met"];
  const list = isOpening ? openingOf(whole, (entry, call) => Boolean(meets(entry, call))) : whole;
  const calls = made.slice(0, list.callCount);
  const attempt: CallsAttempt = { check, calls, table };
  const assign = (counts: (entry: number, call: number) => Truth | undefined): Assignment =>
    assignCalls(list, (entry, call) => Boolean(counts(entry, call)));
  const isMet = ({ extra, unmet }: Assignment): boolean => extra.length === 0 && unmet === undefined;
  const outcome = (finding: Finding, tier: number, { entryOf }: Assignment): CallsOutcome => {
    const inOrder = [...entryOf].sort(([, a], [, b]) => a - b);
    const saved = Object.assign({}, ...inOrder.map(([call, entry]) => table(entry, call)?.saved?.values));
    return { finding, saved, rank: tier * (list.optional.length + 1) + entryOf.size };
  };

  const sure = assign((entry, call) => meets(entry, call) === true);
  if (isMet(sure)) return outcome(PASS, 3, sure);
  const hopeful = assign(meets);
  if (isMet(hopeful)) {
    const doubts = [...hopeful.entryOf].filter(([call, entry]) => meets(entry, call) !== true);
    const [[call, entry] = [0, 0]] = doubts;
    return outcome(notMeasured(String(meets(entry, call)), calls.slice(call, call + 1)), 2, sure);
  }
  const listed = list.closed ? assign((entry, call) => table(entry, call)?.listed) : hopeful;
  if (listed.extra.length > 0) return outcome(explainExtra(attempt, listed), 0, sure);
  // With no entry unmet, a blocked call took the place of one that a later call had to fill.
  if (hopeful.unmet === undefined) return outcome(explainExtra(attempt, hopeful), 0, sure);
  return outcome(explainUnmet(attempt, hopeful, evidence), 1, sure);
}

/** Blocked ones too: an attempt at a call that is not listed is the model's choice, whoever stopped it. */
function attemptsIn({ entries }: Evidence): Call[] {
  return entries.filter((entry) => entry.kind === "call");
}

export function gradeCalls(check: CallsCheck, evidence: Evidence, refill?: Refill<CallsCheck>): CallsOutcome {
  const calls = attemptsIn(evidence);
  let best: CallsOutcome | undefined;
  let count = 0;
  for (const reading of readingsOf({ check, bound: {} }, calls, refill)) {
    if (++count > MOST_READINGS) break;
    const outcome = gradeReading(reading, calls, evidence);
    if (outcome.finding.outcome === "pass") return outcome;
    if (!best || outcome.rank > best.rank) best = outcome;
  }
  if (best && count <= MOST_READINGS) return best;
  const reason = `The calls can have saved over ${MOST_READINGS} sets of values. Narrow the entries that save, using "with".`;
  return { finding: notMeasured(reason), saved: {}, rank: 0 };
}

/** For each entry that names the call's tool, whether the arguments fit; `undefined` if it asks for none. */
export function argumentFits(
  check: CallsCheck,
  call: Call,
  evidence: Evidence,
  refill?: Refill<CallsCheck>,
): (boolean | undefined)[] {
  const fits: (boolean | undefined)[] = [];
  let count = 0;
  for (const reading of readingsOf({ check, bound: {} }, attemptsIn(evidence), refill)) {
    if (++count > MOST_READINGS) break;
    for (const entry of reading.check.calls.filter((each) => toolsOf(each).includes(call.toolName))) {
      const asksNone = Object.keys(entry.with ?? {}).length === 0;
      fits.push(asksNone ? undefined : truthOf(compareArguments(entry, call)) === true);
    }
  }
  return fits;
}
