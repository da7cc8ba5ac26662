import { canonicalJson, type JsonObject } from "../../core/json.js";
import { answeredWithError, type RequestedCall } from "../../core/transcript.js";
import { type Call, wasAccepted } from "../evidence.js";
import { type MatchResult, matchResult, matchValue, truthOf } from "../matcher/match.js";
import type { Truth } from "../matcher/operators.js";
import { errorMatcher } from "../matcher/rules.js";
import { readSaved, type SavedValues } from "../save.js";
import { type ListedCall, readsResult, toolsOf } from "./fields.js";

/** A call to the tool of an entry, held against the rest of that entry. */
export interface CallComparison {
  call: Call;
  args: MatchResult;
  /** It gave an error where the entry reads a result, or none where it expects one. */
  endedWrongly?: true;
  result?: MatchResult;
  saved?: SavedValues;
  /** Nothing that is known of the call is against the entry. It may be blocked, or have no result. */
  listed: Truth;
  met: Truth;
}

function allTrue(...truths: Truth[]): Truth {
  return !truths.includes(false) && (truths.find((truth) => truth !== true) ?? true);
}

export function compareArguments(entry: ListedCall, call: RequestedCall): MatchResult {
  return matchValue(entry.with ?? {}, call.rawArguments ?? call.arguments);
}

/**
 * `bound` are the values that later entries were filled with, which this one must then save. What a prohibition
 * forbids in a result, it forbids in an error too.
 */
export function compareCall(
  entry: ListedCall,
  call: Call,
  bound: JsonObject = {},
  isProhibited = false,
): CallComparison | undefined {
  if (!toolsOf(entry).includes(call.toolName)) return undefined;
  const args = compareArguments(entry, call);
  const chosen = call.outcome.kind !== "invalid" && truthOf(args);
  if (chosen === false || !wasAccepted(call)) return { call, args, listed: chosen, met: false };
  if (!readsResult(entry)) return { call, args, listed: chosen, met: chosen };
  if (call.outcome.kind === "lost" || call.outcome.kind === "unsent") {
    const why = call.outcome.kind === "lost" ? "got no answer" : "was not sent";
    return {
      call,
      args,
      listed: chosen,
      met: `The call to ${call.toolName} ${why}, so it has no result to read.`,
    };
  }
  const { error = isProhibited ? undefined : false } = entry;
  if (error !== undefined && answeredWithError(call) === (error === false))
    return { call, args, endedWrongly: true, listed: false, met: false };
  const matcher = entry.result === undefined ? errorMatcher(entry.error) : entry.result;
  const result = matcher === undefined ? undefined : matchResult(matcher, call);
  const saved = entry.save && readSaved(entry.save, call);
  const isBound = Object.entries(saved?.values ?? {}).every(
    ([name, value]) => !Object.hasOwn(bound, name) || canonicalJson(bound[name]) === canonicalJson(value),
  );
  const met = allTrue(
    chosen,
    !result || truthOf(result),
    isBound,
    !saved?.missing.length,
    saved?.problem ?? true,
  );
  return { call, args, result, saved, listed: met, met };
}

/** Each entry against each call, worked out when it is first needed. */
export type ComparisonTable = (entry: number, call: number) => CallComparison | undefined;

export function comparisonTable(
  entries: readonly ListedCall[],
  calls: readonly Call[],
  bound: JsonObject,
  isProhibited: boolean,
): ComparisonTable {
  const known = new Map<number, CallComparison | undefined>();
  return (entryAt, callAt) => {
    const [key, entry, call] = [entryAt * calls.length + callAt, entries[entryAt], calls[callAt]];
    if (!known.has(key)) known.set(key, entry && call && compareCall(entry, call, bound, isProhibited));
    return known.get(key);
  };
}
