import { setMaxListeners } from "node:events";
import type { ServerConfig } from "../../core/server.js";
import { MAX_TIMER_MS, unlessAborted } from "../../core/waiting.js";
import type { ConnectOptions } from "../connect-options.js";
import { Lost, type ServerEndpoint, type ServerLog } from "../link.js";
import { asLoss } from "../setup-errors.js";
import { closedByUs } from "./channel.js";
import type { Negotiation } from "./handshake.js";
import { identityOf } from "./identity.js";
import { Questions } from "./questions.js";
import { Session, type SessionSettings } from "./session.js";

const MAX_FAILED_STARTS = 3;

/** Keeps one working session with a server, replacing it when it is lost. */
export class Supervisor {
  generation = 0;
  #current?: Session;
  /** The start or check that every waiting call shares. */
  #preparing?: Promise<Session>;
  #failedStarts = 0;
  #gaveUp?: Lost;
  /** Every session that is not yet fully closed. */
  readonly #sessions = new Set<Session>();
  readonly #closing = new AbortController();

  constructor(
    readonly endpoint: ServerEndpoint,
    readonly settings: SessionSettings,
    readonly timeoutMs: number,
  ) {}

  /** Nothing while a session is lost and not yet replaced. */
  get current(): Session | undefined {
    return this.#current;
  }

  /** Runs one request. It is sent again only if the server turned it away unread for its session. */
  async use<T>(signal: AbortSignal, request: (session: Session) => Promise<T>, retry = true): Promise<T> {
    signal.throwIfAborted();
    const current = this.#current;
    const session = current && !current.suspect ? current : await unlessAborted(this.#ready(), signal);
    session.busy++;
    try {
      return await request(session);
    } catch (error) {
      if (!(error instanceof Lost) || error.details.refused !== "session") throw error;
      this.#lose(session, error);
      if (!retry) throw error;
    } finally {
      // Requests still open on a lost session get their own refusals, and only those make resending safe.
      if (--session.busy === 0 && session !== this.#current) this.#dispose(session);
    }
    return this.use(signal, request, false);
  }

  #ready(): Promise<Session> {
    this.#preparing ??= this.#prepare().finally(() => {
      this.#preparing = undefined;
    });
    return this.#preparing;
  }

  async #prepare(): Promise<Session> {
    const session = this.#current;
    if (session?.suspect) await this.#check(session);
    return this.#current ?? this.#start();
  }

  async #check(session: Session): Promise<void> {
    if (await session.answers(this.timeoutMs)) {
      session.suspect = false;
      return;
    }
    const { link } = session.channel;
    const silence = `stopped answering: nothing came for ${this.timeoutMs} ms after an unanswered call`;
    if (link.kind !== "stdio") throw new Lost("timeout", silence);
    session.channel.end(
      new Lost("died", `${silence}, so its process was ended`, { stderr: link.stderr?.() }),
    );
  }

  async #start(): Promise<Session> {
    if (this.#gaveUp) throw this.#gaveUp;
    // The old process may hold a port or a lock that the new one needs.
    await Promise.all(
      [...this.#sessions].filter((old) => old.channel.ended).map((old) => this.#dispose(old)),
    );
    const { signal } = this.#closing;
    if (signal.aborted) throw closedByUs();
    try {
      const session = await this.endpoint.dial((link) => new Session(link, this.settings).start(signal));
      this.#sessions.add(session);
      if (session.channel.ended) throw session.channel.ended;
      session.generation = this.generation;
      session.channel.onEnded = (loss) => this.#lose(session, loss);
      this.#failedStarts = 0;
      this.#current = session;
      return session;
    } catch (error) {
      const { why, message, details } = asLoss(error, this.settings.log);
      if (this.endpoint.transport === "stdio" && ++this.#failedStarts >= MAX_FAILED_STARTS) {
        const reason = `failed to start ${MAX_FAILED_STARTS} times in a row and is not tried again: it ${message}`;
        this.#gaveUp = new Lost("died", reason, details);
      }
      throw this.#gaveUp ?? new Lost(why, message, details);
    }
  }

  #lose(session: Session, loss: Lost): void {
    if (session !== this.#current) return;
    this.#current = undefined;
    this.generation++;
    this.settings.log.record(session.channel.link.kind === "stdio" ? "died" : "sessionLost", loss);
    if (session.channel.ended) this.#dispose(session);
  }

  async #dispose(session: Session): Promise<void> {
    await session.close();
    this.#sessions.delete(session);
  }

  async #closeSessions(): Promise<void> {
    this.#current = undefined;
    await Promise.all([...this.#sessions].map((session) => this.#dispose(session)));
  }

  /** Ends the process or session on purpose. The next request starts another. */
  async stop(): Promise<void> {
    await Promise.allSettled([this.#closeSessions(), this.#preparing]);
    await this.#closeSessions();
  }

  async restart(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    await unlessAborted(this.#closeSessions(), signal);
    await unlessAborted(Promise.allSettled([this.#preparing]), signal);
    await unlessAborted(this.#ready(), signal);
  }

  async close(): Promise<void> {
    this.#closing.abort(closedByUs());
    await this.stop();
    await this.endpoint.close();
  }
}

/** Hands a new supervisor to `first`, which may be run twice. On failure the supervisor is closed. */
export async function supervise<T>(
  endpoint: ServerEndpoint,
  config: ServerConfig,
  options: ConnectOptions,
  log: ServerLog,
  first: (supervisor: Supervisor) => Promise<T>,
  negotiation: Negotiation = {},
): Promise<T> {
  const identity = identityOf(config, options, log);
  const questions = new Questions(log.name);
  const setupTimeoutMs = Math.min(config.startupTimeout ?? options.timeoutMs, MAX_TIMER_MS);
  const settings = { identity, questions, negotiation, log, setupTimeoutMs };
  const timeoutMs = Math.min(config.timeout ?? options.timeoutMs, MAX_TIMER_MS);
  const supervisor = new Supervisor(endpoint, settings, timeoutMs);
  setMaxListeners(0, options.signal);
  try {
    return await first(supervisor);
  } catch (error) {
    await supervisor.close();
    // A slow starter gets both greetings, and some old servers exit on the one they do not know.
    const upset =
      negotiation.greetedTwice && negotiation.era !== "modern" && asLoss(error, log).why === "died";
    if (!upset || options.signal.aborted) throw error;
    log.forget("died");
    return supervise(endpoint, config, options, log, first, { era: "legacy" });
  }
}
