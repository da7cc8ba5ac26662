import type { PromptResult } from "../conversation/prompt-result.js";
import type { EvalRunResult } from "../evals/types.js";
import type {
  EvalExpectedToolCall,
  EvalResultInput,
  MCPJamReportingConfig,
  ResultOverrides,
} from "../types.js";

export interface ReportingInput extends MCPJamReportingConfig {
  /** Runs of one name share a history. */
  suiteName: string;
  /** Accepted and not used: no server's address or credential is uploaded. */
  agent?: unknown;
  mcpClientManager?: unknown;
}

export interface ReportEvalResultsInput extends ReportingInput {
  results: EvalResultInput[];
}

export interface CreateEvalRunReporterInput extends ReportingInput {
  results?: EvalResultInput[];
}

export interface ReportEvalResultsOutput {
  /** Both are empty when nothing was uploaded. */
  suiteId: string;
  runId: string;
  projectId?: string;
  status: "completed" | "failed";
  /** Test for `passed`. `inconclusive`: too little was measured or nothing was uploaded, and `reason` says what. */
  result: "passed" | "failed" | "inconclusive";
  reason?: string;
  /** `total` is `passed + failed`, and `passRate` is from 0 to 1. */
  summary: { total: number; passed: number; failed: number; passRate: number; unmeasured: number };
}

export type EvalArtifact = string | Uint8Array | Record<string, unknown>;

export type EvalArtifactFormat = "junit-xml" | "jest-json" | "vitest-json" | "custom";

export interface UploadEvalArtifactInput extends ReportingInput {
  /**
   * The report's content, not its path. Each test is a result: a skipped one is in no rate, and an `<error>` is not
   * measured, so the run cannot pass.
   */
  artifact: EvalArtifact;
  format: EvalArtifactFormat;
  /** For the format `custom`. */
  customParser?: (artifact: EvalArtifact) => EvalResultInput[];
}

export interface RunToEvalResultsOptions {
  /** The case's title. For a suite's run, it stands before each test's name. */
  casePrefix?: string;
  /** This and `model` default to those of the iteration's prompts. */
  provider?: string;
  model?: string;
  expectedToolCalls?: EvalExpectedToolCall[];
  /** Which prompt is the `query`. Default `first`. */
  promptSelector?: "first" | "last";
  /** Default: the reporter's. */
  failOnToolError?: boolean;
}

export interface SuiteRunToEvalResultsOptions extends Omit<RunToEvalResultsOptions, "expectedToolCalls"> {
  /** By the test's name. */
  expectedToolCallsByTest?: Record<string, EvalExpectedToolCall[]>;
}

/** Each `add` buffers. Each `record` also sends, once 200 results or 1 MiB are waiting. */
export interface EvalRunReporter {
  add(result: EvalResultInput): void;
  record(result: EvalResultInput): Promise<void>;
  addFromPrompt(prompt: PromptResult, overrides?: ResultOverrides): void;
  recordFromPrompt(prompt: PromptResult, overrides?: ResultOverrides): Promise<void>;
  /** Several turns as one result. */
  addFromPrompts(prompts: PromptResult[], overrides?: ResultOverrides): void;
  recordFromPrompts(prompts: PromptResult[], overrides?: ResultOverrides): Promise<void>;
  addFromRun(run: EvalRunResult, options?: RunToEvalResultsOptions): void;
  recordFromRun(run: EvalRunResult, options?: RunToEvalResultsOptions): Promise<void>;
  addFromSuiteRun(tests: Map<string, EvalRunResult>, options?: SuiteRunToEvalResultsOptions): void;
  recordFromSuiteRun(
    tests: Map<string, EvalRunResult>,
    options?: SuiteRunToEvalResultsOptions,
  ): Promise<void>;
  flush(): Promise<void>;
  /**
   * Ends the run. Unless `strict`, results that could not be sent get one more try; if that fails, it warns and
   * gives local counts with empty ids.
   */
  finalize(): Promise<ReportEvalResultsOutput>;
  getAddedCount(): number;
  getBufferedCount(): number;
  /** A run that ends with fewer results is no pass. */
  setExpectedIterations(count: number): void;
}

/** An upload did not reach the hub, or the hub refused it. */
export class EvalReportingError extends Error {
  override readonly name = "EvalReportingError";
  readonly code = "EVAL_REPORTING_ERROR";
  /** Undefined when no answer came. */
  readonly statusCode: number | undefined;
  readonly attemptCount: number;
  readonly endpoint: string | undefined;
  readonly isBillingLimitReached: boolean;

  constructor(
    message: string,
    facts: {
      statusCode?: number;
      attemptCount?: number;
      endpoint?: string;
      isBillingLimitReached?: boolean;
    } = {},
  ) {
    super(message);
    this.statusCode = facts.statusCode;
    this.attemptCount = facts.attemptCount ?? 0;
    this.endpoint = facts.endpoint;
    this.isBillingLimitReached = facts.isBillingLimitReached ?? false;
  }
}
