import { diffWords } from "diff";
import type { VNode } from "preact";
import type { ToolChange } from "../../core/run-tools.js";
import { andMore } from "../sheet.js";
import { NO_TOOL_CHANGES, toolChangeNote } from "../tool-changes.js";

const MAX_TOOLS = 50;
const MAX_FINDINGS = 20;
/** A text that differs by more words than this is a rewrite, and is shown as one. */
const MAX_EDITS = 200;

export const TOOL_CHANGE_STYLES = `
.tool-changes > li + li { margin-top: .6rem; padding-top: .6rem; border-top: 1px solid var(--line); }
.tool-changes > li > code { font-weight: 700; }
.tool-changes p { max-height: 20rem; overflow: auto; padding: .4rem .6rem; border-radius: 6px; background: var(--well); }
.tool-changes del { background: var(--fail-bg); color: var(--fail); }
.tool-changes ins { background: var(--pass-bg); color: var(--pass); }
.tool-changes del + ins { margin-left: .2rem; }
.tool-changes .flag { background: var(--fail-bg); color: var(--fail); white-space: nowrap; }
`;

function WordDiff({ before, after }: NonNullable<ToolChange["description"]>): VNode {
  const parts = diffWords(before, after, { maxEditLength: MAX_EDITS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return (
    <p>
      {parts.map(({ value, added, removed }, index) =>
        removed ? <del key={index}>{value}</del> : added ? <ins key={index}>{value}</ins> : value,
      )}
    </p>
  );
}

function Change({ change }: { change: ToolChange }): VNode {
  const { tool, description } = change;
  const findings = change.findings ?? [];
  return (
    <li>
      <code>{tool}</code> <small>{toolChangeNote(change)}</small>
      {description && <WordDiff {...description} />}
      <ul>
        {findings.slice(0, MAX_FINDINGS).map(({ field, reason, breaking }, index) => (
          <li key={index}>
            <code>{field}</code>: {reason} {breaking && <span class="flag">breaking</span>}
          </li>
        ))}
        {findings.length > MAX_FINDINGS && <li class="muted">{andMore(findings.length - MAX_FINDINGS)}</li>}
      </ul>
    </li>
  );
}

/** Each tool that differs between two runs, with what differs. Null: a run does not know its tools. */
export function ToolChanges({ changes }: { changes: readonly ToolChange[] | null }): VNode {
  if (!changes?.length) return <p class="card muted">{NO_TOOL_CHANGES[changes ? "same" : "unknown"]}</p>;
  return (
    <ul class="card tool-changes">
      {changes.slice(0, MAX_TOOLS).map((change) => (
        <Change key={change.tool} change={change} />
      ))}
      {changes.length > MAX_TOOLS && <li class="muted">{andMore(changes.length - MAX_TOOLS)}</li>}
    </ul>
  );
}
