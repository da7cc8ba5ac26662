export type { ImprovementReport } from "../authoring/improve/report.js";
export type { CiMetadata as EvalCiMetadata } from "../cloud/ci.js";
export type { CaseResult, IterationResult as SuiteFileIterationResult } from "../core/case-result.js";
export type { Cost } from "../core/cost.js";
export type { CaseDecision, EvalVerdictDecision, RunVerdict } from "../core/decision.js";
export type { Problem } from "../core/errors.js";
export { RunError as SuiteFileRunError } from "../core/errors.js";
export type { RunEvidence as GateInput } from "../core/evidence.js";
export { toJson } from "../core/exact-json.js";
export type { GatePolicy, GateReport } from "../core/gates.js";
export type { McpjamConnection } from "../core/hosted.js";
export type { Isolation, LaneValues } from "../core/isolation.js";
export type { Price } from "../core/model.js";
export type {
  DryRunReport,
  LocalRunReport,
  RunIssue,
  RunSetReport,
  SuiteFileRunResult,
  VariantReport,
} from "../core/result.js";
export type { Score } from "../core/scores.js";
export type {
  HttpServerConfig,
  ServerBinding,
  ServerConfig as MCPServerConfig,
  StdioServerConfig,
} from "../core/server.js";
export type { Entry as TranscriptEntry } from "../core/transcript.js";
export type { Variant } from "../core/variant.js";
export type {
  CustomCheck,
  CustomCheckCall,
  CustomCheckResult,
  CustomCheckTranscript,
} from "../grading/custom/types.js";
export type { RunSuiteFileOptions } from "../options/settings.js";
export type { ProgressEvent } from "../options/values.js";
export { renderStructuredRunHtml } from "../report/html.js";
export { renderStructuredRunJson } from "../report/json.js";
export { renderStructuredRunJUnitXml } from "../report/junit/run.js";
export { renderStructuredRunMarkdown } from "../report/markdown.js";
export { formatLocalEvalRunSummary } from "../report/terminal/summary.js";
export { PromptResult, type PromptResultData } from "./conversation/prompt-result.js";
export { EvalSuite, type EvalSuiteConfig } from "./evals/eval-suite.js";
export { EvalTest, mintCaseId } from "./evals/eval-test.js";
export {
  assertGate,
  evaluateGates,
  formatGateReport,
  GateError,
  gateInputFromRunResult,
  gateInputFromSuiteResult,
} from "./evals/gates.js";
export { calculateLatencyStats } from "./evals/totals.js";
export type {
  EvalIterationResult as IterationResult,
  EvalRunResult,
  EvalSuiteResult,
  EvalTestConfig,
  EvalTestRunOptions,
  LatencyStats,
} from "./evals/types.js";
export { type ImproveSuiteFileOptions, improveSuiteFile } from "./improve-suite-file.js";
export { MCPClientManager } from "./manager/manager.js";
export type { ManagedServerConfig, MCPClientManagerOptions, Tool } from "./manager/types.js";
export {
  evaluateToolCalls,
  matchAnyToolCall,
  matchNoToolCalls,
  matchToolArgument,
  matchToolArgumentWith,
  matchToolCallCount,
  matchToolCalls,
  matchToolCallsSubset,
  matchToolCallWithArgs,
  matchToolCallWithPartialArgs,
} from "./matchers.js";
export { dryRunSuiteFile, runSuiteFile } from "./run-suite-file.js";
export type { HostExecutor, HostRunnerConfig, PromptOptions } from "./runner/executor.js";
export { HostRunner } from "./runner/host-runner.js";
export { releaseMcpjamModelLeases } from "./runner/model-access.js";
export { hasToolCall, type StopCondition, stepCountIs } from "./runner/stop.js";
export type { Predicate, PredicateResult } from "./scoring/predicate-types.js";
export type {
  ScoreDefinition,
  ScoreOutcome,
  ScoreResult,
  Scorer,
  ScorerContext,
} from "./scoring/scorer-types.js";
export { definitionHash, type JudgeScorerOptions, judgeScorer, predicateScorer } from "./scoring/scorers.js";
export type {
  CustomProvider,
  EvalExpectedToolCall,
  EvalMatchOptions,
  EvalResultInput,
  EvalToolCallMatchResult,
  EvalTraceInput,
  EvalTraceSpan as EvalTraceSpanInput,
  EvalWidgetSnapshot as EvalWidgetSnapshotInput,
  Fault,
  LatencyBreakdown,
  MCPJamReportingConfig,
  Message as CoreMessage,
  ResultOverrides as PromptsToEvalResultOverrides,
  TokenUsage,
  ToolCall as EvalToolCall,
  ToolCall,
} from "./types.js";
export {
  detectEvalCiMetadata,
  reportEvalResults,
  reportEvalResultsSafely,
  uploadEvalArtifact,
} from "./upload/report.js";
export { createEvalRunReporter } from "./upload/reporter.js";
export {
  type CreateEvalRunReporterInput,
  type EvalArtifactFormat,
  EvalReportingError,
  type EvalRunReporter,
  type ReportEvalResultsInput,
  type ReportEvalResultsOutput,
  type RunToEvalResultsOptions,
  type SuiteRunToEvalResultsOptions,
  type UploadEvalArtifactInput,
} from "./upload/types.js";
