// What the pages of a suite and of a case's history share: which runs they plot, and the ways to choose others.
import type { VNode } from "preact";
import * as z from "zod";
import { runPageQuery } from "../../../cloud/wire/common.js";
import type { Suite } from "../../../cloud/wire/suites.js";
import type { Db } from "../../db/database.js";
import { readModelResults } from "../../store/model-results.js";
import { type BranchRuns, readBranches, suiteRuns } from "../../store/trends.js";
import { type Drop, dropsOf } from "../../trends/drops.js";
import { linesOf, type TrendLine } from "../../trends/lines.js";
import { type PagePlace, pageOrFirst } from "../frame/paging.js";
import { Pager } from "../frame/parts.js";
import { branchName } from "./line-names.js";
import { axisByDate, axisByRun, type TimeAxis } from "./time-axis.js";

const [MOST_RUNS, FEW_RUNS] = [100, 20];
/** A suite with very many cases has fewer of its runs read. */
const MOST_CASE_RESULTS = 50_000;
const SHOWN_BRANCHES = 30;

export const trendQuery = z
  .object({
    branch: z.string().optional(),
    model: z.string().optional(),
    line: z.string().optional(),
    axis: z.enum(["runs"]).optional(),
    span: z.enum(["short"]).optional(),
  })
  .and(runPageQuery(30));
type TrendQuery = z.infer<typeof trendQuery>;

/** The page's own path, with these changes to its query. */
export type PathWith = (change: Partial<Record<keyof TrendQuery, string | number | undefined>>) => string;

/** `nextCursor` is of the runs before those that are plotted. */
export interface TrendView extends PagePlace {
  /** The main branch first. */
  branches: BranchRuns[];
  /** The one that is plotted. */
  branch: string;
  lines: TrendLine[];
  /** In the plotted runs, though found with the help of earlier ones. */
  drops: Drop[];
  runsRead: number;
}

export async function readTrendView(db: Db, suite: Suite, query: TrendQuery): Promise<TrendView> {
  const branches = (await readBranches(db, [suite.id])).get(suite.id) ?? [];
  const { branch = branches[0]?.name ?? "", model } = query;
  const limit = Math.max(FEW_RUNS, Math.min(MOST_RUNS, Math.floor(MOST_CASE_RESULTS / (suite.cases || 1))));
  const {
    items: runs,
    isFirst,
    nextCursor,
  } = await pageOrFirst(query.cursor, (cursor) => suiteRuns(db, suite.id, { branch, model, cursor, limit }));
  const results = await readModelResults(db, runs, { withCases: true });
  const plotted = new Set((query.span ? runs.slice(0, FEW_RUNS) : runs).map(({ id }) => id));
  const isWanted = (line: TrendLine): boolean =>
    (model ?? line.model) === line.model && (query.line ?? line.key) === line.key;
  return {
    ...{ branches, branch, isFirst, runsRead: runs.length },
    lines: linesOf(results.filter(({ run }) => plotted.has(run.id))).filter(isWanted),
    drops: narrowDrops(
      dropsOf(linesOf(results)),
      ({ line, point }) => isWanted(line) && plotted.has(point.run.id),
    ),
    nextCursor: plotted.size === runs.length ? nextCursor : undefined,
  };
}

export function narrowDrops(drops: readonly Drop[], keeps: (finding: Drop[0]) => boolean): Drop[] {
  return drops.flatMap((drop): Drop[] => {
    const [first, ...rest] = drop.filter(keeps);
    return first ? [[first, ...rest]] : [];
  });
}

export function axisOf(lines: readonly TrendLine[], { axis }: TrendQuery): TimeAxis {
  return (axis ? axisByRun : axisByDate)(lines.flatMap(({ points }) => points));
}

interface RunPagerProps {
  page: PagePlace;
  here: PathWith;
  anchor?: string;
}

export function RunPager({ page: { isFirst, nextCursor }, here, anchor = "" }: RunPagerProps): VNode {
  const older = nextCursor && here({ cursor: nextCursor }) + anchor;
  return <Pager links={{ "Newest runs": !isFirst && here({ cursor: undefined }), "Older runs": older }} />;
}

type Choice = [label: string, href: string, chosen: boolean];

function Choices({ name, choices }: { name: string; choices: Choice[] }): VNode {
  return (
    <nav class="choices" aria-label={name}>
      {choices.map(([label, href, chosen]) => (
        <a key={href} href={href} aria-current={chosen}>
          {label}
        </a>
      ))}
    </nav>
  );
}

export function TrendControls({
  view,
  query,
  here,
}: {
  view: TrendView;
  query: TrendQuery;
  here: PathWith;
}): VNode {
  const { branches, branch, runsRead, isFirst } = view;
  const { model, line, axis, span } = query;
  const names = new Set([...branches.slice(0, SHOWN_BRANCHES).map(({ name }) => name), branch]);
  const onBranch = (name: string): string => here({ branch: name, line: undefined, cursor: undefined });
  const runs = (count: number): string => `${isFirst ? "Last " : ""}${count} runs`;
  return (
    <div class="controls">
      <div class="branch-menu">
        <details class="menu" name="menu">
          <summary>
            <span>
              <small>Trends of</small> <b>{branchName(branch)}</b>
            </span>
          </summary>
          <ul class="card" aria-label="Branches">
            {[...names].map((name) => (
              <li key={name}>
                <a href={onBranch(name)} aria-current={name === branch}>
                  {branchName(name)}
                </a>
              </li>
            ))}
          </ul>
        </details>
      </div>
      {(model ?? line) !== undefined && (
        <Choices
          name="Filter"
          choices={[[`Only ${model || "one line"} ×`, here({ model: undefined, line: undefined }), true]]}
        />
      )}
      {runsRead > FEW_RUNS && (
        <Choices
          name="Runs plotted"
          choices={[
            [runs(runsRead), here({ span: undefined }), !span],
            [runs(FEW_RUNS), here({ span: "short" }), span === "short"],
          ]}
        />
      )}
      <Choices
        name="Spacing"
        choices={[
          ["By date", here({ axis: undefined }), !axis],
          ["Evenly spaced", here({ axis: "runs" }), axis === "runs"],
        ]}
      />
    </div>
  );
}
