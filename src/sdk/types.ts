import type { CaseResult } from "../core/case-result.js";
import type { JsonObject } from "../core/json.js";

export type ResultOverrides = Partial<EvalResultInput> & { failOnToolError?: boolean };

export interface TokenCounts {
  total: number;
  input: number;
  output: number;
}

export interface ToolCall {
  toolName: string;
  arguments: JsonObject;
}

export interface EvalExpectedToolCall {
  toolName: string;
  arguments?: JsonObject;
}

export interface EvalMatchOptions {
  /** `strict` pairs by position; `superset` in order, with gaps allowed. Default `ignore`. */
  toolCallOrder?: "ignore" | "strict" | "superset";
  /**
   * Default `partial`: each expected top-level key is equal, and a value of `string`, `number`, `boolean`,
   * `object`, `array` or `"null"` tests the type, and `any` that the key is there.
   */
  argumentMatching?: "partial" | "exact" | "ignore";
  /** Default null, for no limit. */
  maxExtraToolCalls?: number | null;
  /** False is `maxExtraToolCalls: 0`. */
  allowExtraToolCalls?: boolean;
}

export interface EvalToolCallMatchResult {
  passed: boolean;
  missing: ToolCall[];
  extra: ToolCall[];
  /** Calls that were made in the wrong place. Each is in `missing` and `extra` too. */
  outOfOrder: { toolName: string; expectedIndex: number; actualIndex: number }[];
  argumentMismatches: { toolName: string; expectedArgs: JsonObject; actualArgs: JsonObject }[];
}

export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
}

/** Without time spent waiting out a rate limit. */
export interface LatencyBreakdown {
  e2eMs: number;
  llmMs: number;
  mcpMs: number;
}

/** The model that answered a prompt, as a report names it. */
export type ModelOfPrompt = Pick<CaseResult, "effectiveModel" | "provider" | "rail">;

/** Why something was not measured. */
export interface Fault {
  /**
   * A gate can pass in spite of these, if it would with them counted as failures:
   * - `provider`: a lasting outage, a reply that was cut or filtered, or a mock's error.
   * - `timeout`: `timeoutMs` ran out.
   * - `scorer`: a gating scorer or predicate gave no score, and nothing else failed.
   * - `blocked`: the model called a destructive tool that the test does not ask for.
   *
   * It cannot in spite of these, and `minCompletionRate` excuses only the first three:
   * - `server`: it died, lost its state or left a call unanswered.
   * - `setup`: a missing or refused key, spent credit, or checks with no prompt to look at.
   * - `cancelled`: your `abortSignal` fired.
   * - `replay`: the recording does not fit.
   * - `budget`: `maxCostUsd` was reached.
   */
  cause:
    | "provider"
    | "server"
    | "timeout"
    | "setup"
    | "scorer"
    | "blocked"
    | "cancelled"
    | "replay"
    | "budget";
  /** Redacted. */
  message: string;
}

/** A message in the AI SDK's format. */
export interface Message {
  role: string;
  content: unknown;
}

export interface EvalTraceSpan {
  id: string;
  parentId?: string;
  name: string;
  category: "step" | "llm" | "tool" | "error";
  startMs: number;
  endMs: number;
  status?: "ok" | "error";
  promptIndex?: number;
  stepIndex?: number;
  toolCallId?: string;
  toolName?: string;
  serverId?: string;
  modelId?: string;
  inputTokens?: number;
  outputTokens?: number;
  totalTokens?: number;
}

export interface EvalTrace {
  messages: Message[];
  spans: EvalTraceSpan[];
}

export type EvalTraceInput =
  string | Message[] | (Partial<EvalTrace> & { prompts?: unknown[]; raw?: unknown });

export interface EvalWidgetSnapshot {
  toolCallId: string;
  toolName: string;
  protocol: "mcp-apps";
  serverId: string;
  resourceUri: string;
  toolMetadata: JsonObject;
  widgetCsp: Record<string, string[] | undefined> | null;
  widgetPermissions: JsonObject | null;
  widgetPermissive: boolean;
  prefersBorder: boolean;
  widgetHtml?: string;
}

/** One iteration as plain data. */
export interface EvalResultInput {
  caseTitle: string;
  passed: boolean;
  query?: string;
  /** The run's latency is unknown unless every measured result has one. */
  durationMs?: number;
  /** With this, `model` and `tokens`, the hub gives the result a price. */
  provider?: string;
  model?: string;
  expectedToolCalls?: EvalExpectedToolCall[];
  actualToolCalls?: EvalExpectedToolCall[];
  tokens?: { input?: number; output?: number; total?: number };
  error?: string;
  errorDetails?: string;
  /** A text, messages in the AI SDK's format, or `{ messages, spans }`. Each text is cut to 100,000 characters. */
  trace?: EvalTraceInput;
  /** A repeated one is skipped, or refused if its case or outcome differs. */
  externalIterationId?: string;
  externalCaseId?: string;
  /**
   * Its case is this, else `externalCaseId`, else its title. Results of one case and model are that case's
   * iterations.
   */
  caseId?: string;
  /**
   * Only these keys are sent:
   * - `unmeasured`: it neither passed nor failed. `skipped` is in no rate; any other value is a fault's cause.
   * - `excused`: true leaves such a result out of every rate, and false keeps the run from passing.
   * - `scores`, `evaluationConfig`: as a run gives them. A failed gating score fails the result.
   */
  metadata?: JsonObject;
  isNegativeTest?: boolean;
  expectedOutput?: string;
  matchOptions?: EvalMatchOptions;
  /** This and `widgetSnapshots` are accepted and never sent. */
  advancedConfig?: JsonObject;
  widgetSnapshots?: EvalWidgetSnapshot[];
}

/**
 * How results reach your hub. With a key and an address, every run uploads but one with `replay`. It needs the role
 * `member`.
 */
export interface MCPJamReportingConfig {
  /** False uploads nothing. Default true. */
  enabled?: boolean;
  /** Default: `MCPJAM_API_KEY`. */
  apiKey?: string;
  /** The hub's address. Default: `MCPJAM_BASE_URL`, else `MCPJAM_API_URL`. Without one, nothing is uploaded. */
  baseUrl?: string;
  /** A name or id. Default: `MCPJAM_PROJECT`, else that of `cloud link`, else the one updated last. */
  project?: string;
  /** A failed upload throws, and does not only warn. A request then has 30 s, not 4, plus 4 s a MB. Default false. */
  strict?: boolean;
  /** A tool's error fails the uploaded iteration, even if its test passed. Default true. */
  failOnToolError?: boolean;
  /** Runs of one name share a history. Default: the suite's name, or `EvalTest: NAME`. */
  suiteName?: string;
  /** A label. */
  suiteDescription?: string;
  /** Labels. */
  serverNames?: string[];
  /** A note on the run. */
  notes?: string;
  /**
   * The percentage of all iterations that must pass, with those not measured counted as failures. Default 100. A
   * fraction such as 0.9 is refused.
   */
  passCriteria?: { minimumPassRate: number };
  /** A second upload with it makes no second run, and other results under it are refused. Default: a new one. */
  externalRunId?: string;
  /** A label. */
  framework?: string;
  /** These win over what `detectEvalCiMetadata` finds. `{}` sends none. */
  ci?: Partial<Record<"provider" | "pipelineId" | "jobId" | "runUrl" | "branch" | "commitSha", string>>;
  /** A run that ends with fewer results is no pass. */
  expectedIterations?: number;
  /** Labels. */
  tags?: string[];
  /** Accepted and never sent: it holds the servers' credentials. */
  serverReplayConfigs?: unknown[];
}

/** A gateway of your own. It never gets a built-in provider's key or headers from the environment. */
export interface CustomProvider {
  /** Accepted and not used: its key in `customProviders` names it. */
  name?: string;
  protocol: "openai-compatible" | "anthropic-compatible";
  /** For `anthropic-compatible`, requests go to `/v1/messages` under it. It may end in `/v1`. */
  baseUrl: string;
  /** Accepted and not used. */
  modelIds?: string[];
  apiKey?: string;
  /** The variable that holds its key, if no `apiKey` is given. */
  apiKeyEnvVar?: string;
  /** True speaks Chat Completions, and false the Responses API. By default, the model's name decides. */
  useChatCompletions?: boolean;
}

/** A model, and the key and provider with which to call it. */
export interface ModelSource {
  /** `provider/model`, or `mcpjam/provider/model` for your hub, which `MCPJAM_API_KEY` and `MCPJAM_API_URL` name. */
  model: string;
  /** Defaults to the provider's variable, such as `ANTHROPIC_API_KEY`. */
  apiKey?: string;
  /** By provider id. Each defaults to its variable, such as `ANTHROPIC_BASE_URL`. */
  baseUrls?: Record<string, string | undefined>;
  /** By name, for the model `name/model`. */
  customProviders?: Record<string, CustomProvider> | Map<string, CustomProvider>;
}
