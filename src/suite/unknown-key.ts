import { isObject } from "../core/json.js";
import { likelyMeant } from "../core/similar-names.js";
import { didYouMean, listSome } from "../core/text.js";
import { childOf, keysAt, type SchemaPlace } from "./schema-walk.js";
import { NO_BREAK_ADVICE } from "./syntax-advice.js";

interface Advice {
  advice: string;
  /** The key that the unknown one stands in for. */
  meant?: string;
}

/** Pairs of a key and what the other version of the format calls it. */
const OTHER_VERSION = new Map([
  ["repetitions", "iterations"],
  ["iterations", "repetitions"],
  ["checks", "assertions"],
]);

/** Pairs of a key that other places or tools use and the one that says the same here. */
const SYNONYMS = new Map([
  ["arguments", "with"],
  ["args", "with"],
  ["name", "title"],
  ["prompts", "phrasings"],
]);

/** What the parts of a call are called elsewhere in the format, and in an entry of `calls`. */
const IN_CALLS = new Map([
  ["toolName", "tool"],
  ["name", "tool"],
  ["arguments", "with"],
  ["args", "with"],
]);

/** Pairs of a key and the one that says the opposite. */
const OPPOSITES = new Map([
  ["enabled", "disabled"],
  ["disabled", "enabled"],
  ["ignoreCase", "caseSensitive"],
  ["caseInsensitive", "caseSensitive"],
]);

/** What to do about a key that the mapping at `place` cannot have. */
export function adviceOn(key: string, place: SchemaPlace): Advice {
  const known = keysAt(place);
  const renamed = OTHER_VERSION.get(key);
  if (renamed && known.includes(renamed)) {
    return { advice: `In this schemaVersion it is called "${renamed}".`, meant: renamed };
  }
  const synonym = SYNONYMS.get(key);
  if (synonym && known.includes(synonym))
    return { advice: `Here it is called "${synonym}".`, meant: synonym };
  const here = known.includes("with") ? IN_CALLS.get(key) : undefined;
  if (here) return { advice: `Here it is called "${here}".`, meant: here };
  const opposite = OPPOSITES.get(key);
  const { value } = childOf(place, key);
  if (opposite && known.includes(opposite) && typeof value === "boolean")
    return { advice: `Write "${opposite}: ${!value}" instead.` };
  if (key.includes("\u00a0")) return { advice: NO_BREAK_ADVICE };
  if (key === "$schema") {
    return {
      advice: `Name the schema in a "# yaml-language-server: $schema=…" comment, or in your editor's settings.`,
    };
  }
  if (key === "kind" && known.includes("type"))
    return { advice: `An assertion has "type" or "kind", not both.` };

  const unused = known.filter((name) => childOf(place, name).value === undefined);
  const misspelt = likelyMeant(key, unused);
  const home = homeOf(key, place);
  // A key that is right at another level is more likely misplaced than misspelt, unless the two barely differ.
  if (misspelt && (!home || misspelt.replace(/s$/, "") === key.replace(/s$/, ""))) {
    return { advice: `Did you mean "${misspelt}"?`, meant: misspelt };
  }
  if (home) return home;
  // A call's expected arguments stand under two levels of "args", and one is easily forgotten.
  if (place.key === "args" && unused.includes("args")) return oneLevelDown("args");
  const repeated = didYouMean(key, known).trim();
  return { advice: repeated || `Remove it, or use one of: ${listSome(known, 20)}.` };
}

/** Where the key would be right: one level down, one level up, or among the suite's defaults. */
function homeOf(key: string, place: SchemaPlace): Advice | undefined {
  for (const name of keysAt(place)) {
    const child = childOf(place, name);
    // The key may itself be the tag of a union below, as "type" is when it lacks its indentation.
    const candidate = { ...child, value: isObject(child.value) ? child.value : place.value };
    if (keysAt(candidate).includes(key)) return oneLevelDown(name);
  }
  const inList = typeof place.key === "number";
  const entry = inList ? place.parent : place;
  if (keysAt(entry?.parent).includes(key))
    return { advice: `It belongs one level up, beside "${entry?.key}".` };
  if (
    inList &&
    entry?.key === "cases" &&
    entry.parent &&
    keysAt(childOf(entry.parent, "defaults")).includes(key)
  ) {
    return { advice: `It can only be set for the whole suite, inside "defaults".` };
  }
  return undefined;
}

function oneLevelDown(name: string): Advice {
  return { advice: `It belongs one level down, inside "${name}".`, meant: name };
}
