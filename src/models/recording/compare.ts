import { REDACTED, type Redactor } from "../../core/redact.js";
import { disjoint, type Span, spanOf } from "../../core/spans.js";
import { sharedPrefixLength } from "../../core/text.js";
import { CUT_VALUE, type FreshOrigin, type FreshSpan, type FreshValues, makerOf } from "./fresh/values.js";
import { endOfSecret, PLACEHOLDER, secretSpans } from "./placeholders.js";
import type { Volatile, VolatileSpan } from "./volatile.js";

/** A volatile or fresh value as it was recorded and as it is now. */
export interface ValuePair {
  recorded: string;
  live: string;
  pattern: string;
  /** The live text just before it, which says what it is a value of. */
  before: string;
  /** Only a fresh value has one. */
  origin?: FreshOrigin;
}

export interface Findings {
  pairs: ValuePair[];
  /** The live value of each placeholder, by its label. */
  secrets: [label: string, value: string][];
}

export interface TextDifference {
  recorded: string;
  live: string;
  recordedAt: number;
  liveAt: number;
}

export interface Comparison extends Findings {
  difference?: TextDifference;
}

export interface Rules {
  redactor: Redactor;
  volatile: Volatile;
  /** Known pairs, which may also turn up where their pattern does not match. */
  aliases: readonly ValuePair[];
  /** The values that each of the two runs made afresh. */
  fresh?: { recorded: FreshValues; live: FreshValues };
}

interface SecretSpan extends Span {
  label: string | undefined;
  separators: number;
}

/** Ends both texts, so that a longer live text differs like any other. */
const END = "\0";

export function pairAt(text: string, span: VolatileSpan | FreshSpan, recorded: string): ValuePair {
  const { start, end, pattern } = span;
  const origin = "origin" in span ? { origin: span.origin } : undefined;
  const before = text.slice(Math.max(0, start - 60), start);
  // Pairs outlive the conversation, and a slice would keep its whole text alive.
  return structuredClone({ recorded, live: text.slice(start, end), pattern, before, ...origin });
}

/** The fresh values of a text that no secret or volatile value has a part in. */
export function freshBeside(taken: readonly Span[], fresh: readonly FreshSpan[]): FreshSpan[] {
  const others = disjoint(taken);
  let next = 0;
  return fresh.filter(({ start, end }) => {
    while ((others[next]?.end ?? Number.POSITIVE_INFINITY) <= start) next++;
    return (others[next]?.start ?? end) >= end;
  });
}

/** Letters alone may be a random id, but when both runs give only letters they are more likely words. */
function areWords(recorded: string, live: string): boolean {
  return recorded !== live && [recorded, live].every((value) => /^[A-Z]?[a-z_-]+$/.test(value));
}

/** Walks a recorded text and a live one side by side. */
class Walk {
  readonly #recorded: string;
  readonly #live: string;
  readonly #rules: Rules;
  readonly #found: Findings = { pairs: [], secrets: [] };
  #recordedAt = 0;
  #liveAt = 0;
  #liveSecrets: Map<number, number> | undefined;

  constructor(recorded: string, live: string, rules: Rules) {
    this.#recorded = recorded + END;
    this.#live = live + END;
    this.#rules = rules;
  }

  run(): Comparison {
    const [recorded, live] = [this.#recorded.slice(0, -1), this.#live.slice(0, -1)];
    const secrets = Array.from(recorded.matchAll(PLACEHOLDER), (match) => ({
      ...spanOf(match),
      label: match[1],
      separators: Number(match[2] ?? 0),
    }));
    const { volatile, fresh } = this.#rules;
    const named = [...secrets, ...volatile.find(recorded)];
    const made = freshBeside(named, fresh?.recorded.find(recorded) ?? []);
    const gaps = disjoint<SecretSpan | VolatileSpan | FreshSpan>([...named, ...made]);
    const byStart = <T extends Span>(spans: T[] = []): Map<number, T> =>
      new Map(spans.map((span) => [span.start, span]));
    const liveValues = byStart(volatile.find(live));
    const liveFresh = byStart(made.length > 0 ? fresh?.live.find(live) : undefined);
    const same =
      gaps.every((gap, index) => {
        if (!this.#literal(gap.start)) return false;
        if ("origin" in gap) return this.#fresh(gap, liveFresh.get(this.#liveAt));
        if ("pattern" in gap) return this.#volatile(gap, liveValues.get(this.#liveAt));
        this.#secret(gap, this.#recorded.slice(gap.end, gaps[index + 1]?.start));
        return true;
      }) &&
      this.#literal(this.#recorded.length) &&
      this.#liveAt === this.#live.length;
    if (same) return this.#found;
    return {
      ...this.#found,
      difference: { recorded, live, recordedAt: this.#recordedAt, liveAt: this.#liveAt },
    };
  }

  #advance(recorded: number, live: number): void {
    this.#recordedAt += recorded;
    this.#liveAt += live;
  }

  /** Moves on to `end` of the recorded text, or stops at the first difference. */
  #literal(end: number): boolean {
    for (;;) {
      const rest = this.#recorded.slice(this.#recordedAt, end);
      const whole = this.#live.startsWith(rest, this.#liveAt);
      const length = whole ? rest.length : sharedPrefixLength(rest, this.#live.slice(this.#liveAt));
      this.#advance(length, length);
      if (whole) return true;
      if (!this.#alias(end)) return false;
    }
  }

  #alias(end: number): boolean {
    const standsAt = (text: string, value: string, at: number): boolean =>
      at >= 0 &&
      text.startsWith(value, at) &&
      !/\d/.test(text.charAt(at - 1) + text.charAt(at + value.length));
    return this.#rules.aliases.some(({ recorded, live }) => {
      const back = sharedPrefixLength(recorded, live);
      const fits =
        this.#recordedAt - back + recorded.length <= end &&
        standsAt(this.#recorded, recorded, this.#recordedAt - back) &&
        standsAt(this.#live, live, this.#liveAt - back);
      if (fits) this.#advance(recorded.length - back, live.length - back);
      return fits;
    });
  }

  #volatile(gap: VolatileSpan, live: VolatileSpan | undefined): boolean {
    if (live?.pattern !== gap.pattern) return this.#literal(gap.end);
    this.#found.pairs.push(pairAt(this.#live, live, this.#recorded.slice(gap.start, gap.end)));
    this.#advance(gap.end - gap.start, live.end - live.start);
    return true;
  }

  #fresh(gap: FreshSpan, live: FreshSpan | undefined): boolean {
    const recorded = this.#recorded.slice(gap.start, gap.end);
    if (live?.pattern === gap.pattern && !areWords(recorded, this.#live.slice(live.start, live.end)))
      return this.#volatile(gap, live);
    const start = this.#liveAt;
    if (!this.#literal(gap.end)) return false;
    // The recorded id in a live result is news if the record has another id now.
    this.#found.pairs.push(pairAt(this.#live, { ...gap, start, end: this.#liveAt }, recorded));
    return true;
  }

  /** The live secret may be another, or missing, and the live redactor need not know it. */
  #secret({ start, end, label, separators }: SecretSpan, following: string): void {
    const from = this.#liveAt;
    this.#liveSecrets ??= new Map(
      secretSpans(this.#live.slice(0, -1), this.#rules.redactor).map((span) => [span.start, span.end]),
    );
    const blanked = this.#live.startsWith(REDACTED, from) ? from + REDACTED.length : undefined;
    const marked = this.#liveSecrets.get(from) ?? blanked;
    const clues = [following, following.slice(0, 8), following.slice(0, 1)];
    const found = endOfSecret(this.#live, { start: from, marked, separators }, clues);
    const to = Math.min(found, this.#live.length - END.length);
    if (label !== undefined) this.#found.secrets.push([label, this.#live.slice(from, to)]);
    this.#advance(end - start, to - from);
  }
}

/**
 * The judge's prompt is redacted and then shortened, so runs whose secrets or ids differ in length cut a long text at
 * different places. Gives both texts with that line cut at the earlier place, if that is the difference.
 */
function cutAlike(
  { recorded, live, recordedAt, liveAt }: TextDifference,
  pairs: ValuePair[],
): [string, string] | undefined {
  const tailOf = (text: string, at: number): number | undefined =>
    /^.*?(?=…".*"cut":true\}(?:\n|$))/.exec(text.slice(at))?.[0].length;
  const [was, now] = [tailOf(recorded, recordedAt), tailOf(live, liveAt)];
  const line = recorded.slice(recorded.lastIndexOf("\n", recordedAt) + 1, recordedAt);
  const shifted =
    line.includes("[REDACTED") ||
    pairs.some((pair) => pair.recorded.length !== pair.live.length && line.includes(pair.recorded));
  if (was === undefined || now === undefined || (was === 0) === (now === 0) || !shifted) return undefined;
  return [
    recorded.slice(0, recordedAt) + recorded.slice(recordedAt + was),
    live.slice(0, liveAt) + live.slice(liveAt + now),
  ];
}

/**
 * An id names one record. If two are now one, or one is now two, the runs differ by more than their ids. Gives the
 * first pair that does so, and the earlier one that it contradicts.
 */
export function contradiction(
  pairs: readonly ValuePair[],
): { pair: ValuePair; earlier: ValuePair } | undefined {
  const [byRecorded, byLive] = [new Map<string, ValuePair>(), new Map<string, ValuePair>()];
  // A pattern that the user gave for a value outranks the rule for fresh ones.
  const named = new Set(pairs.flatMap(({ origin, recorded }) => (origin ? [] : recorded)));
  for (const pair of pairs) {
    const { origin, pattern, recorded, live } = pair;
    const isId = origin
      ? makerOf(origin) !== undefined && pattern !== CUT_VALUE && !named.has(recorded)
      : pattern === "uuid";
    if (!isId) continue;
    const earlier = byRecorded.get(recorded) ?? byLive.get(live) ?? pair;
    if (earlier.recorded !== recorded || earlier.live !== live) return { pair, earlier };
    byRecorded.set(recorded, pair);
    byLive.set(live, pair);
  }
  return undefined;
}

/**
 * Compares a text of one run with that of another, apart from secrets and from volatile and fresh values. The runs
 * differ by more than those if there is a `difference`, or a `contradiction` among the pairs of a conversation.
 */
export function compareRecorded(recorded: string, live: string, rules: Rules): Comparison {
  const first = new Walk(recorded, live, rules).run();
  if (!first.difference) return first;
  // What this run takes for a secret need not have been one in the recording run.
  const redacted = rules.redactor.text(recorded);
  let latest = redacted === recorded ? first : new Walk(redacted, live, rules).run();
  while (latest.difference) {
    const texts = cutAlike(latest.difference, latest.pairs);
    if (!texts) return first;
    latest = new Walk(...texts, rules).run();
  }
  return latest;
}
