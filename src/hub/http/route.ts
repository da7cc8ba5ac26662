import type * as z from "zod";
import type { Project, Role } from "../../cloud/wire/accounts.js";
import { API_PREFIX } from "../../cloud/wire/common.js";
import type { Actor } from "../auth/actor.js";
import type { LoginThrottle } from "../auth/throttle.js";
import type { Hub } from "../hub.js";
import type { ApiError } from "./errors.js";

export const PROJECT = `${API_PREFIX}/projects/:projectId` as const;
export const SUITE = `${PROJECT}/eval-suites/:suiteId` as const;
export const RUN = `${PROJECT}/eval-runs/:runId` as const;

/**
 * - `public`: anyone.
 * - `own`: the handler checks a credential of its own kind, such as a lease.
 * - `user`: any key, login or session. `hubAdmin`: one of a hub admin.
 * - A role: at least that in the project `:projectId`, or on a page `?project=`, or else that of its suite.
 */
export type Access = "public" | "own" | "user" | "hubAdmin" | Role;

type ParamsIn<Path> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamsIn<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;

export interface Context<Who extends Access = Access, Path = string, Query = unknown, Body = unknown> {
  hub: Hub;
  request: Request;
  /** Where this caller reaches the hub, for links. */
  origin: string;
  /** The caller's IP address. */
  address: string;
  guesses: LoginThrottle;
  actor: Who extends "public" | "own" ? undefined : Actor;
  project: Who extends Role ? Project : undefined;
  params: Record<ParamsIn<Path>, string>;
  query: Query;
  body: Body;
  /** Answers with another status than the definition's. */
  setStatus(status: number): void;
}

/** All there is to a route. Its checks, its errors and its part of the OpenAPI document follow from this. */
export interface ApiRoute<
  Who extends Access = Access,
  Path extends string = string,
  Query = unknown,
  Body = unknown,
  Reply = unknown,
> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: Path;
  summary: string;
  access: Who;
  /** It can give someone lasting access, so an ordinary key is refused. */
  manages?: true;
  /** For a browser: errors are pages, strangers are sent to sign in, and OpenAPI leaves it out. */
  page?: true;
  query?: z.ZodType<Query>;
  /** Without it the body is left unread. */
  body?: z.ZodType<Body>;
  /** The body is `application/x-www-form-urlencoded`, unless it says that it is JSON. */
  form?: true;
  /** Default: 64 KiB. */
  maxBodyBytes?: number;
  reply?: z.ZodType<Reply>;
  /** Default: 200. */
  status?: number;
  /** For callers that expect another shape of error than `{code, message, details}`. */
  errorBody?(error: ApiError): object;
  /** Answers a caller who lacks `access`, or throws the denial on. */
  whenDenied?(denial: unknown, caller: Pick<Context, "hub" | "request">): Promise<Response>;
  handle(context: Context<Who, Path, Query, Body>): Promise<NoInfer<Reply> | Response>;
}

export function route<Who extends Access, Path extends string, Query, Body, Reply>(
  definition: ApiRoute<Who, Path, Query, Body, Reply>,
): ApiRoute {
  return definition as unknown as ApiRoute;
}
