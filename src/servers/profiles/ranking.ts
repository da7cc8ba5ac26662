import { sum } from "../../core/lists.js";

/** BM25's usual constants: how soon a repeated word stops counting, and how much a long text is marked down. */
const [SATURATION, LENGTH_WEIGHT] = [1.2, 0.75];

const FILLERS = new Set("a an and by for from in is it of on or the to with".split(" "));

/** `listOpenIssues` and `list_open_issue` have the same words. */
function stemsIn(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  const words = spaced.match(/\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{N}])+/gu) ?? [];
  return words
    .filter((word) => !FILLERS.has(word))
    .map((word) => word.replace(/(?<=...)(?:ing|ed|es|(?<!s)s|e)$/, "").replace(/(?<=..)y$/, "i"));
}

/** Ranks items by the words that their texts share with a query. */
export class Ranking<T> {
  readonly #holders = new Map<string, Map<number, number>>();
  readonly #lengths: number[];

  constructor(
    private readonly items: readonly T[],
    textOf: (item: T) => string,
  ) {
    this.#lengths = items.map((item, at) => {
      const stems = stemsIn(textOf(item));
      for (const stem of stems) {
        const counts = this.#holders.get(stem) ?? new Map<number, number>();
        this.#holders.set(stem, counts.set(at, (counts.get(at) ?? 0) + 1));
      }
      return stems.length;
    });
  }

  /** The best first, and equals in their given order. One that shares no word is left out. */
  matches(query: string): T[] {
    const { items } = this;
    const usual = sum(this.#lengths) / items.length;
    const scores = new Map<number, number>();
    for (const stem of new Set(stemsIn(query))) {
      const counts = this.#holders.get(stem) ?? new Map<number, number>();
      const rarity = Math.log(1 + (items.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [at, count] of counts) {
        const length = 1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * (this.#lengths[at] ?? 0)) / usual;
        scores.set(at, (scores.get(at) ?? 0) + (rarity * count) / (count + SATURATION * length));
      }
    }
    return [...scores].sort(([a, x], [b, y]) => y - x || a - b).flatMap(([at]) => items.slice(at, at + 1));
  }
}
