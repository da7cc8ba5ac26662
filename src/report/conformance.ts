import {
  type CheckResult,
  type ConformanceReport,
  type ConformanceResult,
  type ConformanceRun,
  type ConformanceScore,
  scoreOf,
  worstOutcome,
} from "../core/conformance.js";
import { toJson } from "../core/exact-json.js";
import { groupBy, sum } from "../core/lists.js";
import { plural } from "../core/text.js";
import { junitDocument, noVerdict, type TestCase, type TestSuite } from "./junit/document.js";
import { indent, type Paint, painter, type Style } from "./terminal/style.js";

const OUTCOME_STYLES = { passed: "green", failed: "red", incomplete: "yellow" } as const;

export function totalDuration(runs: readonly ConformanceRun[]): number {
  return sum(runs.map(({ result }) => result.durationMs));
}

export function scoreText({ score, passed, applicable, advisories }: ConformanceScore): string {
  if (score === null) return "no score, as no check applied";
  const advice = advisories > 0 ? `, ${plural(advisories, "warning")}` : "";
  return `${score}/100 (${passed} of ${plural(applicable, "applicable check")} passed${advice})`;
}

/** The document of `--reporter json-summary`. */
export function conformanceSummary({ suite, name, runs }: ConformanceReport): object {
  const results = runs.map(({ result }) => result);
  const outcome = worstOutcome(results);
  const reasons = new Set(results.flatMap(({ incompleteReason }) => incompleteReason ?? []));
  return {
    schemaVersion: 1,
    kind: `${suite}-conformance`,
    name,
    passed: outcome === "passed",
    outcome,
    incompleteReason: outcome === "incomplete" ? [...reasons].join(" ") : undefined,
    score: scoreOf(results),
    durationMs: totalDuration(runs),
    groups: runs.map(({ label, target, result }, index) => ({
      id: `${suite === "protocol" ? "mcp" : suite}-${index + 1}`,
      title: label,
      target,
      passed: result.passed,
      outcome: result.outcome,
      durationMs: result.durationMs,
      summary: result.summary,
      cases: result.checks.map((check) => ({
        ...check,
        error: check.error?.message,
        details: check.error?.details ?? check.details,
      })),
      readiness: result.readiness,
    })),
  };
}

type Test = Omit<TestCase, "classname">;

function testOf({ id, title, spec, status, skipReason, error, warnings, durationMs }: CheckResult): Test {
  const test = { id, name: `${title} [${id}]`, durationMs };
  if (!error) return { ...test, output: warnings?.map((warning) => `Warning: ${warning}`).join("\n") };
  if (status === "skipped")
    return { ...test, result: { tag: "skipped", message: `${skipReason}: ${error.message}` } };
  const details = error.details === undefined ? [] : [toJson(error.details, 2)];
  const body = [error.message, `${spec.level}: ${spec.url}`, ...details].join("\n");
  return { ...test, result: { tag: "failure", message: error.message, type: id, body } };
}

function testsOf({ checks, incompleteReason }: ConformanceResult): Test[] {
  const tests = checks.map(testOf);
  if (incompleteReason === undefined) return tests;
  return [
    ...tests,
    { id: "verdict", ...noVerdict("incomplete", `No verdict was reached. ${incompleteReason}`) },
  ];
}

/** JUnit XML. A run with no verdict has one `<error>`, so it is never green. */
export function conformanceJUnit({ name, runs }: ConformanceReport): string {
  const suites = runs.map(({ label, target, result }, index): TestSuite => {
    const twin = runs.some((other, at) => at !== index && other.label === label);
    const prefix = runs.length > 1 ? `${label}${twin ? ` (${index + 1})` : ""} › ` : "";
    return {
      name: label,
      durationMs: result.durationMs,
      properties: {
        "conformance.score": scoreOf([result]).score ?? "none",
        "conformance.summary": result.summary,
        "conformance.outcome": result.outcome,
      },
      tests: testsOf(result).map((test) => ({ ...test, name: prefix + test.name, classname: target })),
    };
  });
  return junitDocument(name, suites, totalDuration(runs));
}

function markOf({ status, skipReason, warnings }: CheckResult): [string, Style] {
  if (status === "passed") return warnings ? ["!", "yellow"] : ["✓", "green"];
  if (status === "failed") return ["✗", "red"];
  return skipReason === "could-not-run" ? ["?", "yellow"] : ["-", "dim"];
}

/** Checks that ran, a line each; then those that did not, gathered by their reason. */
function checkLines(checks: readonly CheckResult[], paint: Paint): string[] {
  const ran = checks.filter(({ status }) => status !== "skipped");
  const lines = ran.flatMap((check) => {
    const { id, title, spec, error } = check;
    const why = error ? [paint(error.message, "red"), paint(`${spec.level}: ${spec.url}`, "dim")] : [];
    return [`${paint(...markOf(check))} ${paint(title)} ${paint(id, "dim")}`, ...indent(why)];
  });
  const reasonOf = ({ skipReason, error }: CheckResult): string =>
    `${skipReason?.replaceAll("-", " ") ?? ""}: ${error?.message}`;
  const skipped = checks.filter(({ status }) => status === "skipped");
  const others = groupBy(skipped, reasonOf).map((group) => {
    const [first] = group;
    const [mark, style] = markOf(first);
    return paint(
      `${mark} ${group.length > 1 ? plural(group.length, "check") : first.id} ${reasonOf(first)}`,
      style,
    );
  });
  return [...lines, ...others];
}

/** What a person reads. It is safe for a terminal. */
export function conformanceText({ runs }: ConformanceReport, color: boolean): string {
  const paint = painter(color);
  const verdict = (outcome: ConformanceResult["outcome"]): string =>
    paint(outcome.toUpperCase(), "bold", OUTCOME_STYLES[outcome]);
  const blocks = runs.map(({ label, target, result }) =>
    [
      `${paint(label, "bold")} ${paint([target, ...(result.protocolVersions ?? [])].join(" "), "dim")}`,
      ...indent(checkLines(result.checks, paint)),
      `${verdict(result.outcome)} ${paint(result.summary)} (${result.durationMs} ms)`,
      ...(result.incompleteReason ? [paint(`No verdict was reached. ${result.incompleteReason}`)] : []),
    ].join("\n"),
  );
  const results = runs.map(({ result }) => result);
  const overall = runs.length > 1 ? [`${verdict(worstOutcome(results))} ${runsPassed(runs)}`] : [];
  return [...blocks, ...overall].join("\n\n");
}

export function runsPassed(runs: readonly ConformanceRun[]): string {
  return `${runs.filter(({ result }) => result.passed).length} of ${plural(runs.length, "run")} passed`;
}
