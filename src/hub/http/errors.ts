import { ERROR_STATUS, type ErrorCode, type ErrorReply } from "../../cloud/wire/common.js";
import { RunError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { whyUnwritable } from "../health.js";

/** A refusal that the caller is shown. `details.retryAfterSeconds` is also sent as `Retry-After`. */
export class ApiError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details?: JsonObject,
    readonly status: number = ERROR_STATUS[code],
  ) {
    super(message);
  }

  get reply(): ErrorReply {
    return { code: this.code, message: this.message, details: this.details };
  }
}

/** A 400. Programs tell it from others by its `reason`. */
export function invalid(message: string, reason?: string): ApiError {
  return new ApiError("VALIDATION_ERROR", message, reason === undefined ? undefined : { reason });
}

/** The value, or a 404 that names what is missing. */
export function orNotFound<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null) throw new ApiError("NOT_FOUND", `There is no such ${what}.`);
  return value;
}

/** By PostgreSQL's error code: the limits that a caller's value can pass. */
const TOO_LARGE = new Map<unknown, string>([
  ["22003", "A number in the request is too large for the hub's database."],
  ["54000", "A name, id or model in the request is too long for the hub's database. Shorten it."],
]);

/** What the caller may be told of an error; nothing if it is the hub's own fault. */
export function asRefusal(error: unknown): ApiError | undefined {
  if (error instanceof ApiError) return error;
  const tooLarge = error instanceof Error && "code" in error && TOO_LARGE.get(error.code);
  if (tooLarge) return new ApiError("VALIDATION_ERROR", tooLarge);
  if (!(error instanceof RunError) || error.phase !== "validation") return undefined;
  return new ApiError("VALIDATION_ERROR", error.message, { reason: error.code, ...error.details });
}

/** What the caller is told of the hub's own fault. */
export function asFault(error: unknown): ApiError {
  const usual = "The hub could not answer. Try again; if it stays so, its log has the cause.";
  return new ApiError("INTERNAL_ERROR", whyUnwritable(error) ?? usual);
}

const UNIQUE_VIOLATION = "23505";

/** For `.catch`: a broken unique constraint becomes a 409. */
export function ifTaken(message: string): (error: { code?: string }) => never {
  return (error) => {
    throw error.code === UNIQUE_VIOLATION ? new ApiError("CONFLICT", message) : error;
  };
}
