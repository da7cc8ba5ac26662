import { likelyMeant, wordsOf } from "../core/similar-names.js";

/** How to write what people ask for under names of their own. The patterns read the name's words. */
const RECIPES: [asked: RegExp, advice: string][] = [
  [
    /^(?=.*\b(?:not|excludes?)\b).*\b(?:results?|output)\b/,
    'To forbid a text in results, use "toolResultMatches" with min: 0 and max: 0.',
  ],
  [
    /^(?=.*\b(?:not|excludes?)\b).*\b(?:called with|input|arguments?|args)\b/,
    'To forbid arguments, use "toolInputMatches" with min: 0 and max: 0.',
  ],
  [
    /^(?=.*\b(?:not|excludes?)\b).*\b(?:i?contains?|match(?:es)?|includes?|excludes?|regex)\b/,
    "To forbid a text in the answer, write { type: not, assertion: { type: answer, answer: TEXT } }.",
  ],
  [
    /^(?:has |is )?(?:tool )?errors?$/,
    'To forbid errors, use "noToolErrors". To expect one, use "toolResultContains" with its text.',
  ],
  [/\bcalled after\b/, 'Use "toolCalledBefore", with the two tools the other way round.'],
  [/^tool (?:was |is )?(?:called|used)$/, 'Did you mean "toolCalledAtLeastOnce"?'],
  [/^(?:response |answer )?(?:equals?|is)$/, 'Use "responseCloseTo" with maxDistance: 0.'],
  [/^(?:response |answer )?(?:icontains|includes?)$|^contains$/, 'Did you mean "responseContains"?'],
  [/^(?:response |answer )?regex$/, 'Did you mean "responseMatches"?'],
  [/^(?:javascript|js|script|code|function)$/, 'To grade with your own function, use "custom".'],
  [/^(?:or|one of|either)$/, 'Did you mean "anyOf"?'],
  [/\b(?:judge|rubric)\b/, 'To have a model grade the answer, set "judge" in the defaults or in the case.'],
];

/** What to write instead of an assertion type that is none of `types`. */
export function adviceOnType(type: string, types: readonly string[]): string {
  const words = wordsOf(type).join(" ");
  const [, recipe] = RECIPES.find(([asked]) => asked.test(words)) ?? [];
  if (recipe) return recipe;
  const meant = likelyMeant(type, types);
  return meant ? `Did you mean "${meant}"?` : "The types are listed in docs/assertions.md.";
}
