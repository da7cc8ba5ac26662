import { messageOf } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { objectAt } from "../../core/json.js";
import { METHOD_NOT_FOUND } from "../../servers/link.js";
import { LIST_NAMES, LISTS, type ListName } from "../../servers/pages.js";
import { couldNotRun, Finished, violation } from "../conformance/check.js";
import type { CheckSession } from "./session.js";
import type { RpcExchange } from "./wire.js";

const MAX_PAGES = 2000;

export interface PagedList {
  pages: RpcExchange[];
  items: JsonObject[];
  /** Why the list could not be read to its end. */
  fault?: Finished;
}

/** Reads every page anew. */
export async function readPages(
  session: CheckSession,
  name: ListName,
  signal: AbortSignal,
): Promise<PagedList> {
  const { method } = LISTS[name];
  const listing: PagedList = { pages: [], items: [] };
  const broken = (message: string): PagedList => ({ ...listing, fault: new Finished(violation(message)) });
  const cursors = new Set<string>();
  let params = {};
  try {
    while (listing.pages.length < MAX_PAGES) {
      const page = await session.request(method, params, { signal });
      // No capability promises templates.
      if (name === "resourceTemplates" && page.error?.code === METHOD_NOT_FOUND) return listing;
      const { [name]: items, nextCursor: cursor } = session.resultOf(page);
      listing.pages.push(page);
      if (!Array.isArray(items)) return broken(`The result of ${method} has no "${name}" array.`);
      for (const item of items) listing.items.push(objectAt(item));
      if (typeof cursor !== "string") return listing;
      if (cursors.has(cursor)) {
        const fix = cursors.has("")
          ? ' An empty "nextCursor" is a cursor too: leave it out of the last page.'
          : "";
        return broken(`CURSOR_LOOP: ${method} repeats a cursor, so the list never ends.${fix}`);
      }
      cursors.add(cursor);
      params = { cursor };
    }
    const message = `${method} has not ended after ${MAX_PAGES} pages, which is the limit.`;
    return { ...listing, fault: new Finished(couldNotRun(message)) };
  } catch (error) {
    return error instanceof Finished
      ? { ...listing, fault: error }
      : broken(`${method}: ${messageOf(error)}`);
  }
}

export function listing(session: CheckSession, name: ListName, signal: AbortSignal): Promise<PagedList> {
  return session.once(name, () => readPages(session, name, signal));
}

/** For a check that needs a list and is not about it. An undeclared list is empty. */
export async function requireList(
  session: CheckSession,
  name: ListName,
  signal: AbortSignal,
): Promise<PagedList> {
  if (!session.declares(LISTS[name].capability)) return { pages: [], items: [] };
  const found = await listing(session, name, signal);
  if (found.fault)
    throw new Finished(couldNotRun(`It needs a list that could not be read. ${found.fault.message}`));
  return found;
}

/** Asks for every declared list, so that a check of all traffic has some even when it runs alone. */
export async function readAllLists(session: CheckSession, signal: AbortSignal): Promise<RpcExchange[]> {
  for (const name of LIST_NAMES) {
    if (session.declares(LISTS[name].capability)) await listing(session, name, signal);
  }
  return session.exchanges;
}
