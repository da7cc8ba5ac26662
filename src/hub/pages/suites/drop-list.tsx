import type { VNode } from "preact";
import type { ToolChange } from "../../../core/run-tools.js";
import { plural } from "../../../core/text.js";
import { formatPercent } from "../../../report/format.js";
import { andMore } from "../../../report/sheet.js";
import { Facts } from "../../../report/views/parts.js";
import { ToolChanges } from "../../../report/views/tool-changes.js";
import type { Proportion } from "../../../verdict/statistics.js";
import type { Db } from "../../db/database.js";
import type { ModelResult } from "../../store/model-results.js";
import { readToolChanges } from "../../store/tool-changes.js";
import { readCaseTitles } from "../../store/trends.js";
import { editBetween } from "../../trends/case-history.js";
import { rateOf } from "../../trends/change-points.js";
import type { Drop, DropCause, DropFinding } from "../../trends/drops.js";
import { inTimeOrder, type TrendLine } from "../../trends/lines.js";
import { rateText, shortSha, tallyText, timeText } from "../frame/parts.js";
import { caseHistoryPath, runPath } from "../frame/paths.js";
import type { ChartFlag } from "./chart.js";
import { lineName } from "./line-names.js";

/** Older ones are listed without their tool changes, which their comparisons have. */
const MOST_EXPLAINED = 5;
const MOST_DROPS = 30;
const MOST_FINDINGS = 8;

/** A drop is headed by the first of these that it has. */
const HEADINGS: Record<DropCause, string> = {
  fell: "Dropped",
  model: "Failed under a new model",
  threshold: "Failed under a new threshold",
  minPassRate: "Failed under a new threshold",
  edited: "Failed after a suite change",
  new: "Failed after a suite change",
  unmarked: "Failed after a suite change",
  unsure: "Began to fail",
};

function hasCause(drop: Drop, wanted: string): boolean {
  return drop.some(({ cause }) => cause === wanted);
}

function headingOf(drop: Drop): string {
  const [, words] = Object.entries(HEADINGS).find(([cause]) => hasCause(drop, cause)) ?? [];
  const [{ line, base, point }] = drop;
  const isNext = !line.points.some((each) => inTimeOrder(base, each) < 0 && inTimeOrder(each, point) < 0);
  const [from, to] = [base.run.runNumber, point.run.runNumber];
  return `${words} ${isNext ? `in run ${to}` : `between runs ${from} and ${to}`}`;
}

/** What may be chance gets none. */
export function dropFlags(drops: readonly Drop[]): ChartFlag[] {
  return drops
    .slice(0, MOST_DROPS)
    .flatMap((drop, at) =>
      drop.every(({ cause }) => cause === "unsure")
        ? []
        : { point: drop[0].point, href: `#drop-${at + 1}`, text: headingOf(drop) },
    );
}

function triesText(tries: Proportion): string {
  return `${rateText(rateOf(tries))} (${tries.passed}/${tries.total})`;
}

function change(name: string, before: string | number | undefined, after: typeof before): string | false {
  return before !== after && `${name}: ${before ?? "none"} → ${after ?? "none"}`;
}

function thresholdNote({ cause, caseId, base, point }: DropFinding): string | undefined {
  const [before, after] = [base, point].map(({ cases }) => cases.find(({ id }) => id === caseId)?.threshold);
  if (before === undefined || after === undefined || before === after) return undefined;
  const text = `threshold ${formatPercent(before)} → ${formatPercent(after)}`;
  return cause === "threshold" ? text : `${text} is not the cause, but may hide an edit of the case`;
}

function notesOn(finding: DropFinding): (string | undefined)[] {
  const { cause, recovered } = finding;
  const notes: Partial<Record<DropCause, string>> = {
    edited: "the case was edited",
    new: "a new case",
    unmarked: "no longer a known failure",
    unsure: "may be chance",
  };
  const ofThreshold = ["threshold", "fell", "unsure"].includes(cause) ? thresholdNote(finding) : undefined;
  return [notes[cause], ofThreshold, recovered && `recovered in run ${recovered.run.runNumber}`];
}

/** All that differs between two runs but their tools. */
function otherChanges({ base, point }: DropFinding): string[] {
  const earlier = new Map(base.cases.map((counts) => [counts.id, counts]));
  const tally = { new: 0, edited: 0, "with another threshold": 0, removed: earlier.size };
  for (const counts of point.cases) {
    const before = earlier.get(counts.id);
    if (!before) tally.new++;
    else {
      tally.removed--;
      const measured = before.outcome !== "unmeasured" && counts.outcome !== "unmeasured";
      const edit = measured && editBetween(before, counts);
      if (edit) tally[edit === "edited" ? edit : "with another threshold"]++;
    }
  }
  const least = ({ setup: { minPassRate } }: ModelResult): string | undefined =>
    minPassRate === undefined ? undefined : formatPercent(minPassRate);
  return [
    change("Model", base.model, point.model),
    change("Agent", base.setup.agent, point.setup.agent),
    change("Least pass rate", least(base), least(point)),
    change("Most steps", base.setup.maxSteps, point.setup.maxSteps),
    tallyText(tally) && `Cases: ${tallyText(tally)}`,
  ].flatMap((text) => text || []);
}

function Commits({ finding: { base, point } }: { finding: DropFinding }): VNode {
  const [from, to] = [base.run.commitSha, point.run.commitSha];
  const short = (sha: string | null): VNode | string => (sha ? <code>{shortSha(sha)}</code> : "not recorded");
  if (!from && !to) return <>Not recorded</>;
  if (from === to) return <>Both runs were of {short(to)}</>;
  const areHashes = [from, to].every((sha) => /^[\da-f]{7,64}$/i.test(sha ?? ""));
  return (
    <>
      {short(from)} → {short(to)}{" "}
      {areHashes && <code class="command range">{`git log ${from?.slice(0, 12)}..${to?.slice(0, 12)}`}</code>}
    </>
  );
}

interface DropProps {
  drop: Drop;
  id: string;
  lines: readonly TrendLine[];
  titles: ReadonlyMap<string, string>;
  /** Undefined where they were not read. */
  tools: ToolChange[] | null | undefined;
}

function DropCard({ drop, id, lines, titles, tools }: DropProps): VNode {
  const [first] = drop;
  const { base, point } = first;
  const isOver = drop.every(({ recovered }) => recovered);
  const tone = isOver ? "is-over" : hasCause(drop, "fell") ? "is-failed" : "is-unsure";
  const runAt = ({ run, ranAt }: ModelResult): VNode => (
    <span class="when">
      <a href={runPath(run)}>Run {run.runNumber}</a>, {timeText(ranAt)} UTC
    </span>
  );
  const others = otherChanges(first);
  return (
    <article id={id} class={`card verdict drop ${tone}`}>
      <header class="bar">
        <h3>
          {headingOf(drop)} {isOver && <span class="flag over">recovered</span>}
          {drop.every(({ cause }) => cause === "unsure") && <span class="flag">too few tries to tell</span>}
        </h3>
        <a href={runPath(point.run, "/compare", { base: base.run.id })}>
          Compare runs {base.run.runNumber} and {point.run.runNumber}
        </a>
      </header>
      <ul class="findings">
        {drop.slice(0, MOST_FINDINGS).map((finding, at) => {
          const { caseId, line, before, after } = finding;
          const sides = [before, after].flatMap((tries) => (tries?.total ? triesText(tries) : []));
          return (
            <li key={at}>
              {caseId === undefined ? (
                "All cases together"
              ) : (
                <a href={caseHistoryPath(point.run, caseId)}>{titles.get(caseId) ?? caseId}</a>
              )}{" "}
              <span class="when">{sides.join(" → ")}</span>{" "}
              <small>{[lineName(line, lines), ...notesOn(finding)].filter(Boolean).join(" · ")}</small>
            </li>
          );
        })}
        {drop.length > MOST_FINDINGS && <li class="muted">{andMore(drop.length - MOST_FINDINGS)}</li>}
      </ul>
      <Facts
        facts={[
          [
            "Between",
            <>
              {runAt(base)} → {runAt(point)}
            </>,
          ],
          ["Commits", <Commits key="commits" finding={first} />],
          [
            "Suite, model",
            others.length > 0 ? others.map((text) => <div key={text}>{text}</div>) : "Unchanged",
          ],
          ["Tools", tools !== undefined && <ToolChanges changes={tools} />],
        ]}
      />
    </article>
  );
}

/** The drops, newest first, each with what changed between its two runs. */
export async function readDropList(
  db: Db,
  all: readonly Drop[],
  lines: readonly TrendLine[],
): Promise<VNode> {
  const drops = all.slice(0, MOST_DROPS);
  const named = drops.flatMap((drop) => drop.slice(0, MOST_FINDINGS)).reverse();
  const titles = await readCaseTitles(
    db,
    named.flatMap(({ caseId, point }) => (caseId === undefined ? [] : { caseId, runId: point.run.id })),
  );
  const tools = await Promise.all(
    drops
      .slice(0, MOST_EXPLAINED)
      .map(([{ base, point }]) =>
        base.setup.toolsHash && base.setup.toolsHash === point.setup.toolsHash
          ? []
          : readToolChanges(db, base.run.id, point.run.id),
      ),
  );
  const cards = drops.map((drop, at) => (
    <DropCard key={at} id={`drop-${at + 1}`} {...{ drop, lines, titles }} tools={tools[at]} />
  ));
  const older = cards.slice(MOST_EXPLAINED);
  return (
    <section id="drops">
      <h2>What broke, and when</h2>
      {cards.length === 0 && <p class="card muted">Nothing fell by more than chance in these runs.</p>}
      {cards.slice(0, MOST_EXPLAINED)}
      {older.length > 0 && (
        <details class="drawer">
          <summary>{plural(all.length - MOST_EXPLAINED, "earlier drop")}</summary>
          {older}
          {all.length > MOST_DROPS && <p class="muted">{andMore(all.length - MOST_DROPS)}</p>}
        </details>
      )}
    </section>
  );
}
