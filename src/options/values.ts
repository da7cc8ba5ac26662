// The values of options that are more than a number or a text.

import type { CaseResult } from "../core/case-result.js";
import type { McpjamConnection } from "../core/hosted.js";

export type ProgressEvent =
  | {
      type: "setup";
      stage: "credentials" | "connect" | "discover" | "lease";
      server?: string;
      model?: string;
    }
  /** Something to know before the first call is made. It is among the result's warnings too. */
  | { type: "notice"; message: string }
  /** Iterations that have been rehearsed, before the first is run. */
  | { type: "rehearsal"; done: number; total: number }
  /** The next call waits up to this long, so that it comes no sooner than one at a time would send it. */
  | { type: "rest"; ms: number }
  | { type: "caseStart"; caseId: string; index: number; total: number; iterations: number }
  | {
      type: "iteration";
      caseId: string;
      completed: number;
      total: number;
      outcome: "passed" | "failed" | "notMeasured";
    }
  /** With `iterations: "auto"`, a case that is not settled yet begins another round. */
  | { type: "moreIterations"; caseId: string; count: number }
  | { type: "caseFinish"; caseId: string; state: CaseResult["state"] };

export interface HookContext {
  caseId: string;
  iterationNumber: number;
  /** With lanes: the number of this one, from 1, and its scratch folder. */
  lane?: number;
  dir?: string;
  signal: AbortSignal;
}

/** A shell command, or a function. */
export type Hook = string | ((context: HookContext) => unknown);

export interface RunInference {
  /** Whose key pays: yours (`byok`), the hub's (`mcpjam`), or by default (`auto`) yours if it is given. */
  mode?: "auto" | "byok" | "mcpjam";
  /** By provider id: `anthropic`, `openai`, `google`, `deepseek`, `mistral`, `openrouter`, `xai`, or a cloud. */
  providerKeys?: Record<string, string | undefined>;
  /** By provider id: a gateway, in place of its own address. */
  baseUrls?: Record<string, string | undefined>;
  /** By provider id: more headers for its requests. `null` leaves one out. */
  headers?: Record<string, Record<string, string | null> | undefined>;
  /**
   * Each cloud's variables, such as `process.env`. Where they hold no credential, the machine's own is used. A
   * cloud with no entry here and no key is not called.
   */
  clouds?: Partial<Record<"azure" | "bedrock" | "vertex", Record<string, string | undefined>>>;
  /** The hub for hosted inference. It is called at most once, and only if a selected case needs it. */
  resolveMcpjam?: () => Promise<McpjamConnection>;
}
