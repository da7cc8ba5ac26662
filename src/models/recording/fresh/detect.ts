// Which values a server made afresh. Looking like an id or a time is not enough: another record's id and a due date
// look the same. Each kind needs evidence from the run itself, and without it a value is data.

import { isNumeric, toJson } from "../../../core/exact-json.js";
import { sha256 } from "../../../core/hash.js";
import { canonicalJson, type JsonObject } from "../../../core/json.js";
import type { ModelRequest } from "../../../core/model.js";
import { replaceSpans } from "../../../core/spans.js";
import { hintsOf } from "../../../core/tools.js";
import type { CallEntry, Entry } from "../../../core/transcript.js";
import { recordedResult } from "../shown.js";
import { isIdOf, isTracing, labelAt, leastCallMs, makerIn, nounsOf, readLabel } from "./labels.js";
import {
  counterOf,
  dayOf,
  instantsOf,
  isBareNumber,
  isShortNumber,
  scanTokens,
  type TextToken,
} from "./tokens.js";
import { durationKey, type FreshOrigin, FreshValues, makerOf } from "./values.js";

/** For a server that started just before the run, or rounds down to the minute. */
const BEFORE_RUN_MS = 60_000;
/** For a server whose clock is ahead. */
const AHEAD_MS = 5000;
/** Letters alone are random only by chance, and a shorter run of them is a word. */
const LEAST_RANDOM_LETTERS = 6;

/** What the conversations of one run share. */
interface RunFreshness {
  startedAt: number;
  /** The ids that any of them has made, which a later one may come across. */
  made: Map<string, FreshOrigin>;
}

/** Not a JSON key, a date, a negative number, a decimal, or a number with a unit. */
function mayBeId(text: string, { value, start, end }: TextToken): boolean {
  if (!/^[\w-]+$/.test(value) || text.startsWith('":', end)) return false;
  if (/^(?:\d{4}-\d\d-\d\d|-\d+|\d{1,4}[a-zA-Z]{1,2})$/.test(value)) return false;
  if (/\d/.test(value)) return true;
  return (
    value.length >= LEAST_RANDOM_LETTERS &&
    /\bid|Id|ID/.test(text.slice(Math.max(0, start - 8), start).replace("_", " ")) &&
    readLabel(labelAt(text, start)).id === "id"
  );
}

/** Reads a conversation, entry by entry, for its fresh values. */
class FreshDetector {
  readonly #origins = new Map<string, FreshOrigin>();
  readonly #saved = new Map<string, { value: string; origin: FreshOrigin }>();
  readonly values = new FreshValues(this.#origins, this.#saved);
  /** What a prompt, an argument or an earlier result has said, and so no later call has made. */
  readonly #given = new Set<string>();

  constructor(private readonly run: RunFreshness) {}

  read(entry: Entry, now: number): void {
    if (entry.kind === "prompt") this.#take(entry.text);
    if (!("outcome" in entry)) return;
    this.#readCall({ id: "", origin: "step", ...entry, kind: "call" }, now);
    if (entry.kind === "host") return;
    for (const [name, found] of Object.entries(entry.saved ?? {}))
      this.#addSaved(name, found, entry.toolName);
  }

  #addSaved(name: string, found: unknown, toolName: string): void {
    if (this.#saved.has(name)) this.#addSaved(`${name} again`, found, toolName);
    else if (typeof found === "string" || isNumeric(found)) {
      const value = String(found);
      const origin = this.#origins.get(value) ?? `made by ${toolName} (${name})`;
      if (value !== "") this.#saved.set(name, { value, origin });
      // A plain word may well stand elsewhere for another reason.
      if (/\d/.test(value)) this.#origins.set(value, origin);
    }
  }

  #readCall(entry: CallEntry, now: number): void {
    const args = this.#take(toJson(entry.arguments));
    const { text, isError } = recordedResult(entry);
    const mayWrite =
      !isError && !("action" in entry) && (entry.tool && hintsOf(entry.tool))?.readOnlyHint !== true;
    const maker = mayWrite ? makerIn(entry.toolName, text) : undefined;
    const nouns = maker === undefined ? undefined : nounsOf(maker);
    const made = new Set<string>();
    const others = new Set<string>();
    let previous: TextToken | undefined;
    for (const token of scanTokens(text)) {
      const { value } = token;
      if (value.length < LEAST_RANDOM_LETTERS && !/\d/.test(value)) continue;
      if ((leastCallMs(text, token) ?? Number.POSITIVE_INFINITY) <= entry.durationMs) {
        this.#origins.set(durationKey(value), "duration");
      } else if (this.#isNow(value, now)) this.#add([value, dayOf(value)], "clock");
      else if (mayBeId(text, token)) {
        // The second id of a list, or a UUID after a key, has the label of the first.
        const follows =
          previous && !isBareNumber(value) && /^[ ,"'(]*$/.test(text.slice(previous.end, token.start));
        const isOwn = nouns && (follows || isIdOf(nouns, text, token));
        previous = isOwn ? token : undefined;
        if (isOwn) made.add(value);
        else if (this.#isOther(text, token, entry, args)) others.add(value);
      }
    }
    for (const value of others) {
      this.#given.add(value);
      // The same digits name two records here, so a change of them could be either's.
      if (isShortNumber(value)) this.#origins.delete(value);
    }
    if (maker !== undefined && made.size > 0) this.#addMade(made, maker, entry.arguments);
  }

  /** Returns the text's values. */
  #take(text: string): Set<string> {
    const values = new Set<string>();
    for (const { value, start } of scanTokens(text)) {
      values.add(value);
      if (!isShortNumber(value) || readLabel(labelAt(text, start)).id) this.#given.add(value);
    }
    return values;
  }

  #isNow(value: string, now: number): boolean {
    return instantsOf(value).some((ms) => ms >= this.run.startedAt - BEFORE_RUN_MS && ms <= now + AHEAD_MS);
  }

  #add(values: (string | undefined)[], origin: FreshOrigin): void {
    for (const value of values) {
      if (value === undefined || this.#given.has(value)) return;
      this.#origins.set(value, origin);
    }
  }

  /** Takes a token that is not the id of what the call made. True if it may name a record that was there before. */
  #isOther(text: string, token: TextToken, { toolName }: CallEntry, args: Set<string>): boolean {
    const { value, start } = token;
    const known = this.#origins.get(value);
    if (isShortNumber(value)) {
      if (!readLabel(labelAt(text, start)).id) return false;
      return !known || !(args.has(value) || isIdOf(nounsOf(makerOf(known) ?? ""), text, token));
    }
    if (known) return false;
    const isRandom = !isBareNumber(value) && counterOf(value) === undefined;
    const origin = isRandom && isTracing(text, start, toolName) ? "request" : this.run.made.get(value);
    if (origin) this.#add([value], origin);
    return origin === undefined;
  }

  #addMade(values: Set<string>, maker: string, args: JsonObject): void {
    const written = canonicalJson(args);
    const hash = sha256(replaceSpans(written, this.values.find(written), () => "")).slice(0, 8);
    for (const value of values) {
      this.#add([value, counterOf(value)], `made by ${maker}`);
      if (this.#origins.has(value) && !isShortNumber(value))
        this.run.made.set(value, `made by ${maker} #${hash}`);
    }
  }
}

/** The fresh values of a run's conversations. Each entry is read once, however often its conversation is asked about. */
export class Freshness {
  readonly #run: RunFreshness;
  readonly #read = new WeakMap<Entry, { detector: FreshDetector; entries: Entry[] }>();
  /** By the judge's prompt. */
  readonly #judged = new WeakMap<Entry, FreshValues>();

  constructor(startedAt = Date.now()) {
    this.#run = { startedAt, made: new Map() };
  }

  of({ entries, judged }: Pick<ModelRequest, "entries" | "judged">): FreshValues {
    const [first] = entries;
    if (!first) return new FreshValues();
    if (judged) this.#judged.set(first, this.of({ entries: judged.entries }).apartFrom(judged.promptFor([])));
    const ofJudged = this.#judged.get(first);
    if (ofJudged) return ofJudged;
    let state = this.#read.get(first);
    if (!state?.entries.every((entry, index) => entry === entries[index])) {
      state = { detector: new FreshDetector(this.#run), entries: [] };
      this.#read.set(first, state);
    }
    for (const entry of entries.slice(state.entries.length)) {
      state.detector.read(entry, Date.now());
      state.entries.push(entry);
    }
    return state.detector.values;
  }
}
