import type { GateWaiver } from "../core/gates.js";

function timeText(ms: number): string {
  return new Date(ms).toJSON()?.replace(/\.\d+Z$/, "Z") ?? "an unreadable time";
}

/** Why a waiver does not cover the run at the time `now`; undefined when it does. `active` alone is not trusted. */
export function whyNotInForce(waiver: GateWaiver, runId: string, now: number): string | undefined {
  if (waiver.runId !== runId) return "was granted for another run";
  const revoker = waiver.revokedByEmail ?? waiver.revokedBy;
  if (waiver.revokedAt !== null)
    return `was revoked at ${timeText(waiver.revokedAt)}${revoker ? ` by ${revoker}` : ""}`;
  if (!(now < waiver.expiresAt)) return `expired at ${timeText(waiver.expiresAt)}`;
  return waiver.active ? undefined : "is not active";
}

/** Who granted it, until when, and why. */
export function describeWaiver({ id, createdBy, createdByEmail, expiresAt, reason }: GateWaiver): string {
  return `Waiver ${id}, granted by ${createdByEmail ?? createdBy} until ${timeText(expiresAt)}: ${reason}`;
}
