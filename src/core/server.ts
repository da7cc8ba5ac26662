import type { JsonObject } from "./json.js";
import type { AnsweredQuestion, InputAnswer, ToolDefinition } from "./tools.js";
import type { CallOutcome } from "./transcript.js";

interface CommonServerConfig {
  /** Limit for one request, in milliseconds. Defaults to the run's setup timeout. */
  timeout?: number;
  /** Limit for the handshake and each page of the tool list, in milliseconds. The same default. */
  startupTimeout?: number;
  /** Which of its tools a run has. By default, all. */
  offersTool?: (name: string) => boolean;
  /** What the client calls itself. A host template wins over this and the next two. */
  clientInfo?: { name: string; version?: string };
  /** What the client advertises. */
  clientCapabilities?: JsonObject;
  /** By default, all from 2024-11-05 to 2026-07-28. */
  supportedProtocolVersions?: string[];
}

export interface StdioServerConfig extends CommonServerConfig {
  /** It is started with no shell. `${MCP_VERDICT_DIR}` and `${MCP_VERDICT_LANE}` work in any text of a config. */
  command: string;
  args?: string[];
  /** Added to this process's environment, from which model and hub keys are removed first. */
  env?: Record<string, string>;
  /** Default: the working folder. */
  cwd?: string;
}

export interface OAuthTokens {
  /** The authorization server that they came from. */
  issuer?: string;
  accessToken: string;
  refreshToken?: string;
  /** ISO time. */
  expiresAt?: string;
}

/** The sole right to use a refresh token that several connections or processes share. */
export interface TokenLock {
  /** The tokens as the last holder left them. */
  stored?: Partial<Pick<OAuthTokens, "accessToken" | "refreshToken">>;
  /** Stores the new tokens, if there are any, and lets the next holder in. */
  unlock(tokens?: OAuthTokens): Promise<void>;
}

export interface HttpServerConfig extends CommonServerConfig {
  /** `user:password@` in it is sent as Basic authentication. */
  url: string | URL;
  requestInit?: { headers?: Record<string, string> };
  /** Sent as a bearer token. */
  accessToken?: string;
  /** Needs `clientId`. */
  refreshToken?: string;
  clientId?: string;
  clientSecret?: string;
  /** The authorization server that issued `refreshToken`. With it, no other is sent the token or the secret. */
  issuer?: string;
  /** Called after each refresh. A rotated refresh token is lost unless this stores it. */
  onTokens?: (tokens: OAuthTokens) => void | Promise<void>;
  /** In place of `onTokens`, for shared tokens. Waits for the lock, which lapses after `holdMs`. */
  lockTokens?: (holdMs: number, signal: AbortSignal) => Promise<TokenLock>;
  /** Use the legacy HTTP+SSE transport without trying Streamable HTTP first. */
  preferSSE?: boolean;
  /**
   * Makes every request to the server and to its authorization server, in place of our connections and proxies.
   * Cookies and redirects still apply, so it is called with `redirect: "manual"`.
   */
  fetch?: typeof fetch;
}

export type ServerConfig = StdioServerConfig | HttpServerConfig;

export interface ServerBinding {
  config: ServerConfig;
  /** A label for reports that says where the binding came from. Not a secret. */
  source?: string;
  /** Credentials in `config` that its own names and shapes do not give away, for the redactor. */
  secrets?: string[];
  /** The files that its config entry names, which no output may replace. */
  files?: string[];
}

export interface ToolRequest {
  toolName: string;
  arguments: JsonObject;
  /** Shortens the server's own request timeout. */
  timeoutMs: number;
  /** Answers for any questions that the server asks during the call. */
  inputAnswers?: readonly InputAnswer[];
  /** It is of a case's `setup`, `verify` or `teardown`, and so no part of what is tested. */
  isStateStep?: boolean;
  signal: AbortSignal;
}

export interface ToolAnswer {
  outcome: Extract<CallOutcome, { kind: "result" | "error" | "lost" }>;
  /** Without time spent reconnecting or refreshing a token. */
  durationMs: number;
  /** Which process or session answered: it counts up each time one is lost and replaced. */
  generation: number;
  questions?: AnsweredQuestion[];
}

/** Something that happened to a server during a run. */
export interface ServerIncident {
  /** `died` also covers a process that stopped answering and had to be replaced. */
  kind: "died" | "sessionLost" | "authRejected" | "notice";
  message: string;
}

/** What a server has for a model, at one time. */
export interface Listing {
  readonly tools: readonly ToolDefinition[];
  /** How many of `tools` came on the list's first page. Absent means all. */
  readonly firstPageSize?: number;
  readonly instructions?: string;
}

/** A connected server, with its listing at setup. The engine knows servers only through this. */
export interface ServerConnection extends Listing {
  readonly name: string;
  readonly transport: "stdio" | "http";
  /** The limit for one request, in milliseconds. */
  readonly timeoutMs: number;
  /** It was offered elicitation or sampling, so a call may come back with a question. */
  readonly interactive: boolean;
  readonly incidents: readonly ServerIncident[];
  /** Its data is its lane's own copy of a fixture, so nothing that it destroys is lost. */
  readonly worksOnCopy?: boolean;
  /** It declared that it may change its tools. */
  readonly announcesChanges?: boolean;
  /** It declared that it has resources. */
  readonly hasResources?: boolean;
  /** Tools that `mutate` took out of the listing. A case's `setup`, `verify` and `teardown` still reach them. */
  readonly unlisted?: readonly ToolDefinition[];
  /** The listing as it is now: the same object until it is read again. Absent where it cannot change. */
  listing?(signal: AbortSignal): Promise<Listing>;
  /** Sends the call at most once, reconnecting first if need be. Never rejects; an abort gives `lost`. */
  call(request: ToolRequest): Promise<ToolAnswer>;
  /** The `contents` of a resource. A rejection has a numeric `code` if it is the server's own answer. */
  readResource(uri: string, signal: AbortSignal): Promise<JsonObject[]>;
  /** One page of `resources/list`. It rejects in the same way. Absent where there is no real server. */
  listResources?(params: JsonObject | undefined, signal: AbortSignal): Promise<JsonObject>;
  /** The same for `resources/templates/list`. */
  listTemplates?(params: JsonObject | undefined, signal: AbortSignal): Promise<JsonObject>;
  /** Ends its process or session until the next request. Absent where there is no real server. */
  stop?(): Promise<void>;
  /** The answer to `prompts/get`, under the same terms. */
  getPrompt?(params: JsonObject, signal: AbortSignal): Promise<JsonObject>;
  /** A fresh process or session on purpose: no incident, and the generation stays. */
  restart(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}
