import type { ToolChange } from "../core/run-tools.js";
import { cut, sharedPrefixLength } from "../core/text.js";
import { andMore, type Section } from "./sheet.js";

export const NO_TOOL_CHANGES = {
  same: "No tool changed.",
  unknown: "The tools are not recorded in both runs.",
};

const MAX_FINDINGS = 8;
const MAX_TEXT = 240;
const LEAD_IN = 60;

/** `changed`, with the reason if nothing can be shown of it. */
export function toolChangeNote({ change, description, findings }: ToolChange): string {
  if (!findings) return "changed, but one of the runs did not keep its definition";
  const unseen = change === "changed" && !description && findings.length === 0;
  return unseen ? "changed only in order, or in text that is redacted" : change;
}

/** Each side on a line, from just before their first difference. */
function descriptionLines({ before, after }: NonNullable<ToolChange["description"]>): string[] {
  const same = sharedPrefixLength(before, after);
  const isLong = Math.max(before.length, after.length) > MAX_TEXT;
  const from = isLong ? before.lastIndexOf(" ", same - LEAD_IN) + 1 : 0;
  return Object.entries({ "-": before, "+": after }).flatMap(([sign, text]) =>
    text ? `${sign} ${from > 0 ? "…" : ""}${cut(text.slice(from).replace(/\s+/g, " "), MAX_TEXT)}` : [],
  );
}

export function toolChangeSection(changes: readonly ToolChange[] | null): Section {
  const heading = "Tool definitions";
  if (!changes?.length) return { heading, items: [{ text: NO_TOOL_CHANGES[changes ? "same" : "unknown"] }] };
  const items = changes.map((change) => {
    const findings = (change.findings ?? []).map(
      ({ field, reason, breaking }) => `${field}: ${reason}${breaking ? " (breaking)" : ""}`,
    );
    const details = [
      ...(change.description ? descriptionLines(change.description) : []),
      ...findings.slice(0, MAX_FINDINGS),
      ...(findings.length > MAX_FINDINGS ? [andMore(findings.length - MAX_FINDINGS)] : []),
    ];
    return { label: change.tool, text: toolChangeNote(change), details };
  });
  return { heading, items };
}
