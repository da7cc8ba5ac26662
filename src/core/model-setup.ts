import type { ReasoningEffort } from "./reasoning-effort.js";
import type { ToolDefinition } from "./tools.js";

/** What stays the same from call to call until a server's tools change, so that a provider can cache it. */
export interface ModelSetup {
  /** With the servers' instructions. */
  system: string;
  temperature?: number;
  reasoningEffort?: ReasoningEffort;
  tools: readonly ToolDefinition[];
  maxOutputTokens: number;
  /** Without the servers' instructions, and with the tools as first listed: what a recording of version 1 holds. */
  bare?: ModelSetup;
  /** By each tool's real name, which such a recording holds, the one that a host gives it. */
  hostNames?: ReadonlyMap<string, string>;
}
