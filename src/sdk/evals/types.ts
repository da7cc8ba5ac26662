import type { RunEvidence } from "../../core/evidence.js";
import type { Isolation, LaneValues } from "../../core/isolation.js";
import type { LocalRunReport } from "../../core/result.js";
import type { ToolPolicy } from "../../core/tools.js";
import type { EVAL_OPTIONS } from "../../options/settings.js";
import type { RunOptions } from "../../options/table.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import type { HostExecutor } from "../runner/executor.js";
import type { Predicate, PredicateResult } from "../scoring/predicate-types.js";
import type { EvaluationConfig, ScoreResult, Scorer } from "../scoring/scorer-types.js";
import type {
  EvalExpectedToolCall,
  EvalMatchOptions,
  EvalToolCallMatchResult,
  Fault,
  LatencyBreakdown,
  MCPJamReportingConfig,
  TokenCounts,
} from "../types.js";

export interface EvalTestConfig {
  /** Keeps a case's identity when it is renamed: 1 to 128 letters, digits, `-` or `_`. Without it, the name decides. */
  id?: string;
  /** Unique in its suite. */
  name: string;
  /**
   * False, a result whose `passed` is false, or a throw fails the iteration. Each iteration has its own clone of
   * the executor, and the checks see the prompts sent through it. With lanes, it is told the number and the folder
   * of its own.
   */
  test: (executor: HostExecutor, lane?: LaneValues) => boolean | Promise<boolean>;
  /** Held against all calls by `evaluateToolCalls`. A call that reached no server meets none. */
  expectedToolCalls?: EvalExpectedToolCall[];
  /** How `expectedToolCalls` are matched. Each option overrides the suite's. */
  matchOptions?: EvalMatchOptions;
  /** Any assertions that need no browser. They gate, unless their `role` is `advisory`. */
  predicates?: Predicate[];
  /** `judgeScorer`, `predicateScorer`, or your own. */
  scorers?: Scorer[];
  /** Its id in another system. It stands in for `id`, and ends the test's title in Vitest. */
  externalCaseId?: string;
  /** No tool may be called. */
  isNegativeTest?: boolean;
  /**
   * Destructive tools that the model may call, beside those that a gating check asks for. What `test` itself checks
   * cannot be read, so list such a tool here.
   */
  allow?: string[];
  /** Handed to scorers in their context. */
  expectedOutput?: string;
  /** The share of its iterations that must pass, from 0 to 1, for the report's verdict. Default: the run's. */
  passThreshold?: number;
}

/**
 * `record`, `replay`, `maxCostUsd` and `toolPolicy` hold for every `HostRunner` and `judgeScorer` that a test uses,
 * so an executor of your own must send its prompts through one. A recording belongs to the suite's name, or to the
 * id of a test that runs alone. It matches prompts in the order in which the test sends them, and holds only the
 * last attempt.
 */
export interface EvalTestRunOptions extends Pick<RunOptions, (typeof EVAL_OPTIONS)[number]> {
  /** For each test, up to 100,000. */
  iterations: number;
  /** For tests without one of their own. It decides the report, Vitest's tests and an empty gate. Default 1. */
  passThreshold?: number;
  /**
   * As in a suite file, with a `fixture` found from the working folder. By default, iterations run one at a time;
   * with it, those of all tests overlap. In a lane, every runner and manager reaches that lane's servers. Tools of
   * your own are not copied, so with one there is a single lane by default.
   */
  isolation?: Isolation;
  /** This many iterations of one test at once, and the tests one after another. Without lanes they share the server. */
  concurrency?: number;
  /** Further attempts after a throw or a timeout, never after false. The last is reported. Default 0, at most 10. */
  retries?: number;
  /** Bounds one attempt, without time spent waiting out a rate limit. Default 30000. */
  timeoutMs?: number;
  /** How many scorers run at once. Default 4. */
  scorerConcurrency?: number;
  /** For a scorer without a limit of its own. Default 60000. */
  scorerTimeoutMs?: number;
  /** With this share of a test's iterations measured, the others are left out of its rates. By default none is. */
  minCompletionRate?: number;
  /** As in a suite file. Without one, a destructive call is sent only if its test asks for it. */
  toolPolicy?: ToolPolicy;
  /** Called as each iteration ends. */
  onProgress?: (completed: number, total: number) => void;
  /** Gets the report of a test with failed or unmeasured iterations. */
  onFailure?: (report: string) => void;
  /** The upload's options. Each overrides the suite's. */
  mcpjam?: MCPJamReportingConfig;
}

export interface EvalIterationResult {
  outcome: "passed" | "failed" | "unmeasured";
  passed: boolean;
  /** Present exactly when it is unmeasured. */
  fault?: Fault;
  /** The fault's message, also beside a failure, or what the test threw. Redacted. */
  error?: string;
  /** One for each prompt, through whichever runner. */
  latencies: LatencyBreakdown[];
  /** The time of those prompts or, with none, of the test function. */
  durationMs: number;
  /** Of the same prompts, and of every attempt that was retried. */
  tokens: TokenCounts;
  retryCount: number;
  /** Those sent through the test's executor, which are what its checks see. */
  prompts: PromptResult[];
  scores: ScoreResult[];
  predicateResults?: PredicateResult[];
  toolMatch?: EvalToolCallMatchResult;
}

export interface LatencyStats {
  min: number;
  max: number;
  mean: number;
  p50: number;
  p95: number;
  count: number;
}

/** `iterations` is the sum of `successes`, `failures` and `unmeasured`. */
export interface Totals {
  iterations: number;
  successes: number;
  failures: number;
  unmeasured: number;
  /** Why too little was measured to say anything. With any, there is no rate, and a gate passes only if they could not change it. */
  gaps: string[];
  /** Of the measured iterations' prompts. */
  latency: Record<"e2e" | "llm" | "mcp", LatencyStats>;
}

/** What a run's record gives. The gaps in its evidence are only those that no policy makes up for. */
export interface EvalConclusion {
  report(): LocalRunReport;
  evidence(): RunEvidence;
}

/** The key under which a result holds its `EvalConclusion`. */
export const CONCLUSION = Symbol("conclusion");

export interface EvalRunResult extends Totals {
  [CONCLUSION]: EvalConclusion;
  caseId: string;
  name: string;
  /** Whether each iteration passed. An unmeasured one did not. */
  results: boolean[];
  iterationDetails: EvalIterationResult[];
  tokenUsage: TokenCounts & { perIteration: TokenCounts[] };
  latency: Totals["latency"] & { perIteration: LatencyBreakdown[] };
  evaluationConfig: EvaluationConfig;
  /** The option of that name that `run()` was given. */
  minCompletionRate?: number;
  /**
   * Of this test alone, for the renderers and the commands. It is redacted, and made when it is first read. For
   * `compare`, a case has changed if its checks, threshold or the source of its `test` have.
   */
  readonly report: LocalRunReport;
}

export interface FinishedTest {
  /** With the match options that were in force. */
  config: EvalTestConfig & { id: string };
  result: EvalRunResult;
}

/** A suite's run, or that of a test on its own. */
export interface FinishedRun {
  suiteName: string;
  /** The suite's upload options, overridden by those of `run()`. */
  mcpjam: MCPJamReportingConfig;
  tests: FinishedTest[];
  conclusion: EvalConclusion;
}

export interface EvalSuiteResult {
  [CONCLUSION]: EvalConclusion;
  /** By name. */
  tests: Map<string, EvalRunResult>;
  /** `accuracy` is of the measured iterations, and 0 when there are gaps. */
  aggregate: Totals & { accuracy: number; tokenUsage: { total: number; perTest: number[] } };
  /** For the renderers and the commands. It is made when it is first read. */
  readonly report: LocalRunReport;
}
