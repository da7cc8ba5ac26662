// The one order of runs: by when they ran, so that a late upload of an old report is not taken for the newest.
import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { Page, RunPageQuery } from "../../cloud/wire/common.js";
import type { Tables } from "../db/tables.js";
import { pageOfRows } from "../http/paging.js";
import type { ListedRun, RunRow } from "./runs.js";

export type RunPlace = Pick<RunRow, "ranAt" | "seq">;

export const NEWEST_FIRST = sql`ran_at desc, seq desc`;

export function ranBefore(a: RunPlace, b: RunPlace): boolean {
  return (a.ranAt - b.ranAt || a.seq - b.seq) < 0;
}

/** The runs before, or after, that place. */
export function ranBeside(side: "<" | ">", { ranAt, seq }: RunPlace): RawBuilder<boolean> {
  return sql`(runs.ran_at, runs.seq) ${sql.raw(side)} (${ranAt}::bigint, ${seq}::bigint)`;
}

/** Newest first. The cursor is the last run's place, so runs that come or go meanwhile shift nothing. */
export async function pagedRuns(
  runs: SelectQueryBuilder<Tables, "runs", RunRow>,
  { limit, cursor }: RunPageQuery,
): Promise<Page<ListedRun>> {
  const [ranAt = 0, seq = 0] = cursor?.split("-").map(Number) ?? [];
  const rest = cursor === undefined ? runs : runs.where(ranBeside("<", { ranAt, seq }));
  const rows = await rest
    .orderBy(NEWEST_FIRST)
    .limit(limit + 1)
    .execute();
  return pageOfRows(rows, limit, (last) => `${last.ranAt}-${last.seq}`);
}
