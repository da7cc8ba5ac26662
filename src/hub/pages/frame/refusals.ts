import type * as z from "zod";
import { DAY_MS } from "../../auth/tokens.js";
import { ApiError } from "../../http/errors.js";

/** A refusal of what was typed, with a message for each field at fault. */
export class FieldErrors extends ApiError {
  constructor(readonly byField: Record<string, string>) {
    super("VALIDATION_ERROR", "Nothing was changed. Correct what is marked, and send the form again.");
  }
}

/** A form that changed nothing, to be shown again as it was typed. */
export interface RefusedForm {
  /** Where it was sent, without the query. */
  path: string;
  typed: Record<string, string>;
  error: ApiError;
  byField: Record<string, string>;
}

/** For the faults that a schema has no words of its own for. */
function plainWords(issue: z.core.$ZodRawIssue): string {
  if (issue.code === "too_big" && issue.origin === "string")
    return `Use at most ${issue.maximum} characters.`;
  if (issue.code === "invalid_value") return "Choose one of the list.";
  return issue.input === undefined || issue.input === "" ? "Fill this in." : "This cannot be used here.";
}

export function checkedFields<T>(schema: z.ZodType<T>, fields: unknown): T {
  const { data, error } = schema.safeParse(fields, { error: plainWords });
  if (!error) return data;
  const faults = error.issues.toReversed().map(({ path, message }) => [String(path[0]), message]);
  throw new FieldErrors(Object.fromEntries(faults));
}

/** The time at which that many days will have passed. */
export function daysFromNow(typed: string | undefined, most: number): number {
  const days = /^\s*\d+\s*$/.test(typed ?? "") ? Number(typed) : 0;
  if (days >= 1 && days <= most) return Date.now() + days * DAY_MS;
  throw new FieldErrors({ days: `Give a whole number of days, from 1 to ${most}.` });
}
