import { likelyMeant } from "./similar-names.js";

/** At most `limit` characters and an ellipsis. Redact before cutting: half a secret is not recognised. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "");
  // A slice keeps the whole original alive; a copy lets it go.
  return `${structuredClone(kept)}…`;
}

/** How many characters or items two texts or lists have in common at their start. */
export function sharedPrefixLength<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], limit = 8): string {
  const shown = items.slice(0, limit).join(", ");
  return items.length > limit ? `${shown} and ${items.length - limit} more` : shown;
}

/** ` Did you mean "x"?` when a candidate is likely meant, else nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const meant = likelyMeant(word, candidates);
  return meant === undefined ? "" : ` Did you mean "${meant}"?`;
}

/** `maxSteps` as the user types it: `--max-steps`. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}
