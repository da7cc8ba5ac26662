import { type FetchLike, OAuthError, OAuthErrorCode } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/errors.js";
import { HttpClient } from "../../core/http/client.js";
import { Cookies } from "../../core/http/cookies.js";
import type { HttpServerConfig, OAuthTokens, TokenLock } from "../../core/server.js";
import { advise } from "../../options/advice.js";
import { Lost, type ServerLog } from "../link.js";
import { challengeOf } from "./challenge.js";
import { checkResource, findIssuerMetadata, findResourceMetadata } from "./discovery.js";
import { OUTAGES } from "./replies.js";
import { expiryOf, refresh, type TokenClient } from "./token-client.js";
import { withoutEndSlash } from "./urls.js";

type Discovered = Pick<TokenClient, "issuer" | "metadata" | "resource">;

class OtherIssuer extends Error {}

const PASSING_FAULTS: readonly string[] = [
  OAuthErrorCode.ServerError,
  OAuthErrorCode.TemporarilyUnavailable,
  OAuthErrorCode.TooManyRequests,
];

/** How much longer than its token request a holder keeps the lock on shared tokens. */
const LOCK_MARGIN_MS = 5000;

/** Holds a server's access token, and trades the refresh token for a new one on demand. */
export class TokenHolder {
  accessToken?: string;
  /** The refresh that every rejected request shares. */
  refreshing?: Promise<void>;
  /** The access token is from another holder's refresh, and so may have expired as well. */
  isBorrowed = false;
  #refreshToken?: string;
  /** The refresh tokens that it has replaced. A store that could not save their successor still has one. */
  readonly #spent = new Set<string | undefined>();
  #discovered?: Discovered;
  /** The authorization server said no, and would again. */
  #refusal?: Lost;
  readonly #closing = new AbortController();

  constructor(
    readonly config: HttpServerConfig,
    readonly url: URL,
    readonly timeoutMs: number,
    readonly log: ServerLog,
  ) {
    this.accessToken = config.accessToken?.trim() || undefined;
    this.#refreshToken = config.refreshToken?.trim() || undefined;
    if (this.#refreshToken && !config.clientId) {
      throw new Lost("connection", "has a refresh token but no client id", { fix: "Add its clientId." });
    }
  }

  get canRefresh(): boolean {
    return this.#refreshToken !== undefined;
  }

  /** Replaces `rejected`, unless another request has already done so. */
  async renew(rejected: string | undefined, challenge: Headers): Promise<void> {
    if (this.#refusal) throw this.#refusal;
    if (rejected !== this.accessToken) return;
    this.refreshing ??= this.#refresh(challenge).finally(() => {
      this.refreshing = undefined;
    });
    await this.refreshing;
  }

  /** Ends discovery, but not a token request: its reply may hold the only valid refresh token. */
  stop(): void {
    this.#closing.abort();
  }

  async #refresh(challenge: Headers): Promise<void> {
    const lock = await this.config
      .lockTokens?.(this.timeoutMs + LOCK_MARGIN_MS, this.#closing.signal)
      .catch((error) => this.#fail(error));
    // A lock that cannot be given back lapses.
    const giveBack = async (): Promise<void> => lock?.unlock().catch(() => {});
    this.isBorrowed = this.#takeOver(lock?.stored);
    if (this.isBorrowed) return giveBack();
    const tokens = await this.#request(challenge).catch(async (error) => {
      await giveBack();
      return this.#fail(error);
    });
    this.log.redactor.add([tokens.accessToken, tokens.refreshToken]);
    const rotated = tokens.refreshToken !== this.#refreshToken;
    if (rotated) this.#spent.add(this.#refreshToken);
    this.accessToken = tokens.accessToken;
    this.#refreshToken = tokens.refreshToken;
    await this.#save(tokens, rotated, lock?.unlock ?? this.config.onTokens);
  }

  /** Goes on from the shared tokens, and returns whether they include an access token that it has not tried. */
  #takeOver({ accessToken, refreshToken }: TokenLock["stored"] = {}): boolean {
    if (!refreshToken || this.#spent.has(refreshToken)) return false;
    this.log.redactor.add([accessToken, refreshToken]);
    this.#refreshToken = refreshToken;
    if (!accessToken || accessToken === this.accessToken) return false;
    this.accessToken = accessToken;
    return true;
  }

  #fail(error: unknown): never {
    const reason = this.log.quote(
      error instanceof OAuthError ? `${error.code}: ${error.message}` : messageOf(error),
    );
    const refused =
      error instanceof OtherIssuer || (error instanceof OAuthError && !PASSING_FAULTS.includes(error.code));
    const loss = new Lost("connection", `needs a new access token, and the refresh failed (${reason})`, {
      refused: "credentials",
      fix: refused ? advise(this.log.audience, { give: "refreshToken" }) : "Check its authorization server.",
    });
    if (refused) this.#refusal = loss;
    throw loss;
  }

  async #request(challenge: Headers): Promise<OAuthTokens> {
    // A client of its own, so that the MCP server's headers and cookies stay with the MCP server.
    const cookies = new Cookies((value) => this.log.redactor.add([value]));
    const http = new HttpClient({ cookies, fetch: this.config.fetch });
    const within =
      (...signals: AbortSignal[]): typeof fetch =>
      (input, init) =>
        http.fetch(input, { ...init, signal: AbortSignal.any([deadline, ...signals]) });
    const deadline = AbortSignal.timeout(this.timeoutMs);
    const info = this.#discovered ?? (await this.#discover(challenge, within(this.#closing.signal)));
    this.#closing.signal.throwIfAborted();
    const { clientId = "", clientSecret } = this.config;
    const client = { client_id: clientId, client_secret: clientSecret };
    const reply = await refresh({ ...info, client, fetchFn: within() }, this.#refreshToken ?? "");
    this.#discovered = info;
    const expiresAt = expiryOf(reply);
    return {
      issuer: info.issuer,
      accessToken: reply.access_token,
      refreshToken: reply.refresh_token || this.#refreshToken,
      ...(expiresAt && { expiresAt }),
    };
  }

  /**
   * A server with no resource metadata is its own authorization server, as in 2025-03-26, and one with no metadata
   * has `/token`. Only a clear "not here" shows that: a guess would hand the refresh token to the wrong party.
   */
  async #discover(headers: Headers, send: FetchLike): Promise<Discovered> {
    let outage: Error | undefined;
    let absent = false;
    const fetchFn: FetchLike = async (url, init) => {
      absent = false;
      const response = await send(url, init);
      const { status, headers: sent } = response;
      if (status >= 500 || OUTAGES.includes(status)) outage = new Error(`${url} answered HTTP ${status}`);
      // Some sites answer every address with their front page.
      absent = !response.ok || /html/i.test(sent.get("content-type") ?? "");
      return response;
    };
    const challenge = challengeOf(headers);
    const described = await findResourceMetadata(this.url, challenge, { fetchFn }).catch((error) => {
      if (outage || !absent || challenge.resourceMetadataUrl) throw outage ?? error;
      return undefined;
    });
    if (described) checkResource(this.url, described);
    const issuer = this.#issuerAmong(described?.authorization_servers ?? []);
    outage = undefined;
    const metadata = await findIssuerMetadata(issuer, { fetchFn });
    if (!metadata && outage) throw outage;
    return { issuer, metadata, resource: described?.resource };
  }

  /** Credentials go only to the authorization server that issued them, if that is known. */
  #issuerAmong([first = this.url.origin, ...others]: string[]): string {
    const { issuer = first } = this.config;
    const listed = [first, ...others].find((each) => withoutEndSlash(each) === withoutEndSlash(issuer));
    if (listed) return listed;
    throw new OtherIssuer(`its authorization server is now ${first}, but the credentials are from ${issuer}`);
  }

  async #save(tokens: OAuthTokens, rotated: boolean, save: HttpServerConfig["onTokens"]): Promise<void> {
    let problem = advise(this.log.audience, { give: "tokenStore" });
    try {
      await save?.(tokens);
      if (save) return;
    } catch (error) {
      problem = `Saving failed: ${this.log.quote(messageOf(error))}`;
    }
    if (!rotated) return;
    this.log.once(
      "spent",
      `replaced its refresh token. The old one is spent and the new one was not saved. ${problem}`,
    );
  }
}
