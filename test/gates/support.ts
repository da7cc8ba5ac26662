import type { ReportCase } from "../../src/core/case-result.js";
import type { GateWaiver } from "../../src/core/gates.js";
import { evidenceOfReport } from "../../src/report/evidence.js";
import { fail, pass, report, row } from "../report/fixtures.js";

/** A case that passed `passed` of `total` iterations. By default any rate passes it. */
export function rated(caseId: string, passed: number, total: number, extra: Partial<ReportCase> = {}) {
  const iterations = Array.from({ length: total }, (_, index) => (index < passed ? pass() : fail()));
  return row(caseId, iterations, { passThreshold: 0, ...extra });
}

export const STRICT = { passThreshold: 1 };

export const before = (...args: Parameters<typeof report>) =>
  evidenceOfReport(report(...args), { runId: "base" });
export const after = (...args: Parameters<typeof report>) =>
  evidenceOfReport(report(...args), { runId: "run" });

export const NOW = Date.UTC(2026, 4, 1);

export function waiver(extra: Partial<GateWaiver> = {}): GateWaiver {
  return {
    id: "w_1",
    suiteId: "s_notes",
    runId: "run",
    reason: "known regression",
    expiresAt: NOW + 3_600_000,
    createdAt: NOW - 1,
    createdBy: "u_1",
    createdByEmail: "owner@example.com",
    revokedAt: null,
    revokedBy: null,
    active: true,
    policySnapshot: null,
    ...extra,
  };
}
