import * as z from "zod";
import type { GateWaiver } from "../../core/gates.js";
import { id, time } from "./common.js";

export const MAX_WAIVER_DAYS = 30;
export const MAX_WAIVER_MS = MAX_WAIVER_DAYS * 86_400_000;
export const MAX_REASON_CHARS = 500;

export const waiver: z.ZodType<GateWaiver> = z.object({
  id,
  suiteId: id,
  runId: id,
  reason: z.string(),
  expiresAt: time,
  createdAt: time,
  createdBy: id,
  createdByEmail: z.string().nullable(),
  revokedAt: time.nullable(),
  revokedBy: id.nullable(),
  revokedByEmail: z.string().nullish(),
  active: z.boolean().describe("Neither revoked nor expired, by the hub's clock"),
  policySnapshot: z.object({ minimumPassRate: z.number() }).nullable(),
});

export const newWaiver = z.strictObject({
  reason: z
    .string()
    .describe(`1 to ${MAX_REASON_CHARS} characters. What looks like a credential is redacted`),
  expiresAt: time.describe(`Milliseconds since 1970, at most ${MAX_WAIVER_DAYS} days from now`),
});
export type NewWaiver = z.infer<typeof newWaiver>;

export const waiverChange = z.object({
  status: z.enum(["created", "conflict", "revoked", "already_revoked"]),
  republishedChecks: z.int().min(0).describe("How many GitHub checks will be published again"),
  waiver,
});
export type WaiverChange = z.infer<typeof waiverChange>;

export const waiverInForce = z.object({ waiver: waiver.nullable() });
