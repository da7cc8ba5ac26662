import { type SelectQueryBuilder, sql } from "kysely";
import type { Page, PageQuery } from "../../cloud/wire/common.js";

/**
 * One page of a query that selects a unique number as `seq`. The cursor is the last row's, so rows that come
 * or go meanwhile shift nothing. `column` is where that number comes from.
 */
export async function paged<Tables, From extends keyof Tables, Row extends { seq: number }>(
  query: SelectQueryBuilder<Tables, From, Row>,
  { limit, cursor }: PageQuery,
  order: "asc" | "desc" = "asc",
  column = "seq",
): Promise<Page<Omit<Row, "seq">>> {
  const key = sql.ref(column);
  const rest =
    cursor === undefined ? query : query.where(key, order === "asc" ? ">" : "<", sql`${cursor}::bigint`);
  const rows = (await rest
    .orderBy(key, order)
    .limit(limit + 1)
    .execute()) as Row[];
  return pageOfRows(rows, limit, ({ seq }) => String(seq));
}

/** `rows` has one more than `limit` if there is a next page. */
export function pageOfRows<Row extends { seq: number }>(
  rows: Row[],
  limit: number,
  cursorOf: (last: Row) => string,
): Page<Omit<Row, "seq">> {
  const last = rows.length > limit && rows[limit - 1];
  return {
    items: rows.slice(0, limit).map(({ seq: _seq, ...item }) => item),
    ...(last && { nextCursor: cursorOf(last) }),
  };
}

export function mapPage<From, To>(page: Page<From>, convert: (item: From) => To): Page<To> {
  return { ...page, items: page.items.map(convert) };
}
