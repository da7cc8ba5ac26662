// What the words before a value say that it is.
import { DISTINCTIVE_LENGTH } from "../../../core/spans.js";
import { isBareNumber, isUuid, prefixOf, type TextToken } from "./tokens.js";

function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}

const ID_WORDS = wordSet("id uuid guid ulid identifier key ref reference handle number #");
const FILLER = wordSet("and is was a an the new with as its your has been successfully");
/** Keys that wrap a record and say nothing of it. */
const WRAPPERS = wordSet("data result item record response");
const CREATING_VERBS = wordSet(
  "create add new insert make post submit send upload register save start generate book place schedule",
);
const READING_VERBS = wordSet("get list search find read fetch query lookup show describe count check view");
const CREATED = wordSet("created added inserted filed opened posted submitted sent uploaded saved started");
const PREPOSITIONS = wordSet("to for from in on by with of into");
/** These follow from their input, so a new one is news. */
const DERIVED = wordSet("hash checksum digest number");
const TRACING = wordSet("request req trace correlation span");

const LOOK_BACK = 80;
const LOOK_UP = 2000;
/** Stands in a label for another value, as in "Created ISSUE-17 with id 4". */
const A_VALUE = "0";

function split(text: string): string[] {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  return spaced.match(/\p{L}+|#/gu) ?? [];
}

function singular(word = ""): string {
  return word.replace(/ies$/, "y").replace(/(?<!s)s$/, "");
}

/** The words of the key or phrase that ends at a position. */
export interface ValueLabel {
  /** Nearest first. */
  words: string[];
  /** Nothing but punctuation stands between the value and the one before. */
  isEmpty: boolean;
  /** The value is a step of a path, as in `/issues/17`. */
  inPath: boolean;
}

export function labelAt(text: string, at: number): ValueLabel {
  const before = text.slice(Math.max(0, at - LOOK_BACK), at).replace(/\\[nrt]/g, "\n");
  let end = before.length;
  while (end > 0 && /[ "'`*\\:=[(]/.test(before.charAt(end - 1))) end--;
  let start = end;
  while (start > 0 && /[\p{L}\w #/-]/u.test(before.charAt(start - 1))) start--;
  const phrase = before.slice(start, end);
  const words = phrase.split(/[ /]/).flatMap((part) => (/\d/.test(part) ? A_VALUE : split(part)));
  return {
    words: words.filter((word) => !FILLER.has(word)).reverse(),
    isEmpty: phrase.trim() === "",
    inPath: before.endsWith("/"),
  };
}

/** `id` is the id word, if there is one, and `of` what the value belongs to: `issue` in `issueId` and in `issue 7`. */
export function readLabel({ words, inPath }: ValueLabel): { id?: string; of?: string } {
  const [nearest = "", ...rest] = words;
  // "Numbers" and "keys" may well be data.
  const id = nearest === "ids" ? "id" : nearest;
  if (!ID_WORDS.has(id)) return { of: inPath ? singular(nearest) : words[0] };
  const of = rest.find((word) => !ID_WORDS.has(word));
  return { id, of: of && singular(of) };
}

/** What a tool works on, by its name or by what `makerIn` gave: `comment` for `add_comment_to_issue`. */
export function nounsOf(maker: string): string[] {
  const [name = "", kind] = maker.split(" (");
  const words = split(name);
  const end = words.findIndex((word) => PREPOSITIONS.has(word));
  const nouns = words.slice(0, end === -1 ? undefined : end).filter((word) => !CREATING_VERBS.has(word));
  return [...nouns, ...split(kind ?? "")].map(singular);
}

/**
 * If a tool that may write has made a record, by its name or by how its result begins: the tool's name, with the kind
 * of record if only the result says it, as in "Created note 7".
 */
export function makerIn(toolName: string, result: string): string | undefined {
  const words = split(toolName);
  const nouns = nounsOf(toolName);
  if (words.some((word) => READING_VERBS.has(word)) || nouns.some((noun) => DERIVED.has(noun)))
    return undefined;
  const [created, noun] = /^[^\n{]{0,60}?\bcreated\b(?: (?:an? )?(?:new )?([a-z]+) )?/i.exec(result) ?? [];
  if (!created && !words.some((word) => CREATING_VERBS.has(word))) return undefined;
  const kind = singular(noun?.toLowerCase());
  const isNews = kind !== "" && ![FILLER, PREPOSITIONS, ID_WORDS].some((set) => set.has(kind));
  return isNews && !nouns.includes(kind) ? `${toolName} (${kind})` : toolName;
}

/** In an indented or bulleted list, where the line ends that a position stands under. */
function headingEnd(text: string, at: number): number | undefined {
  const from = Math.max(0, at - LOOK_UP);
  const lines = text.slice(from, at).split("\n");
  const depthOf = (line: string): number => line.search(/[^ \t*-]|$/);
  const last = lines.pop() ?? "";
  const heading = lines.findLastIndex((line) => line.trim() !== "" && depthOf(line) < depthOf(last));
  return heading === -1 ? undefined : from + lines.slice(0, heading + 1).join("\n").length;
}

/** The key of the object that holds a token. The items of a list have the list's. */
function enclosingKey(text: string, { inside, start }: TextToken): string | undefined {
  if (inside && text[inside.at] === "[") inside = inside.parent;
  const isItem = inside?.parent && text[inside.parent.at] === "[";
  const at = inside ? (isItem ? inside.parent : inside)?.at : headingEnd(text, start);
  if (at === undefined || !/: ?$/.test(text.slice(Math.max(0, at - 2), at))) return undefined;
  return singular(labelAt(text, at).words[0]);
}

/** Whether a token is labelled as the id of what these nouns name, and not as that of an owner, parent or member. */
export function isIdOf(nouns: readonly string[], text: string, token: TextToken): boolean {
  const { value, start } = token;
  const label = labelAt(text, start);
  const { id, of = "" } = readLabel(label);
  const names = (word: string): boolean => word === "" || nouns.includes(word) || CREATED.has(word);
  const fits = (word = ""): boolean => names(word) || WRAPPERS.has(word) || word === A_VALUE;
  const isLabelled = (): boolean => {
    if (id) return fits(of);
    if (label.inPath) return nouns.includes(of);
    if (isBareNumber(value)) return label.words[1] === "created" && nouns.includes(of);
    if (value.length < DISTINCTIVE_LENGTH && prefixOf(value) === "") return false;
    if (label.isEmpty) return start < LOOK_BACK && /^\W*$/.test(text.slice(0, start));
    return isUuid(value) ? fits(of) : names(of);
  };
  return isLabelled() && fits(enclosingKey(text, token));
}

/** Whether the value at a position is labelled as the id of a request, which no later call can refer to. */
export function isTracing(text: string, at: number, toolName: string): boolean {
  if (!/id\W*$/i.test(text.slice(Math.max(0, at - 10), at))) return false;
  const label = labelAt(text, at);
  const { id, of = "" } = readLabel(label);
  const beside = label.words[2];
  const isOnlyThat = beside === undefined || beside === "x";
  return id === "id" && TRACING.has(of) && isOnlyThat && !split(toolName).map(singular).includes(of);
}

const MS_OF_UNIT = new Map([
  ...["ms", "millis", "milliseconds"].map((unit) => [unit, 1] as const),
  ...["s", "sec", "secs", "seconds"].map((unit) => [unit, 1000] as const),
]);
/** A server's word for how long it worked. */
const TOOK = wordSet("took elapsed");
/** These may also be said of a song, a job or a service. */
const LASTED = wordSet("in duration latency time runtime");
const TIMING = new RegExp([...TOOK, ...LASTED].join("|"), "i");
/** Room for a server that rounds up, or counts more than the call. */
const TOOK_SLACK_MS = 1000;

/** The unit that follows a number, as in `12ms` or `0.4 s`. */
export function unitAfter(
  text: string,
  { value, end }: Pick<TextToken, "value" | "end">,
): string | undefined {
  const unit = /^\d[\d.]* ?([a-z]+)/.exec(value + text.slice(end, end + 14))?.[1];
  return unit !== undefined && MS_OF_UNIT.has(unit) ? unit : undefined;
}

/** How long a call must have taken for this token to be its duration. Nothing if it is labelled as none. */
export function leastCallMs(text: string, token: TextToken): number | undefined {
  if (!/^\d+(?:\.\d+)?(?:m?s)?$/.test(token.value)) return undefined;
  // Most numbers are ruled out sooner by this than by their label.
  if (!TIMING.test(text.slice(Math.max(0, token.start - 30), token.start))) return undefined;
  const words = labelAt(text, token.start).words.slice(0, 3);
  const unit = unitAfter(text, token) ?? (MS_OF_UNIT.has(words[0] ?? "") ? words.shift() : undefined);
  const [nearest = ""] = words;
  const ms = Number.parseFloat(token.value) * (MS_OF_UNIT.get(unit ?? "") ?? 1);
  if (TOOK.has(nearest)) return ms - TOOK_SLACK_MS;
  return LASTED.has(nearest) && unit !== undefined ? ms - 1 : undefined;
}
