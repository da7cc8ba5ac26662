import { toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import { groupBy } from "../core/lists.js";
import type { Tally } from "../core/result.js";
import { defuseCiCommands, printable } from "../core/terminal.js";
import { junitDocument, type TestCase } from "./junit/document.js";
import { tallyOf } from "./outcomes.js";

export interface PlainCase {
  id: string;
  title: string;
  category: string;
  passed: boolean;
  classification?: string;
  error?: string;
  details?: JsonObject;
}

/** The report of a command whose cases simply pass or fail. Everything in it is redacted already. */
export interface CaseReport {
  schemaVersion: 1;
  kind: string;
  passed: boolean;
  summary: Tally & { byCategory: Record<string, Tally>; byClassification?: Record<string, number> };
  cases: readonly PlainCase[];
  durationMs: number;
  metadata: JsonObject;
}

export function caseReport(
  { kind, cases, durationMs, metadata }: Pick<CaseReport, "kind" | "cases" | "durationMs" | "metadata">,
  byClassification?: Record<string, number>,
): CaseReport {
  const byCategory = groupBy(cases, ({ category }) => category).map((group) => [
    group[0].category,
    tallyOf(group),
  ]);
  const summary = { ...tallyOf(cases), byCategory: Object.fromEntries(byCategory), byClassification };
  return { schemaVersion: 1, kind, passed: summary.failed === 0, summary, cases, durationMs, metadata };
}

function junit({ kind, durationMs }: CaseReport, cases: readonly PlainCase[]): string {
  const tests = cases.map(
    ({ id, title, category, passed, classification, error = title, details }): TestCase => {
      const test = { name: title, classname: `mcpjam.${kind}.${category}`, id };
      if (passed) return test;
      const body = details ? toJson(details) : error;
      return { ...test, result: { tag: "failure", message: error, type: classification ?? id, body } };
    },
  );
  return junitDocument(kind, [{ name: kind, durationMs, tests }], durationMs);
}

/** The document of a `--reporter`. `testCases` are the report's cases as JUnit is to list them. */
export function renderCases(
  report: CaseReport,
  reporter: "json-summary" | "junit-xml",
  testCases: readonly PlainCase[],
): string {
  if (reporter === "junit-xml") return junit(report, testCases);
  return defuseCiCommands(printable(toJson(report)));
}
