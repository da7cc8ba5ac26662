import * as z from "zod";
import type { RunRow } from "../../store/runs.js";

export const SUITE_PAGE = "/evals/suite/:suiteId";
export const HISTORY_PAGE = `${SUITE_PAGE}/history` as const;
export const RUN_PAGE = `${SUITE_PAGE}/runs/:runId` as const;

export type RunAddress = Pick<RunRow, "id" | "suiteId" | "projectId">;
type Query = Record<string, string | number | undefined>;

/** For a page that needs no project, and keeps the one that the user came from. */
export const projectQuery = z.object({ project: z.string().optional() });

/** Every page names its project in the query, unless the user is in none. */
export function pathIn(project: string | undefined, path: string, query: Query = {}): string {
  const pairs = Object.entries({ project, ...query }).filter(([, value]) => value !== undefined);
  if (pairs.length === 0) return path;
  return `${path}?${new URLSearchParams(pairs.map(([name, value]): [string, string] => [name, String(value)]))}`;
}

export function suitePath({ id, projectId }: { id: string; projectId: string }, query?: Query): string {
  return pathIn(projectId, `/evals/suite/${id}`, query);
}

/** The run's page, or one under it. */
export function runPath({ id, suiteId, projectId }: RunAddress, under = "", query?: Query): string {
  return pathIn(projectId, `/evals/suite/${suiteId}/runs/${id}${under}`, query);
}

/** A case's history on the run's branch. */
export function caseHistoryPath(
  { suiteId, projectId, branch }: Pick<RunRow, "suiteId" | "projectId" | "branch">,
  caseId: string,
): string {
  return pathIn(projectId, `/evals/suite/${suiteId}/history`, { case: caseId, branch: branch ?? "" });
}
