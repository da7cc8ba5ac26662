import { toJson } from "../../core/exact-json.js";
import type { JsonObject } from "../../core/json.js";
import type { Redactor } from "../../core/redact.js";
import { readsAsWords } from "../../core/redaction/shapes.js";
import { merged, occurrences, replaceSpans, type Span } from "../../core/spans.js";
import { cut } from "../../core/text.js";
import type { CallEntry, HostEntry, ReplyEntry } from "../../core/transcript.js";
import { freshBeside } from "./compare.js";
import { digestOf, EXCERPT_LENGTH } from "./digest.js";
import type { RecordedTool, RecordedTurn, Recording, ReplyTurn } from "./format.js";
import { CUT_VALUE, durationKey, type FreshOrigin, type FreshValues } from "./fresh/values.js";
import { type LeafMapper, mapLeaves, placeholder, secretSpans } from "./placeholders.js";
import { recordedResult, type ShownEntry } from "./shown.js";
import type { Volatile } from "./volatile.js";

const LARGE_RESULT_LENGTH = 16_000;
const MIN_TRACED_LENGTH = 4;
const MOST_TRACED = 100;
/** Of one large result. With more, it has to be the same to the letter. */
const MOST_FRESH = 2000;

interface SealOptions {
  redactor: Redactor;
  volatile: Volatile;
  fresh: FreshValues;
  /** The secrets in the tools' definitions, in the order of their labels. */
  inTools: readonly string[];
}

/** Turns one conversation into what is stored of it, with a labelled placeholder wherever a secret stood. */
class Sealer {
  readonly #redactor: Redactor;
  readonly #volatile: Volatile;
  readonly #fresh: FreshValues;
  readonly #labels = new Map<string, number>();
  /** Secrets to be hidden in prompts and results, also where nothing marks them as secrets. */
  readonly #traced = new Set<string>();
  /** Those to be hidden in replies too: the model was shown them, or used them as credentials. */
  readonly #knownToModel = new Set<string>();
  /** All that the model wrote. */
  #written = "";
  /** All that it was shown. */
  #read: string[] = [];

  constructor({ redactor, volatile, fresh, inTools }: SealOptions) {
    this.#redactor = redactor;
    this.#volatile = volatile;
    this.#fresh = fresh;
    for (const secret of inTools) {
      this.#labels.set(secret, this.#labels.size + 1);
      if (secret.length >= MIN_TRACED_LENGTH) this.#knownToModel.add(secret);
    }
  }

  /** A password in a prompt gives itself away only when it is used, so everything is read before anything is sealed. */
  survey(systems: readonly string[], entries: readonly ShownEntry[]): void {
    const texts = entries.map((entry) => ("outcome" in entry ? recordedResult(entry).text : entry.text));
    this.#read = [...systems, ...texts.filter((_, index) => entries[index]?.kind !== "reply")];
    for (const entry of entries) {
      if (entry.kind !== "reply") continue;
      this.#written += entry.text + toJson(entry.calls.map((call) => call.arguments));
      for (const call of entry.calls) {
        mapLeaves(call.arguments, (leaf, key) => {
          for (const secret of this.#secretsIn(String(leaf), key)) {
            if (secret !== String(leaf) && this.#isExample(secret)) continue;
            this.#traced.add(secret);
            this.#knownToModel.add(secret);
          }
          return leaf;
        });
      }
    }
    const secrets = [...new Set([...systems, ...texts].flatMap((text) => this.#secretsIn(text)))];
    // A result may list thousands: past the first few, only those that the model repeats are followed.
    for (const [index, secret] of secrets.entries()) {
      const followed = index < MOST_TRACED || this.#written.includes(secret);
      if (followed && secret.length >= MIN_TRACED_LENGTH && !this.#isExample(secret))
        this.#traced.add(secret);
    }
  }

  /** Seals text that the model is shown. */
  shown(text: string): string {
    return this.#hide(text, (secret) => this.#knownToModel.add(secret));
  }

  turn(entry: ShownEntry): RecordedTurn {
    if (entry.kind === "prompt") return { kind: "prompt", text: this.shown(entry.text) };
    return entry.kind === "reply" ? this.#reply(entry) : this.#result(entry);
  }

  #secretsIn(text: string, key?: string): string[] {
    return secretSpans(text, this.#redactor, key).map(({ start, end }) => text.slice(start, end));
  }

  /** Words that the model made up, as in `password=changeme`. A replay could not get them back from anywhere. */
  #isExample(secret: string): boolean {
    const isReal = this.#knownToModel.has(secret) || this.#redactor.withoutKnown(secret) !== secret;
    return !isReal && readsAsWords(secret) && !this.#read.some((text) => text.includes(secret));
  }

  #placeholder(secret: string, isNumber = false): string {
    const label = this.#labels.get(secret) ?? this.#labels.size + 1;
    this.#labels.set(secret, label);
    return placeholder(label, secret, isNumber);
  }

  /** Where a text has a secret of its own, or repeats one of these. */
  #spans(text: string, secrets: Set<string>, key?: string): Span[] {
    const repeats = [...secrets].flatMap((secret) => occurrences(text, secret));
    return merged([...secretSpans(text, this.#redactor, key), ...repeats]);
  }

  #hide(text: string, found?: (secret: string) => void): string {
    return replaceSpans(text, this.#spans(text, this.#traced), (secret) => {
      if (this.#traced.has(secret)) found?.(secret);
      return this.#placeholder(secret);
    });
  }

  #reply({ text, calls, finish, rawFinish, usage }: ReplyEntry): ReplyTurn {
    const hide = (written: string, key?: string): string =>
      replaceSpans(written, this.#spans(written, this.#knownToModel, key), (secret) =>
        this.#isExample(secret) ? secret : this.#placeholder(secret),
      );
    const hideLeaf: LeafMapper = (leaf, key) => {
      if (typeof leaf === "string") return hide(leaf, key);
      return this.#knownToModel.has(String(leaf)) ? this.#placeholder(String(leaf), true) : leaf;
    };
    return {
      kind: "reply",
      text: hide(text),
      calls: calls.map((call) => ({
        tool: this.#redactor.text(call.toolName),
        arguments: mapLeaves(call.arguments, hideLeaf),
        rawArguments: call.rawArguments && hide(call.rawArguments),
      })),
      finish,
      rawFinish: rawFinish && this.#redactor.text(rawFinish),
      // How the input split between cache reads and writes is an accident of timing.
      usage: usage && { input: usage.input, output: usage.output },
    };
  }

  #result(entry: CallEntry | HostEntry): RecordedTurn {
    const { text, isError } = recordedResult(entry);
    const call = { tool: this.#redactor.text(entry.toolName), ...(isError && { isError }) };
    if (text.length <= LARGE_RESULT_LENGTH) return { kind: "result", ...call, text: this.shown(text) };
    const { sha256, gaps, secrets } = digestOf(text, this.#redactor, this.#volatile);
    const values = gaps.flatMap(({ start, end, pattern }, position) => {
      const value = text.slice(start, end);
      if (!this.#written.includes(value)) return [];
      if (pattern !== undefined) return [[position, this.shown(value)]];
      if (this.#traced.has(value)) this.#knownToModel.add(value);
      return [[position, this.#placeholder(value)]];
    });
    const excerpt = cut(this.#hide(text), EXCERPT_LENGTH);
    const fresh = freshBeside(gaps, this.#fresh.find(text)).map(({ start, end }) => text.slice(start, end));
    const isStorable =
      fresh.length > 0 && fresh.length <= MOST_FRESH && !fresh.some((value) => this.#traced.has(value));
    return {
      kind: "largeResult",
      ...call,
      sha256,
      excerpt,
      secrets,
      values: Object.fromEntries(values),
      ...(isStorable && { fresh }),
    };
  }
}

/** Only values that the stored turns show anyway, so that none is a secret. */
function storedFresh(
  turns: readonly RecordedTurn[],
  fresh: FreshValues,
): Record<string, FreshOrigin> | undefined {
  if (fresh.origins.size === 0) return undefined;
  const stored = new Map<string, FreshOrigin>();
  const keep = (value: string): void => {
    for (const key of [value, durationKey(value)]) {
      const origin = fresh.origins.get(key);
      if (origin) stored.set(key, origin);
    }
  };
  for (const turn of turns) {
    if (turn.kind === "largeResult") turn.fresh?.forEach(keep);
    else if (turn.kind !== "reply") {
      for (const { start, end, origin, pattern } of fresh.find(turn.text)) {
        const value = turn.text.slice(start, end);
        if (pattern === CUT_VALUE && !stored.has(value)) stored.set(value, origin);
        else keep(value);
      }
    }
  }
  return stored.size > 0 ? Object.fromEntries(stored) : undefined;
}

/** Likewise only those that the stored texts show. */
function storedSaved(texts: readonly string[], { saved }: FreshValues): Recording["saved"] {
  const shown = [...saved].filter(([, { value }]) => texts.some((text) => text.includes(value)));
  return shown.length > 0 ? Object.fromEntries(shown.map(([name, { value }]) => [name, value])) : undefined;
}

export function seal(
  systems: readonly string[],
  entries: readonly ShownEntry[],
  options: SealOptions,
): { systems: string[]; turns: RecordedTurn[] } & Pick<Recording, "fresh" | "saved"> {
  const sealer = new Sealer(options);
  sealer.survey(systems, entries);
  const sealedSystems = systems.map((system) => sealer.shown(system));
  const turns = entries.map((entry) => sealer.turn(entry));
  const texts = [
    ...sealedSystems,
    ...turns.flatMap((turn) => ("text" in turn && turn.kind !== "reply" ? turn.text : [])),
  ];
  return {
    systems: sealedSystems,
    turns,
    fresh: storedFresh(turns, options.fresh),
    saved: storedSaved(texts, options.fresh),
  };
}

/** The tools as they are stored. A model may use a value from a description, so secrets have labels there too. */
export function sealTools(
  tools: readonly RecordedTool[],
  redactor: Redactor,
  /** Those of the conversation's earlier lists, which keep their labels. */
  earlier: readonly string[],
): { tools: JsonObject[]; secrets: string[] } {
  const secrets = [...earlier];
  const hide: LeafMapper = (leaf, key) => {
    if (typeof leaf !== "string" || key === undefined || key === "name") return redactor.value(leaf);
    return replaceSpans(leaf, secretSpans(leaf, redactor, key), (secret) => {
      if (!secrets.includes(secret)) secrets.push(secret);
      return placeholder(secrets.indexOf(secret) + 1, secret, false);
    });
  };
  return { tools: tools.map((tool) => mapLeaves(tool, hide)), secrets };
}
