import { matchesAll } from "../core/bounded.js";
import { messageOf, type Problem } from "../core/errors.js";
import { refuse } from "../core/refusal.js";
import { didYouMean, listSome } from "../core/text.js";
import { quote } from "./findings.js";
import type { ResolvedCase, ResolvedSuite } from "./types.js";

/** A case must meet all that are given. */
export interface CaseFilter {
  caseIds?: string[];
  tags?: string[];
  grep?: string;
}

function refuseFilter(problems: Problem[]): void {
  refuse(problems, {
    code: "CASE_SELECTION_INVALID",
    category: "usage",
    message: "These cases cannot be selected.",
  });
}

/** A misspelt tag among others would silently leave its cases out. */
function unknownTags(cases: ResolvedCase[], tags: string[]): Problem[] {
  const known = new Set(cases.flatMap((each) => each.tags ?? []));
  const listed =
    known.size > 0
      ? ` The tags are ${listSome([...known], 20)}.`
      : ' Give cases some, as in "tags: [smoke]".';
  return tags
    .filter((tag) => !known.has(tag))
    .map((tag) => ({ message: `No case has the tag ${quote(tag)}.${didYouMean(tag, known) || listed}` }));
}

function compiled(grep: string): RegExp | undefined {
  try {
    return new RegExp(grep, "i");
  } catch (error) {
    refuseFilter([{ message: `${messageOf(error)}. Put "\\" before a character that stands for itself.` }]);
    return undefined;
  }
}

function isMatch(pattern: RegExp, text: string): boolean {
  const { value, problem } = matchesAll([pattern], text);
  if (problem) refuseFilter([{ message: `The pattern ${pattern} ${problem}. Write a simpler one.` }]);
  return value === true;
}

/**
 * The `caseIds` for each suite with `tags` and `grep` applied, so that a run is marked and stored as one of
 * those ids. An id that names no enabled case stays, to be refused with the reason.
 */
export function filteredIds(
  suites: readonly ResolvedSuite[],
  { caseIds, tags, grep }: CaseFilter,
): (string[] | undefined)[] {
  if (tags === undefined && grep === undefined) return suites.map(() => caseIds);
  refuseFilter(
    unknownTags(
      suites.flatMap(({ cases }) => cases),
      tags ?? [],
    ),
  );
  const pattern = grep === undefined ? undefined : compiled(grep);
  const fits = ({ id, title, tags: own = [] }: ResolvedCase): boolean =>
    (!tags || own.some((tag) => tags.includes(tag))) &&
    (!pattern || [id, title, ...own].some((text) => isMatch(pattern, text)));
  const found = suites.map(({ enabledCases }) => {
    const fitting = new Map(enabledCases.map((each) => [each.id, fits(each)]));
    return (caseIds ?? [...fitting.keys()]).filter((id) => fitting.get(id) !== false);
  });
  if (found.every(({ length }) => length === 0)) {
    const asked = [
      caseIds && `is ${caseIds.map(quote).join(" or ")}`,
      tags && `has the tag ${tags.map(quote).join(" or ")}`,
      pattern && `has an id, title or tag that matches ${pattern}`,
    ];
    refuseFilter([{ message: `No enabled case ${asked.filter(Boolean).join(" and ")}.` }]);
  }
  return found;
}
