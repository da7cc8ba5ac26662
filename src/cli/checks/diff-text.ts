import { CLASSIFICATIONS, type Classification, fails, joinPath } from "../../checks/diff/change.js";
import type { EntityChange, ServerDiff } from "../../checks/diff/diff.js";
import { groupsByKey } from "../../core/lists.js";
import { listSome, plural } from "../../core/text.js";
import { brief, indent, painter, type Style, some } from "../../report/terminal/style.js";
import { ENTITY_NAMES } from "./diff-report.js";

const MAX_LINES = 40;
/** From this many entities with the same change, they share one entry. */
const MIN_GROUP = 3;

const SECTIONS: Record<Classification, { heading: string; word: string; style: Style }> = {
  breaking: { heading: "Breaking", word: "breaking", style: "red" },
  undecided: { heading: "Undecided: not shown to be safe", word: "undecided", style: "yellow" },
  non_breaking: { heading: "Non-breaking", word: "non-breaking", style: "green" },
  informational: { heading: "Informational", word: "informational", style: "cyan" },
};

interface Line {
  classification: Classification;
  /** Such as `tool`. */
  kind: string;
  /** Of the entity; empty for the server itself. */
  id: string;
  change: string;
  /** A model reads it, so it is never left out of the list. */
  always: boolean;
}

function linesOf({ entityType, entityId, changeType, classification, fieldChanges }: EntityChange): Line[] {
  const { prefix, category } = ENTITY_NAMES[entityType];
  const subject = { kind: prefix, id: category === "protocol" ? "" : entityId };
  if (changeType !== "modified")
    return [{ ...subject, classification, change: `: was ${changeType}`, always: false }];
  return fieldChanges.flatMap(({ field, findings }) =>
    findings.map(({ path, classification, reason }) => ({
      classification,
      ...subject,
      change: `, ${joinPath(field, path)}: ${reason}`,
      always: ["description", "instructions"].includes(field) || reason.startsWith("description "),
    })),
  );
}

/** A new SDK or a new annotation changes every tool alike, which is said once. What fails is named in full. */
function entriesOf(lines: readonly Line[], failing: boolean): string[][] {
  const keyOf = ({ kind, change }: Line): string => kind + change;
  const groups = groupsByKey(lines, keyOf);
  return lines.flatMap((line) => {
    const { kind, id, change, always } = line;
    const group = groups.get(keyOf(line)) ?? [];
    if (always || group.length < MIN_GROUP) return [[brief(`${kind}${id && ` ${id}`}${change}`)]];
    if (line !== group[0]) return [];
    const names = group.map((each) => brief(each.id));
    return [[brief(plural(group.length, kind) + change), `  ${listSome(names, failing ? Infinity : 6)}`]];
  });
}

/** The changes, worst first, then the verdict. */
export function diffText({ changes, passed, failOn, currentSummary }: ServerDiff, color: boolean): string {
  const paint = painter(color);
  const verdict = passed ? paint("PASSED", "bold", "green") : paint("FAILED", "bold", "red");
  if (changes.length === 0)
    return `${verdict}  No changes (${plural(Number(currentSummary.tools), "tool")}).`;
  const all = changes.flatMap(linesOf);
  const sections = CLASSIFICATIONS.map((classification) => ({
    ...SECTIONS[classification],
    lines: all.filter((line) => line.classification === classification),
    failing: fails(classification, failOn),
  })).filter(({ lines }) => lines.length > 0);
  const body = sections.flatMap(({ heading, style, lines, failing }) => {
    const kept = lines.filter(({ always }) => always);
    const shown = some(
      entriesOf([...kept, ...lines.filter(({ always }) => !always)], failing),
      failing ? Infinity : Math.max(MAX_LINES, kept.length),
      (entry) => entry.map((text) => paint(text)),
      (count) => paint(`and ${count} more, which --format json lists`, "dim"),
    );
    return [paint(heading, "bold", style), ...indent(shown), ""];
  });
  const counts = sections.map(({ lines, word }) => `${lines.length} ${word}`).join(", ");
  return [...body, `${verdict}  ${counts} (--fail-on ${failOn})`].join("\n");
}
