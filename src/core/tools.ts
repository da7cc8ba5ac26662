import type { JsonObject } from "./json.js";

/** A tool as its server listed it. Only `name` is trusted to have the protocol's shape. */
export interface ToolDefinition {
  /** The suite's name for the server that listed it. */
  server: string;
  name: string;
  title?: string;
  description?: string;
  inputSchema?: unknown;
  outputSchema?: unknown;
  annotations?: JsonObject;
  _meta?: JsonObject;
  /** The suite's word, from `readOnlyTools`. It is no part of what the server listed. */
  declaredReadOnly?: true;
}

/** An MCP content block: `text`, `image`, `audio`, `resource` or `resource_link`. */
export interface ContentBlock {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
  [key: string]: unknown;
}

export interface ToolResult {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: JsonObject;
}

export type ToolClassification = "destructive" | "readOnly" | "unknown";

/** The hints that a run acts on: the suite's, or else the server's. */
export function hintsOf({ declaredReadOnly, annotations }: ToolDefinition): JsonObject | undefined {
  return declaredReadOnly ? { readOnlyHint: true, destructiveHint: false } : annotations;
}

/** Only a literal `true` counts, and a tool that claims both hints is believed in neither. */
export function classify(tool: ToolDefinition): ToolClassification {
  const annotations = hintsOf(tool);
  const readOnly = annotations?.readOnlyHint === true;
  const destructive = annotations?.destructiveHint === true;
  if (readOnly === destructive) return "unknown";
  return readOnly ? "readOnly" : "destructive";
}

/** Every other tool is treated as one that writes. */
export function isReadOnly(tool: ToolDefinition): boolean {
  return classify(tool) === "readOnly";
}

export const POLICY_MODES = ["default", "readOnly", "unrestricted"] as const;

export interface ToolPolicy {
  mode: (typeof POLICY_MODES)[number];
  allow?: string[];
  deny?: string[];
}

export const BLOCK_REASONS = [
  "unknownAtLaunch",
  "denyList",
  "destructiveDefaultDeny",
  "readOnlyModeUnclassified",
  // A `toolCall` step with `approval: deny`.
  "approvalDenied",
  // A write whose attempt fails the case.
  "forbiddenByCase",
  // With no policy, a destructive call that the case does not ask for.
  "notAskedFor",
] as const;
export type BlockReason = (typeof BLOCK_REASONS)[number];

/** A suite's standing answer to a server's question (elicitation). */
export interface InputAnswer {
  server?: string;
  tool?: string;
  message?: string;
  action: "accept" | "decline" | "cancel";
  content?: Record<string, string | number | bigint | boolean | string[]>;
}

/** A question that a server asked during a call, with the answer it got. */
export interface AnsweredQuestion {
  message: string;
  action: InputAnswer["action"];
  content?: InputAnswer["content"];
}
