import * as z from "zod";
import { isObject } from "../../core/json.js";

export const API_PREFIX = "/api/v1";

export const ERROR_STATUS = {
  VALIDATION_ERROR: 400,
  UNAUTHORIZED: 401,
  OAUTH_REQUIRED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  FEATURE_NOT_SUPPORTED: 422,
  RATE_LIMITED: 429,
  INTERNAL_ERROR: 500,
  SERVER_UNREACHABLE: 502,
  TIMEOUT: 504,
} as const;
export type ErrorCode = keyof typeof ERROR_STATUS;

export const errorReply = z.object({
  code: z.string(),
  message: z.string(),
  details: z.record(z.string(), z.unknown()).optional(),
});
export type ErrorReply = z.infer<typeof errorReply>;

export const id = z.string().min(1).max(200);
export const name = z.string().trim().min(1).max(200);
export const time = z.int().min(0).describe("Milliseconds since 1970");
export const deleted = z.object({ deleted: z.literal(true) });
export const DELETED = { deleted: true } as const;

/** An object that the engine made and that the hub passes on as it is. */
export function stored<T>(description: string): z.ZodType<T, T> {
  return z.custom<T>(isObject).meta({ type: "object", description });
}

export interface PageQuery {
  limit: number;
  cursor?: number | undefined;
}

const NOT_A_CURSOR = "Give the nextCursor of the previous page.";

function pageLimit(usual: number, most: number): z.ZodType<number> {
  return z.coerce.number().int().min(1).max(most).default(usual);
}

export function pageQuery(usual = 50, most = 200): z.ZodType<PageQuery> {
  const cursor = z.string().regex(/^\d{1,15}$/, NOT_A_CURSOR);
  return z.object({ limit: pageLimit(usual, most), cursor: cursor.transform(Number).optional() });
}

/** Runs are ordered by time, so their cursor has two numbers. */
export interface RunPageQuery {
  limit: number;
  cursor?: string | undefined;
}

export function runPageQuery(usual: number): z.ZodType<RunPageQuery> {
  const cursor = z.string().regex(/^\d{1,15}-\d{1,15}$/, NOT_A_CURSOR);
  return z.object({ limit: pageLimit(usual, 100), cursor: cursor.optional() });
}

export interface Page<Item> {
  items: Item[];
  nextCursor?: string | undefined;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().optional() });
}

/** Where the pages show a run. */
export function runPagePath(run: { projectId: string; suiteId: string; id: string }): string {
  return `/evals/suite/${run.suiteId}/runs/${run.id}?project=${run.projectId}`;
}
