import { listSome } from "../core/text.js";

/** As git takes it: four digits at least, in either case. */
export const SHA = /^[\da-f]{4,64}$/i;

/** Whether `start` is the SHA `whole`, or its first digits. */
export function isAbbreviation(start: string, whole: string): boolean {
  return SHA.test(start) && SHA.test(whole) && whole.toLowerCase().startsWith(start.toLowerCase());
}

export function ambiguousCommit(given: string, commits: readonly string[]): string {
  return `The commit ${given} is ambiguous: it may be ${listSome(commits.toSorted(), 5)}.`;
}
