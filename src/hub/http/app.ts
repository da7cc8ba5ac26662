import { Hono } from "hono";
import { toJson } from "../../core/exact-json.js";
import { readStack } from "../../core/stack.js";
import { LoginThrottle } from "../auth/throttle.js";
import type { Hub } from "../hub.js";
import { errorPage } from "../pages/frame/page.js";
import { ROUTES } from "../routes/table.js";
import { authorize } from "./authorize.js";
import { ApiError, asFault, asRefusal } from "./errors.js";
import { checked, readRequestBody } from "./input.js";
import { checkOrigin, type Site } from "./origins.js";
import { type ApiRoute, type Context, route } from "./route.js";

export type App = (request: Request, address?: string) => Promise<Response>;

/** A route's own headers win. */
const USUAL_HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  // With `no-referrer` a browser would send its forms without an origin.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

const NO_ROUTE = route({
  method: "GET",
  path: "*",
  summary: "Anything else",
  access: "public",
  handle: () =>
    Promise.reject(
      new ApiError(
        "NOT_FOUND",
        "There is no such route. The API is under /api/v1, and /api/v1/openapi.json lists it.",
      ),
    ),
});

const NO_PAGE: ApiRoute = {
  ...NO_ROUTE,
  page: true,
  handle: () => Promise.reject(new ApiError("NOT_FOUND", "There is no such page.")),
};

function jsonResponse(body: unknown, status: number | undefined): Response {
  return new Response(toJson(body), { status, headers: { "content-type": "application/json" } });
}

function refusalResponse(error: ApiError, { page, errorBody }: ApiRoute, request: Request): Response {
  const { status, details, reply } = error;
  const response = page ? errorPage(error, request) : jsonResponse(errorBody?.(error) ?? reply, status);
  if (details?.retryAfterSeconds) response.headers.set("retry-after", String(details.retryAfterSeconds));
  if (response.status === 401) response.headers.set("www-authenticate", "Bearer");
  return response;
}

async function carryOut(
  definition: ApiRoute,
  url: URL,
  context: Omit<Context, "query" | "body" | "setStatus">,
): Promise<Response> {
  const query = definition.query && checked(definition.query, Object.fromEntries(url.searchParams), "query");
  const body =
    definition.body && checked(definition.body, await readRequestBody(context.request, definition), "body");
  let { status = 200 } = definition;
  const setStatus = (other: number): void => {
    status = other;
  };
  const reply = await definition.handle({ ...context, query, body, setStatus });
  return reply instanceof Response ? reply : jsonResponse(reply, status);
}

/** The hub as a function from a request to its response. */
export function createApp(hub: Hub, site: Site = {}, routes: readonly ApiRoute[] = ROUTES): App {
  const guesses = new LoginThrottle();

  async function answer(
    definition: ApiRoute,
    request: Request,
    params: Record<string, string>,
    address: string,
  ): Promise<Response> {
    const started = performance.now();
    // The pattern and not the URL, whose query may hold a code or a token.
    const logged: Record<string, unknown> = { method: request.method, route: definition.path, address };
    let response: Response;
    try {
      const url = new URL(request.url);
      const origin = checkOrigin(request, url, site);
      const caller = { hub, request, address, guesses };
      const projectId = params.projectId ?? url.searchParams.get("project") ?? undefined;
      const who = await authorize(definition, caller, { projectId, suiteId: params.suiteId }).catch(
        (denial: unknown) => definition.whenDenied?.(denial, caller) ?? Promise.reject(denial),
      );
      if (who instanceof Response) response = who;
      else {
        const { actor, project } = who;
        Object.assign(logged, { userId: actor?.user.id, keyId: actor?.keyId, projectId: project?.id });
        response = await carryOut(definition, url, { ...caller, ...who, origin, params });
      }
    } catch (error) {
      const refusal = asRefusal(error);
      if (!refusal) logged.error = [String(error), ...readStack(error)].join("\n    ");
      response = refusalResponse(refusal ?? asFault(error), definition, request);
    }
    for (const [name, value] of Object.entries(USUAL_HEADERS)) {
      if (!response.headers.has(name)) response.headers.set(name, value);
    }
    const ms = Math.round(performance.now() - started);
    hub.log[logged.error ? "error" : "info"]("request", { ...logged, status: response.status, ms });
    return response;
  }

  const app = new Hono<{ Bindings: { address: string } }>();
  for (const each of routes) {
    app.on(each.method, each.path, ({ req, env }) => answer(each, req.raw, req.param(), env.address));
  }
  app.notFound(({ req, env }) =>
    answer(req.header("accept")?.includes("text/html") ? NO_PAGE : NO_ROUTE, req.raw, {}, env.address),
  );
  return async (request, address = "") => app.fetch(request, { address });
}
