import { sha256 } from "../../core/hash.js";
import { type Actor, actorOfKey, actorOfToken } from "../auth/actor.js";
import { KEY_PREFIX } from "../auth/keys.js";
import { projectFor, projectIdOfSuite } from "../auth/projects.js";
import { ApiError } from "./errors.js";
import { changesState } from "./origins.js";
import type { ApiRoute, Context } from "./route.js";
import { sessionIn } from "./session-cookie.js";

type Caller = Pick<Context, "hub" | "request" | "address" | "guesses">;

async function identify({ hub, request, address, guesses }: Caller): Promise<Actor> {
  const bearer = /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (bearer) {
    const isKey = bearer.startsWith(KEY_PREFIX);
    const actor = await (isKey ? actorOfKey(hub.db, bearer) : actorOfToken(hub.db, "access", bearer));
    if (actor) return actor;
    guesses.wrongSecret(address, sha256(bearer));
    throw new ApiError(
      "UNAUTHORIZED",
      isKey
        ? "The hub does not know this API key, or it was revoked or has expired. Use another."
        : "This is no API key, and no login that is still valid. Run `mcp-verdict cloud login`.",
    );
  }
  // A browser adds the cookie by itself, so a change counts only with an origin, which has been checked.
  const session = (!changesState(request) || request.headers.has("origin")) && sessionIn(request, hub);
  const actor = session && (await actorOfToken(hub.db, "session", session));
  if (actor) return actor;
  throw new ApiError("UNAUTHORIZED", "Send an API key as `Authorization: Bearer sk_…`, or sign in.");
}

/** Holds the caller to what the route's definition demands. */
export async function authorize(
  { access, manages }: ApiRoute,
  caller: Caller,
  { projectId, suiteId }: { projectId: string | undefined; suiteId?: string | undefined },
): Promise<Pick<Context, "actor" | "project">> {
  if (access === "public" || access === "own") return { actor: undefined, project: undefined };
  const actor = await identify(caller);
  if (manages && !actor.canManage) {
    throw new ApiError(
      "FORBIDDEN",
      "This key cannot manage users, projects, members or keys. Run `mcp-verdict cloud login`, or use a management key.",
    );
  }
  if (access === "hubAdmin" && !(actor.user.isAdmin && actor.canManage)) {
    throw new ApiError("FORBIDDEN", "Only an admin of the hub may do this.");
  }
  if (access === "user" || access === "hubAdmin") return { actor, project: undefined };
  const id = projectId ?? (suiteId && (await projectIdOfSuite(caller.hub, actor, suiteId))) ?? "default";
  return { actor, project: await projectFor(caller.hub, actor, id, access) };
}
