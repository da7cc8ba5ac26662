import { sha256 } from "../core/hash.js";

const ID_CHARS = 60;
const TITLE_CHARS = 120;

/** As many whole words as fit in `limit` characters. Only a first word that is longer than that is cut. */
function fitting(words: string[], separator: string, limit: number): string {
  let kept = Array.from(words[0] ?? "")
    .slice(0, limit)
    .join("");
  for (const word of words.slice(1, limit)) {
    if (kept.length + separator.length + word.length > limit) break;
    kept += separator + word;
  }
  return kept;
}

/** The words of a text in any script, joined by "-". Empty if it has none. */
export function idFromText(text: string): string {
  const plain = text.slice(0, 2000).normalize().toLowerCase().replace(/['’]/g, "");
  return fitting(plain.match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu) ?? [], "-", ID_CHARS);
}

/** A text on one line, short enough for a title. */
export function titleFromText(text: string): string {
  const words = text.trim().split(/\s+/);
  const kept = fitting(words, " ", TITLE_CHARS);
  return kept === words.join(" ") ? kept : `${kept}…`;
}

/**
 * An id for each case that has none, from its `text`. Texts that would share one each get a hash of their
 * own, so that moving or adding a case never hands one case's id to another. Equal texts are numbered.
 */
export function caseIdsFor(cases: readonly { id?: string; text: string }[]): string[] {
  const taken = new Set(cases.flatMap(({ id }) => id ?? []));
  const stems = cases.map(({ id, text }) => id ?? (idFromText(text) || "case"));
  const texts = new Map<string, Set<string>>();
  for (const [at, { text }] of cases.entries()) {
    const stem = stems[at] as string;
    texts.set(stem, (texts.get(stem) ?? new Set()).add(text));
  }
  const counts = new Map<string, number>();
  return cases.map(({ id, text }, at) => {
    if (id !== undefined) return id;
    const stem = stems[at] as string;
    const own = texts.get(stem)?.size === 1 ? stem : `${stem}-${sha256(text).slice(0, 6)}`;
    let made: string;
    do {
      const count = (counts.get(own) ?? 0) + 1;
      counts.set(own, count);
      made = count === 1 ? own : `${own}-${count}`;
    } while (taken.has(made));
    taken.add(made);
    return made;
  });
}
