// Which call stands for which entry of a list. Both are known only by position here.
import { pair } from "../pairing.js";

export interface CallList {
  /** For each entry, whether it may be left out. */
  optional: readonly boolean[];
  callCount: number;
  anyOrder: boolean;
  /** Every call needs an entry. */
  closed: boolean;
}

export type Fits = (entry: number, call: number) => boolean;

export interface Assignment {
  /** The entry of each call that has one. */
  entryOf: Map<number, number>;
  /** The calls that a closed list has no place for, whatever comes after them. */
  extra: number[];
  /** The first entry that needs a call and has none. */
  unmet?: number;
}

function firstUnmet({ optional }: CallList, entryOf: Map<number, number>): number | undefined {
  const met = new Set(entryOf.values());
  const at = optional.findIndex((isOptional, entry) => !isOptional && !met.has(entry));
  return at < 0 ? undefined : at;
}

function inAnyOrder(list: CallList, fits: Fits): Assignment {
  const calls = [...Array(list.callCount).keys()];
  // A pairing never drops an entry for a later one, so the required ones go first.
  const entries = [...list.optional.keys()].sort(
    (a, b) => Number(list.optional[a]) - Number(list.optional[b]),
  );
  const holders = pair(entries.map((entry) => calls.filter((call) => fits(entry, call))));
  const entryOf = new Map([...holders].map(([call, seeker]) => [call, entries[seeker] ?? seeker]));
  const unmet = firstUnmet(list, entryOf);
  if (!list.closed || entryOf.size === calls.length) return { entryOf, extra: [], unmet };
  // Of two calls that want one entry, the later is the one too many.
  const placed = new Set(pair(calls.map((call) => entries.filter((entry) => fits(entry, call)))).values());
  return { entryOf, extra: calls.filter((call) => !placed.has(call)), unmet };
}

/** With other calls allowed between, the earliest call that fits leaves the most for the entries after it. */
function asSubsequence(list: CallList, fits: Fits): Assignment {
  const entryOf = new Map<number, number>();
  for (let call = 0; call < list.callCount && entryOf.size < list.optional.length; call++)
    if (fits(entryOf.size, call)) entryOf.set(call, entryOf.size);
  return { entryOf, extra: [], unmet: firstUnmet(list, entryOf) };
}

interface Trail {
  entry: number;
  call: number;
  before?: Trail;
}

/** Follows every way through the optional entries at once: one trail for each entry that the last call can be. */
function asSequence(list: CallList, fits: Fits): Assignment {
  const extra: number[] = [];
  let trails: (Trail | undefined)[] = [undefined];
  for (let call = 0; call < list.callCount; call++) {
    const next: Trail[] = [];
    let entry = 0;
    for (const before of trails) {
      const first = (before?.entry ?? -1) + 1;
      if (first < entry) continue;
      for (entry = first; entry < list.optional.length; ) {
        if (fits(entry, call)) next.push({ entry, call, before });
        if (!list.optional[entry++]) break;
      }
    }
    if (next.length > 0) trails = next;
    else extra.push(call);
  }
  const entryOf = new Map<number, number>();
  for (let trail = trails.at(-1); trail; trail = trail.before) entryOf.set(trail.call, trail.entry);
  return { entryOf, extra, unmet: firstUnmet(list, entryOf) };
}

/** The list is met when no call is extra and no entry unmet. */
export function assignCalls(list: CallList, fits: Fits): Assignment {
  if (list.anyOrder) return inAnyOrder(list, fits);
  return list.closed ? asSequence(list, fits) : asSubsequence(list, fits);
}

/** The list over the fewest first calls that leave no entry unmet, or else over all. */
export function openingOf(list: CallList, fits: Fits): CallList {
  let [low, high] = [0, list.callCount];
  while (low < high) {
    const callCount = (low + high) >> 1;
    if (assignCalls({ ...list, callCount }, fits).unmet === undefined) high = callCount;
    else low = callCount + 1;
  }
  return { ...list, callCount: high };
}
