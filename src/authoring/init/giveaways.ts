// A request that repeats a tool's own words tests nothing: any model can match them.
import { isObject } from "../../core/json.js";
import { requiredOf } from "../../core/subschemas.js";
import { flatArguments } from "../../models/tools/schema.js";
import { inWords } from "./prompt.js";

/** A tool as the writer is shown it: redacted, and cut to size. */
export interface ShownTool {
  name: string;
  description: string;
  inputSchema: unknown;
}

const COPIED_WORDS = 3;
const COMMON = new Set(
  `about after all also and any are been before but can could did does each for from had has have here how into its just
  like may more most much must need not now off once one only onto other our out over please should some such than that
  the their them then there these they this those too use used very want was were what when where whether which while who
  whose why will with would you your`.split(/\s+/),
);

let segmenter: Intl.Segmenter | undefined;

/** The words of a text in any script, in lower case. */
export function splitWords(text: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  const segments = segmenter.segment(inWords(text.normalize("NFKC")).replace(/['’]s?\b/g, " "));
  return Array.from(segments, ({ isWordLike, segment }) => (isWordLike ? segment : "")).filter(Boolean);
}

/** Enough to make one word of "delete", "deletes" and "deleting". */
function stemOf(word: string): string {
  return word.replace(/(?<=..)ies$/, "y").replace(/(?<=...)(?:ing|e[ds]|e|(?<!s)s)$/, "");
}

function carriesMeaning(word: string): boolean {
  return !COMMON.has(word) && !/^(?:[a-z]{1,2}|\d+|.)$/u.test(word);
}

/** What a request has to say, whatever the description does: the required arguments and their choices. */
function neededStems({ inputSchema }: ShownTool): Set<string> {
  const schema = flatArguments(inputSchema);
  const properties = isObject(schema.properties) ? schema.properties : {};
  const texts = requiredOf(schema).flatMap((name) => {
    const property = properties[name];
    return [name, ...(isObject(property) && Array.isArray(property.enum) ? property.enum : [])];
  });
  return new Set(texts.flatMap((text) => (typeof text === "string" ? splitWords(text).map(stemOf) : [])));
}

/** Runs of words, as stems. One with fewer than two that carry meaning is anybody's phrase. */
function phrasesOf(words: readonly string[]): Map<string, string> {
  const runs = words.slice(COPIED_WORDS - 1).map((_, at) => words.slice(at, at + COPIED_WORDS));
  return new Map(
    runs
      .filter((run) => run.filter(carriesMeaning).length > 1)
      .map((run) => [run.map(stemOf).join(" "), run.join(" ")]),
  );
}

export interface Giveaways {
  /** The single words that a request must not have. */
  words: string[];
  /** What a request has of the tool's name or description, if anything. */
  foundIn(request: string): string | undefined;
}

/**
 * For each tool: its name, any three words in a row of its description, the description's first word (the verb),
 * and the words that no other tool has. Those that several share, such as "note", are the subject and give nothing away.
 */
export function giveawaysOf(tools: readonly ShownTool[]): Giveaways[] {
  const read = tools.map((tool) => ({
    tool,
    name: splitWords(tool.name),
    said: splitWords(tool.description),
  }));
  const users = new Map<string, number>();
  for (const { name, said } of read)
    for (const stem of new Set([...name, ...said].map(stemOf))) users.set(stem, (users.get(stem) ?? 0) + 1);

  return read.map(({ tool, name, said }) => {
    const needed = neededStems(tool);
    const words = [...new Set([...said, ...name])]
      .filter((word) => carriesMeaning(word) && !needed.has(stemOf(word)))
      .filter((word) => word === said[0] || users.get(stemOf(word)) === 1);
    const stems = new Set(words.map(stemOf));
    const phrases = phrasesOf(said);
    const spokenName = ` ${name.map(stemOf).join(" ")} `;
    const foundIn = (request: string): string | undefined => {
      const asked = splitWords(request);
      if (name.length > 0 && ` ${asked.map(stemOf).join(" ")} `.includes(spokenName)) return name.join(" ");
      const copied = [...phrasesOf(asked)].find(([stemmed]) => phrases.has(stemmed));
      return copied?.[1] ?? asked.find((word) => stems.has(stemOf(word)));
    };
    return { words, foundIn };
  });
}
