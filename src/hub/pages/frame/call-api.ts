import type { Page } from "../../../cloud/wire/common.js";
import { authorize } from "../../http/authorize.js";
import { checked } from "../../http/input.js";
import type { ApiRoute, Context } from "../../http/route.js";
import { type ListPage, pageOrFirst } from "./paging.js";
import { checkedFields } from "./refusals.js";

interface Call {
  params?: Record<string, string>;
  query?: Record<string, string | undefined>;
  body?: unknown;
}

/** Has the API do a page's work, so that both obey the same rules. The route is the one whose path has that end. */
export async function callApi<Reply>(
  context: Context,
  routes: readonly ApiRoute[],
  [method, ending]: [ApiRoute["method"], string],
  { params, query = {}, body = {} }: Call = {},
): Promise<Reply> {
  const api = routes.find((each) => each.method === method && each.path.endsWith(ending));
  if (!api) throw new Error(`No route answers ${method} ${ending}.`);
  const projectId = params?.projectId ?? context.project?.id ?? "";
  const reply = await api.handle({
    ...context,
    ...(await authorize(api, context, { projectId })),
    params: { ...context.params, projectId, ...params },
    query: api.query && checked(api.query, query, "query"),
    body: api.body && checkedFields(api.body, body),
  });
  return reply as Reply;
}

/** The page of one of the API's lists that the address names. */
export function listFromApi<Item>(
  context: Context,
  routes: readonly ApiRoute[],
  ending: string,
): Promise<ListPage<Item>> {
  const cursor = new URL(context.request.url).searchParams.get("cursor") ?? undefined;
  return pageOrFirst(cursor, (at) =>
    callApi<Page<Item>>(context, routes, ["GET", ending], { query: { cursor: at } }),
  );
}
