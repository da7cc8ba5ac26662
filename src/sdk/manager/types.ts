import type { JsonObject } from "../../core/json.js";
import type { HttpServerConfig, StdioServerConfig } from "../../core/server.js";
import type { ContentBlock, ToolDefinition, ToolResult } from "../../core/tools.js";

type Eventually<T> = T | Promise<T>;

interface StoredTokens {
  access_token: string;
  refresh_token?: string;
  token_type: string;
}

/**
 * The part of the MCP SDK's `OAuthClientProvider` that is used. Its tokens are used, refreshed ones are saved, and
 * no sign-in is started.
 */
export interface AuthProvider {
  tokens(): Eventually<Pick<StoredTokens, "access_token" | "refresh_token"> | undefined>;
  clientInformation?(): Eventually<{ client_id: string; client_secret?: string } | undefined>;
  saveTokens?(tokens: StoredTokens): Eventually<void>;
}

export type ManagedServerConfig = { authProvider?: AuthProvider } & (
  | (Omit<StdioServerConfig, "env"> & { env?: Record<string, string | undefined> })
  | (Omit<HttpServerConfig, "requestInit"> & { requestInit?: Pick<RequestInit, "headers"> })
);

export interface MCPClientManagerOptions {
  /** Connects each server on its first use, and not at once. */
  lazyConnect?: boolean;
  /** For connecting and reading after an outage. A tool call is never repeated. */
  retryPolicy?: { retries?: number; retryDelayMs?: number };
  /** Gets every JSON-RPC message, redacted. */
  rpcLogger?: (event: { direction: "send" | "receive"; message: unknown; serverId: string }) => void;
  /** For a server without its own `timeout`. Default 30000. */
  defaultTimeout?: number;
  /** For a server without its own `clientInfo`. Default `mcp-verdict`. */
  defaultClientName?: string;
  /** The version that goes with that name. */
  defaultClientVersion?: string;
  /** For a server without its own `clientCapabilities`. */
  defaultCapabilities?: JsonObject;
}

export type ListedTool = Omit<ToolDefinition, "server">;

export type ResourceContents = JsonObject & { uri: string; mimeType?: string; text?: string; blob?: string };

export interface PromptMessage {
  role: "user" | "assistant";
  content: ContentBlock;
}

export interface CallOptions {
  signal?: AbortSignal;
  timeout?: number;
  /** Accepted and not used: a call whose answer was lost may have taken effect. */
  retry?: MCPClientManagerOptions["retryPolicy"];
}

export interface ExecuteOptions {
  abortSignal?: AbortSignal;
  toolCallId?: string;
}

/** A tool that a `HostRunner` can offer: a manager's, the AI SDK's, or your own. */
export interface RunnerTool extends Partial<ListedTool> {
  /**
   * Returns an MCP result, text or JSON. What it throws is a tool error, which the model sees. An integer beyond
   * 2^53 arrives as a `bigint`, which `z.number()` refuses: give such a tool a JSON Schema.
   */
  execute?(args: never, options: never): unknown;
}

export type RunnerTools = readonly RunnerTool[] | Record<string, RunnerTool>;

export interface Tool extends ListedTool {
  execute(args?: JsonObject, options?: ExecuteOptions): Promise<ToolResult>;
}

export interface AiSdkTool extends Pick<Tool, "description" | "execute"> {
  /** A Standard Schema too, so that it fits the AI SDK's types without importing them. It accepts any arguments. */
  inputSchema: {
    jsonSchema: unknown;
    "~standard": {
      version: 1;
      vendor: string;
      validate(value: unknown): { value: JsonObject };
      jsonSchema: Record<"input" | "output", () => JsonObject>;
    };
  };
}
