import type { ComponentChildren, VNode } from "preact";
import { isLive } from "../../../cloud/wire/runs.js";
import { formatDuration, formatUsd } from "../../../report/format.js";
import { type Outcome, verdictOutcome } from "../../../report/outcomes.js";
import { Mark, Scroll } from "../../../report/views/parts.js";
import { VERDICT_WORDS } from "../../../report/wording.js";
import type { RunRow } from "../../store/runs.js";
import { Form } from "./fields.js";

export const DASH = "–";

type RunState = Pick<RunRow, "status" | "result">;

const STATUS_WORDS: Partial<Record<RunRow["status"], string>> = {
  pending: "Queued",
  running: "Running",
  grading: "Grading",
  cancelled: "Cancelled",
  timed_out: "Timed out",
};

/** The status `failed` says that the run broke off, so it must not read as the verdict. */
export function runWord({ status, result }: RunState): string {
  return result ? VERDICT_WORDS[result] : (STATUS_WORDS[status] ?? VERDICT_WORDS.notEstablished);
}

/** Null while it is under way. */
export function runOutcome({ status, result }: RunState): Outcome | null {
  return isLive(status) ? null : verdictOutcome(result ?? "notEstablished");
}

export function State({ outcome }: { outcome: Outcome | null }): VNode {
  if (outcome) return <Mark outcome={outcome} />;
  return (
    <span class="mark waiting" role="img" aria-label="not finished">
      •
    </span>
  );
}

/** Of what has ended. */
export function ResultMark({ result }: Pick<RunRow, "result">): VNode {
  return <Mark outcome={verdictOutcome(result ?? "notEstablished")} />;
}

/** Rounded, but never to 0% or 100% when it is neither. */
export function rateText(rate: number): string {
  const percent = Math.round(rate * 100);
  return `${rate > 0 && rate < 1 ? Math.min(99, Math.max(1, percent)) : percent}%`;
}

/** `3 passed, 1 failed`, without what there is none of. */
export function tallyText(counts: Record<string, number>): string {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return some.map(([word, count]) => `${count} ${word}`).join(", ");
}

export function orNothing(value: number | null | undefined, format: (value: number) => string): string {
  return value === null || value === undefined ? DASH : format(value);
}

export function timeText(ms: number): string {
  return new Date(ms).toISOString().slice(0, 16).replace("T", " ");
}

/** For a list, whose heading says UTC. On a phone, which shows no headings, it says so itself. */
export function Time({ at }: { at: number }): VNode {
  return <time>{timeText(at)}</time>;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}

export const FIGURE_HEADS = [">Cost", ">p95 latency"];

/** The cells under `FIGURE_HEADS`. */
export function FigureCells({ of }: { of: Pick<RunRow, "costUsd" | "p95DurationMs"> }): VNode {
  return (
    <>
      <td data-label="Cost" class="num">
        {orNothing(of.costUsd, formatUsd)}
      </td>
      <td data-label="p95" class="num">
        {orNothing(of.p95DurationMs, formatDuration)}
      </td>
    </>
  );
}

/** A pass rate as a bar and in figures. */
export function RateBar({
  passed,
  failed,
  unmeasured = 0,
}: {
  passed: number;
  failed: number;
  unmeasured?: number;
}): VNode {
  if (passed + failed === 0) return <>{DASH}</>;
  const rate = passed / (passed + failed);
  return (
    <span class="rate">
      <svg aria-hidden="true">
        <rect width={`${(100 * rate).toFixed(1)}%`} height="100%" />
      </svg>
      <span>{rateText(rate)}</span>
      <small>
        {passed}/{passed + failed}
        {unmeasured > 0 && `, ${unmeasured} not measured`}
      </small>
    </span>
  );
}

interface ListProps {
  name: string;
  /** A title that starts with `>` is that of a column of figures, whose cells have the class `num`. */
  head: string[];
  children: ComponentChildren;
}

export function List({ name, head, children }: ListProps): VNode {
  return (
    <Scroll name={name}>
      <table class="list">
        <thead>
          <tr>
            {head.map((title) => (
              <th key={title} scope="col" class={title.startsWith(">") ? "num" : undefined}>
                {title.replace(/^>/, "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </Scroll>
  );
}

export function Empty({ children, commands }: { children: ComponentChildren; commands: string[] }): VNode {
  return (
    <div class="card empty">
      <p>{children}</p>
      <pre>{commands.join("\n")}</pre>
    </div>
  );
}

/** Links to other pages of a list. Those without a path are left out. */
export function Pager({ links }: { links: Record<string, string | false | undefined> }): VNode | null {
  const shown = Object.entries(links).flatMap(([label, href]) => (href ? { label, href } : []));
  if (shown.length === 0) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {shown.map(({ label, href }) => (
        <a key={label} href={href}>
          {label}
        </a>
      ))}
    </nav>
  );
}

interface ConfirmProps {
  label: string;
  action: string;
  /** It destroys nothing. */
  mild?: boolean;
  children: string;
}

/** A step that cannot be undone, or that gives much, takes two clicks. */
export function Confirm({ label, action, mild, children }: ConfirmProps): VNode {
  return (
    <details class={mild ? "confirm mild" : "confirm"}>
      <summary>{label}</summary>
      <Form action={action}>
        <button type="submit" class={mild ? undefined : "danger"}>
          {children}
        </button>
      </Form>
    </details>
  );
}
