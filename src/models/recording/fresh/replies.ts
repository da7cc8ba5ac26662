import { occurrences, type Span } from "../../../core/spans.js";
import type { ValuePair } from "../compare.js";
import { labelAt, nounsOf, readLabel, unitAfter } from "./labels.js";
import { counterOf, dayOf, isShortNumber } from "./tokens.js";
import { CUT_VALUE, type FreshOrigin, makerOf } from "./values.js";

export interface Replacement extends Span {
  live(): string;
}

interface Change {
  recorded: string;
  live: string;
  origin: FreshOrigin;
  /** It is the counter of a key or the date of a time, which the model was not shown alone. */
  isPart: boolean;
}

/** Where a text of a recorded reply stands. */
export interface ReplyPlace {
  /** The argument that holds it, if it is one. */
  key?: string;
  /** No number is taken for an id on the word before it. */
  isExact?: boolean;
  /** Called with a number that may or may not be an id which has changed. */
  unsure(recorded: string, live: string): void;
}

const LIST_MARKER = /(?:^|\n) *\d+[.)] $/;

/** Puts the fresh values of this run in place of the recorded ones in a conversation's replies. */
export class FreshReplies {
  readonly #changes = new Map<string, Change>();
  /** All that the model has been shown in this run. */
  readonly #shown: string[] = [];

  learn(pairs: readonly ValuePair[]): void {
    for (const { recorded, live, origin, pattern } of pairs) {
      if (!origin || pattern === CUT_VALUE) continue;
      this.#changes.set(`${origin === "duration"} ${recorded}`, { recorded, live, origin, isPart: false });
      const partOf = origin === "clock" ? dayOf : counterOf;
      const [was, now] = [partOf(recorded), partOf(live)];
      if (was && now && !this.#changes.has(`false ${was}`))
        this.#changes.set(`false ${was}`, { recorded: was, live: now, origin, isPart: true });
    }
  }

  see(text: string): void {
    this.#shown.push(text);
  }

  find(text: string, place: ReplyPlace): Replacement[] {
    return [...this.#changes.values()].flatMap((change) => {
      const { recorded, live, origin, isPart } = change;
      if (recorded === live || !text.includes(recorded)) return [];
      // A date that the conversation gives for another reason stays.
      if (origin === "clock" && isPart && this.#labelsOf(recorded).length > 0) return [];
      return occurrences(text, recorded).flatMap((span) => {
        const hasUnit = unitAfter(text, { value: recorded, end: span.end }) !== undefined;
        if (origin === "duration" && !hasUnit) return [];
        const isPlain = origin === "duration" || !isShortNumber(recorded);
        return { ...span, live: () => (isPlain ? live : this.#number(change, text, span, place)) };
      });
    });
  }

  /** What the model has been shown this value as, apart from a fresh one. */
  #labelsOf(value: string): (string | undefined)[] {
    if ([...this.#changes.values()].some(({ live }) => live === value)) return [];
    return this.#shown.flatMap((text) =>
      occurrences(text, value).map(({ start }) => readLabel(labelAt(text, start)).of),
    );
  }

  #number({ recorded, live, origin, isPart }: Change, text: string, span: Span, place: ReplyPlace): string {
    if (place.isExact) place.unsure(recorded, live);
    const before = `${place.key ?? ""}: ${text.slice(Math.max(0, span.start - 80), span.start)}`;
    const { id, of } = readLabel(labelAt(before, before.length));
    if (of !== undefined && nounsOf(makerOf(origin) ?? "").includes(of)) return live;
    const otherwise = this.#labelsOf(recorded);
    if (of !== undefined && otherwise.includes(of)) return recorded;
    if (id && otherwise.length === 0) return live;
    const isProse = place.key === undefined || text !== recorded;
    const isMarker = LIST_MARKER.test(text.slice(Math.max(0, span.start - 12), span.end + 2));
    if (!isMarker && !(isPart && isProse && !id)) place.unsure(recorded, live);
    return recorded;
  }
}
