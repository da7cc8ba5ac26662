import { agentText } from "../../core/agent.js";
import type { CaseSummary, ReportCase } from "../../core/case-result.js";
import { toJson } from "../../core/exact-json.js";
import { groupBy } from "../../core/lists.js";
import type { LocalRunReport, ReportDocument, RunSetReport } from "../../core/result.js";
import { listSome } from "../../core/text.js";
import { caseRateText } from "../case-standing.js";
import { decisionProperties } from "../decision-summary.js";
import { caseOutcomeOf, hasSeveralRuns, isRunSet, runsOf } from "../outcomes.js";
import { whyPartial } from "../partial.js";
import { formatLocalEvalRunSummary } from "../terminal/summary.js";
import { caseError, costText, pooledText, runName, setWords, whyWithheld } from "../wording.js";
import { type Attributes, junitDocument, noVerdict, type TestCase, type TestSuite } from "./document.js";

export interface JUnitOptions {
  /** Put each case's transcripts in its `<system-out>`. Default false. */
  transcripts?: boolean;
}

/** JUnit XML. `<failure>` is a measured failure; a run with no verdict has one `<error>`, so it is never green. */
export function renderStructuredRunJUnitXml(
  report: ReportDocument,
  { transcripts = false }: JUnitOptions = {},
): string {
  const inSet = isRunSet(report);
  const suites = runsOf(report).map((run) => runSuite(run, inSet, transcripts, hasSeveralRuns(report)));
  if (inSet) suites.push(...report.notRun.map((entry) => notRunSuite(entry, report)));
  if (inSet && suites.length === 0)
    suites.push(notRunSuite({ file: report.kind, code: "NO_RUNS", message: "No file was given." }, report));
  return junitDocument(report.kind, suites, report.durationMs);
}

function classOf({ kind }: ReportDocument, category: "eval-case" | "run"): string {
  return `mcpjam.${kind.replace(/-set$/, "")}.${category}`;
}

function runSuite(
  report: LocalRunReport,
  inSet: boolean,
  transcripts: boolean,
  amongOthers: boolean,
): TestSuite {
  const { verdict, metadata, run } = report;
  const prefix = inSet ? `${runName(report)} › ` : "";
  const twins = new Set(groupBy(report.cases, ({ title }) => title).flatMap((rows) => (rows[1] ? rows : [])));
  const tests = report.cases.flatMap((summary, index): TestCase[] => {
    const row = metadata.cases[index];
    if (!row) return [];
    const name = `${prefix}${summary.title}${twins.has(summary) ? ` (${summary.id})` : ""}`;
    const result = caseResult(report, summary, row);
    const output = caseOutput(row, transcripts);
    return [
      { name, classname: classOf(report, "eval-case"), durationMs: summary.durationMs, result, output },
    ];
  });
  // A pooled rate can fail a run in which every case met its own threshold.
  if (verdict === "failed" && run.pooled && !tests.some(({ result }) => result?.tag === "failure")) {
    const message = pooledText(run.pooled);
    const result = { tag: "failure", message, body: message } as const;
    tests.push({ name: `${prefix}Pass rate`, classname: classOf(report, "run"), result });
  }
  if (verdict === "inconclusive" || verdict === "notEstablished") {
    const issues = listSome([...new Set(metadata.issues.map(({ message }) => message))], 3);
    const message = ["No verdict was reached.", ...whyWithheld(report), issues];
    tests.push({
      ...noVerdict(verdict, message.join(" ").trimEnd(), prefix),
      classname: classOf(report, "run"),
    });
  }
  return {
    name: inSet ? runName(report) : report.kind,
    file: run.file,
    timestamp: run.startedAt,
    durationMs: report.durationMs,
    properties: { ...propertiesOf(report), ...summaryProperties(report) },
    tests,
    output: formatLocalEvalRunSummary(report, { amongOthers }),
  };
}

function caseResult(report: LocalRunReport, summary: CaseSummary, row: ReportCase): TestCase["result"] {
  const caseOutcome = caseOutcomeOf(row);
  if (caseOutcome === "passed") return undefined;
  const message = summary.error ?? caseError(row);
  const { toolChoice: _, iterations, ...details } = summary.details;
  // A table has thousands of iterations, and those that passed explain nothing.
  const told = row.rows ? iterations.filter(({ taskVerdict }) => taskVerdict !== "passed") : iterations;
  const body = toJson({ ...details, iterations: told }, 2);
  if (caseOutcome === "unmeasured") return { tag: "skipped", message, body };
  if (row.knownFailure) return { tag: "skipped", message: `Known failure: ${message}`, body };
  if (report.verdict === "failed") return { tag: "failure", message, body };
  const why =
    report.verdict === "passed"
      ? "Within the run's minimum pass rate"
      : "Evidence only, as the run reached no verdict";
  return { tag: "skipped", message: `${why}: ${message}`, body };
}

function caseOutput(row: ReportCase, transcripts: boolean): string {
  const { effectiveModel, rail, cost, evaluationConfigHash, iterations } = row;
  const rate = caseRateText(row);
  const facts = `Model: ${effectiveModel} (${rail})\nCost: ${costText(cost)}\nEvaluators: ${evaluationConfigHash}${rate && `\nWith 95% intervals: ${rate}`}`;
  if (!transcripts) return facts;
  const kept = iterations.map(({ iterationNumber, transcript }) => ({ iterationNumber, transcript }));
  return `${facts}\n${toJson(kept, 2)}`;
}

function notRunSuite({ file, code, message }: RunSetReport["notRun"][number], set: RunSetReport): TestSuite {
  const lead = set.kind === "eval-run-set" ? "The run" : "The file";
  const test = noVerdict(code, `${lead} ${setWords(set).missing}. ${message}`, `${file} › `);
  return {
    name: file,
    file,
    properties: { verdict: "notEstablished", ...summaryProperties(set) },
    tests: [{ ...test, classname: classOf(set, "run") }],
  };
}

function summaryProperties({ decisionSummary }: ReportDocument): Attributes {
  if (!decisionSummary) return {};
  return { ...decisionProperties(decisionSummary), decisionSummary: toJson(decisionSummary) };
}

function propertiesOf(report: LocalRunReport): Attributes {
  const { verdict, metadata, run } = report;
  const partial = whyPartial(report);
  const { execution, selection, cases } = metadata;
  const { usd, tokens, calls, pricesAsOf } = run.cost;
  return {
    execution: execution.mode,
    engine: execution.engine,
    ...(run.agents && { agents: run.agents.map(agentText).join(", ") }),
    host: execution.host.templateId ?? "none",
    verdictAuthority: metadata.verdictAuthority,
    verdict,
    termination: metadata.termination,
    complete: String(metadata.complete),
    unit: metadata.population.unit,
    "suite.sourceHash": metadata.suite.sourceHash,
    judge: `configured-not-run:${cases.filter(({ judge }) => judge.effective.enabled && !judge.run).length}`,
    ...(run.hub ? { runId: run.hub.runId } : run.origin ? { origin: run.origin } : { upload: "off" }),
    inference: run.inference,
    ...(partial && { partial }),
    ...(run.regradeOf && { regradeOf: run.regradeOf }),
    selection: selection.requested?.join(",") ?? "all",
    servers: execution.servers.map(({ name, source }) => `${name}=${source ?? "code"}`).join(","),
    "cost.usd": usd === null ? "unknown" : usd.toFixed(6),
    "cost.pricesAsOf": pricesAsOf,
    "cost.calls": calls,
    ...Object.fromEntries(Object.entries(tokens).map(([kind, count]) => [`tokens.${kind}`, count])),
  };
}
