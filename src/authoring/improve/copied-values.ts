import type { SearchRow, ToolText } from "./lab.js";

/** So many words in a row from a prompt are a quotation. */
const QUOTATION = 5;
const QUOTED = /(?<![\p{L}\p{N}])["“‘'`]([^"”’'`\n]{1,200})["”’'`](?![\p{L}\p{N}])/gu;
/** A word with a digit, an address, a path or a file name. */
const IDENTIFIER = /\p{N}|[\p{L}][@/\\_.]\p{L}/u;
const NAME = /^\P{L}*\p{Lu}\p{L}/u;
const SENTENCE_END = /(?<=[.!?:])\s+|(?<=[。！？])|\n+/;

/** Scripts without spaces count each character as a word. */
function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

function runsOfWords(words: readonly string[], length: number): string[] {
  return words.slice(length - 1).map((_, at) => words.slice(at, at + length).join(" "));
}

/** Every run of words that is no longer than a quotation. */
function phrasesIn(text: string): string[] {
  const words = wordsOf(text);
  return Array.from({ length: QUOTATION }, (_, less) => runsOfWords(words, less + 1)).flat();
}

function valuesIn(prompt: string, known: readonly string[]): string[] {
  const said = ` ${wordsOf(prompt).join(" ")} `;
  const marked = prompt
    .split(SENTENCE_END)
    .flatMap((sentence) =>
      sentence.split(/\s+/).filter((word, at) => IDENTIFIER.test(word) || (at > 0 && NAME.test(word))),
    );
  const quoted = [...prompt.matchAll(QUOTED)].map(([, inside = ""]) => inside);
  return [prompt, ...known, ...marked, ...quoted].flatMap((value) => {
    const words = wordsOf(value);
    if (words.length === 0 || !said.includes(` ${words.join(" ")} `)) return [];
    return runsOfWords(words, Math.min(words.length, QUOTATION));
  });
}

/**
 * Makes a filter that drops each sentence which has a value from a prompt: a cell, an expected argument, a number,
 * a name, something in quotes, or a quotation. What the server says already is no such value.
 */
export function withoutCopies(
  rows: readonly SearchRow[],
  tools: readonly ToolText[],
): (text: string) => string {
  const values = new Set(rows.flatMap((row) => row.prompts.flatMap((each) => valuesIn(each, row.values))));
  for (const { name, description, arguments: args } of tools)
    for (const text of [name, description, ...args.flatMap(Object.values)])
      for (const phrase of phrasesIn(text)) values.delete(phrase);
  return (text) =>
    text
      .split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)\s+|(?<=[。！？])/)
      .filter((sentence) => !phrasesIn(sentence).some((phrase) => values.has(phrase)))
      .join(" ");
}
