import { toJson } from "../../core/exact-json.js";
import { Redactor } from "../../core/redact.js";
import type { Entry, ModelReply } from "../../core/transcript.js";
import { compareRecorded, type Rules } from "./compare.js";
import type { Freshness } from "./fresh/detect.js";
import { LiveValues } from "./live-values.js";
import { Miss } from "./miss.js";
import { mapLeaves } from "./placeholders.js";
import { recordedResult, type ShownEntry, shownEntries } from "./shown.js";
import { Volatile } from "./volatile.js";

export { Freshness } from "./fresh/detect.js";

function textOf(entry: ShownEntry): string {
  if (!("outcome" in entry)) return entry.kind === "prompt" ? `prompt\n${entry.text}` : "reply";
  const { text, isError } = recordedResult(entry);
  return `${isError ? "error" : "result"}\n${text}`;
}

function miss(): never {
  throw new Miss("");
}

function unlessMissed<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Miss) return undefined;
    throw error;
  }
}

/** A conversation beside an earlier one of the same run, from which it may differ in fresh ids and times. */
export class Counterpart {
  readonly #values = new LiveValues();
  readonly #rules: Rules = { redactor: new Redactor([]), volatile: new Volatile([]), aliases: [] };
  #checked = 0;

  constructor(private readonly freshness: Freshness) {}

  /** Whether the two show a model the same, from the shown entry at `from` on. Both may have grown since the last call. */
  matches(earlier: readonly Entry[], live: readonly Entry[], from = this.#checked): boolean {
    const [was, now] = [shownEntries(earlier), shownEntries(live)];
    if (was.length !== now.length) return false;
    const fresh = {
      recorded: this.freshness.of({ entries: earlier }),
      live: this.freshness.of({ entries: live }),
    };
    this.#checked = now.length;
    const matches = (entry: ShownEntry, at: number): boolean => {
      const text = textOf(entry);
      const found = compareRecorded(textOf(was[from + at] ?? entry), text, { ...this.#rules, fresh });
      if (found.difference || found.secrets.length > 0) return false;
      this.#values.learn(found, "");
      this.#values.fresh.see(text);
      return true;
    };
    return unlessMissed(() => now.slice(from).every(matches)) ?? false;
  }

  /** The earlier conversation's reply with the live values. Nothing if one of them cannot be told. */
  reply(reply: ModelReply): ModelReply | undefined {
    const values = this.#values;
    const place = { isExact: true, unsure: miss };
    return unlessMissed(() => {
      const text = values.text(reply.text, miss, place);
      const calls = reply.calls.map((call) => ({
        ...call,
        arguments: mapLeaves(call.arguments, (leaf, key) => values.leaf(leaf, miss, { ...place, key })),
      }));
      const isSame = text === reply.text && toJson(calls) === toJson(reply.calls);
      // The provider's own form of the reply holds the earlier values, and may be signed.
      return isSame ? reply : { ...reply, text, calls, native: undefined };
    });
  }
}
