import type { VNode } from "preact";
import type { Page } from "../../../cloud/wire/common.js";
import { Pager } from "./parts.js";
import { pathIn } from "./paths.js";

export interface PagePlace {
  isFirst: boolean;
  nextCursor?: string | undefined;
}

export type ListPage<Item> = Page<Item> & PagePlace;

/** An address may be older than its list. Past the end it gives the first page, since an empty one says "none". */
export async function pageOrFirst<Cursor, Item>(
  cursor: Cursor | undefined,
  load: (cursor: Cursor | undefined) => Promise<Page<Item>>,
): Promise<ListPage<Item>> {
  const page = await load(cursor);
  if (cursor === undefined || page.items.length > 0) return { ...page, isFirst: cursor === undefined };
  return { ...(await load(undefined)), isFirst: true };
}

/** Where a page of a counted list starts: at `from`, or past the end, where the last page does. */
export function pageStart(from: number, total: number, perPage: number): number {
  return from < total ? from : Math.max(0, Math.ceil(total / perPage) - 1) * perPage;
}

interface ListPagerProps {
  page: PagePlace;
  /** What it lists, in the plural. */
  of: string;
  projectId: string | undefined;
  path: string;
}

export function ListPager({ page: { isFirst, nextCursor }, of, projectId, path }: ListPagerProps): VNode {
  const pathTo = (cursor?: string): string => pathIn(projectId, path, { cursor });
  return (
    <Pager
      links={{ [`First ${of}`]: !isFirst && pathTo(), [`More ${of}`]: nextCursor && pathTo(nextCursor) }}
    />
  );
}
