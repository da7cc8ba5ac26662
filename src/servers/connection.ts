import { setMaxListeners } from "node:events";
import { ProtocolError, ProtocolErrorCode, SdkError } from "@modelcontextprotocol/client";
import { isObject, type JsonObject } from "../core/json.js";
import type {
  Listing,
  ServerConfig,
  ServerConnection,
  ServerIncident,
  ToolAnswer,
  ToolRequest,
} from "../core/server.js";
import { type AnsweredQuestion, isReadOnly, type ToolDefinition } from "../core/tools.js";
import { answeredWithError } from "../core/transcript.js";
import type { ConnectOptions } from "./connect-options.js";
import { Lost, type ServerEndpoint, type ServerLog } from "./link.js";
import { refuseDeep, toolOutcome } from "./results.js";
import { isTimeout, type Session } from "./session/session.js";
import { type Supervisor, supervise } from "./session/supervisor.js";
import { ToolWatch } from "./session/tool-watch.js";
import { asLoss, CatalogFailure, setupError } from "./setup-errors.js";

/** The host that is emulated would have answered, so the failure is not the server's. */
function needsSampling(): Lost {
  return new Lost("connection", "failed a call after asking for sampling, which mcp-verdict does not run", {
    fix: "Test this tool with a client that does not advertise sampling.",
  });
}

export class McpConnection implements ServerConnection {
  readonly name: string;
  readonly transport: "stdio" | "http";
  readonly tools: readonly ToolDefinition[];
  readonly firstPageSize: number;
  readonly instructions?: string;
  readonly announcesChanges: boolean;
  readonly timeoutMs: number;
  readonly interactive: boolean;
  readonly incidents: readonly ServerIncident[];
  readonly #supervisor: Supervisor;
  readonly #log: ServerLog;
  readonly #watch: ToolWatch;

  static open(
    endpoint: ServerEndpoint,
    config: ServerConfig,
    options: ConnectOptions,
    log: ServerLog,
  ): Promise<McpConnection> {
    const first = async (supervisor: Supervisor): Promise<McpConnection> => {
      const watch = new ToolWatch(supervisor, { ...options, offersTool: config.offersTool });
      const session = await supervisor.use(options.signal, async (started) => started);
      await watch.read(session, options.signal).catch((error) => {
        throw new CatalogFailure(asLoss(error, log));
      });
      const hasResources = session.client.getServerCapabilities()?.resources !== undefined;
      return new McpConnection(supervisor, watch, hasResources, options.worksOnCopy);
    };
    return supervise(endpoint, config, options, log, first);
  }

  private constructor(
    supervisor: Supervisor,
    watch: ToolWatch,
    readonly hasResources: boolean,
    readonly worksOnCopy?: boolean,
  ) {
    const { tools, firstPageSize, instructions } = watch.latest;
    const { log, identity } = supervisor.settings;
    this.#supervisor = supervisor;
    this.#log = log;
    this.#watch = watch;
    this.name = log.name;
    this.incidents = log.incidents;
    this.transport = supervisor.endpoint.transport;
    this.timeoutMs = supervisor.timeoutMs;
    this.tools = tools;
    this.firstPageSize = firstPageSize;
    this.instructions = instructions;
    this.announcesChanges = watch.announcesChanges;
    this.interactive = Boolean(identity.capabilities.elicitation || identity.capabilities.sampling);
    supervisor.endpoint.isReadOnly = (name) => {
      const tool = this.#watch.tool(name);
      return tool !== undefined && isReadOnly(tool);
    };
  }

  /** The listing as it was last read. */
  get latest(): Listing {
    return this.#watch.latest;
  }

  async listing(signal: AbortSignal): Promise<Listing> {
    setMaxListeners(0, signal);
    return this.#watch.current(signal).catch((error) => {
      const { why, message, details } = asLoss(error, this.#log);
      throw new Error(
        this.#log.describe(new Lost(why, `did not list its tools again: it ${message}`, details)),
      );
    });
  }

  async call(request: ToolRequest): Promise<ToolAnswer> {
    const { toolName: name, signal } = request;
    const timeout = Math.min(request.timeoutMs, this.timeoutMs);
    const tool = this.#watch.tool(name);
    const { questions: asker, negotiation } = this.#supervisor.settings;
    const { refusedSamplings } = asker;
    const questions: AnsweredQuestion[] = [];
    let durationMs = 0;
    let generation = this.#supervisor.generation;

    const attempt = async (session: Session): Promise<JsonObject> => {
      generation = session.generation;
      const args = { ...request.arguments };
      const start = performance.now();
      try {
        return await session.client.call(tool ?? { name }, args, { timeout, signal });
      } catch (error) {
        // The client reports an abort as a timeout too, and the server may be stuck after either.
        if (isTimeout(error)) session.suspect = true;
        throw error;
      } finally {
        durationMs = performance.now() - start - (session.channel.delays.get(args) ?? 0);
      }
    };
    const send = (): Promise<JsonObject> => this.#supervisor.use(signal, attempt);

    let outcome: ToolAnswer["outcome"];
    try {
      // Many calls may share one signal.
      setMaxListeners(0, signal);
      const reply = await (this.interactive ? asker.during(request, questions, send) : send());
      outcome = toolOutcome(reply, negotiation.era === "modern" && tool?.outputSchema !== undefined);
    } catch (error) {
      outcome = this.#failure(error, signal, timeout);
    }
    this.#watch.called(name);
    if (answeredWithError({ outcome }) && asker.refusedSamplings > refusedSamplings)
      outcome = this.#failure(needsSampling(), signal, timeout);
    return { outcome, durationMs, generation, ...(questions.length > 0 && { questions }) };
  }

  #failure(
    error: unknown,
    signal: AbortSignal,
    timeoutMs: number,
  ): Exclude<ToolAnswer["outcome"], { kind: "result" }> {
    if (error instanceof ProtocolError) return { kind: "error", message: error.message, code: error.code };
    let loss = asLoss(error, this.#log);
    if (isTimeout(error)) loss = new Lost("timeout", `did not answer within ${Math.round(timeoutMs)} ms`);
    // Links report their faults as `Lost`, so this is a reply that the client could not use.
    else if (error instanceof SdkError) return { kind: "error", message: error.message };
    if (signal.aborted && !(error instanceof Lost)) {
      loss = new Lost("connection", "had not answered when the call was cancelled");
    }
    if (loss.details.refused === "credentials") {
      this.#log.once("credentials", `${loss.message}. ${loss.details.fix}`, "authRejected");
    }
    return { kind: "lost", cause: loss.why, message: this.#log.describe(loss) };
  }

  async readResource(uri: string, signal: AbortSignal): Promise<JsonObject[]> {
    const { contents } = await this.ask("resources/read", { uri }, signal);
    return Array.isArray(contents) ? contents.filter(isObject) : [];
  }

  listResources(params: JsonObject | undefined, signal: AbortSignal): Promise<JsonObject> {
    return this.ask("resources/list", params, signal);
  }

  listTemplates(params: JsonObject | undefined, signal: AbortSignal): Promise<JsonObject> {
    return this.ask("resources/templates/list", params, signal);
  }

  getPrompt(params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    return this.ask("prompts/get", params, signal);
  }

  /** What the server declared when it was greeted. */
  capabilities(signal: AbortSignal): Promise<JsonObject> {
    return this.#supervisor.use(signal, async ({ client }) => client.getServerCapabilities() ?? {});
  }

  /** The stateless protocol has no `ping`. */
  ping(signal: AbortSignal): Promise<JsonObject> {
    const modern = this.#supervisor.settings.negotiation.era === "modern";
    return this.ask(modern ? "server/discover" : "ping", undefined, signal);
  }

  /** Any request but a tool call. A rejection has a numeric `code` if it is the server's own answer. */
  async ask(method: string, params: JsonObject | undefined, signal: AbortSignal): Promise<JsonObject> {
    const options = { timeout: this.timeoutMs, signal };
    try {
      const reply = await this.#supervisor.use(signal, ({ client }) => client.ask(method, params, options));
      refuseDeep(reply);
      return reply;
    } catch (error) {
      const failure = this.#failure(error, signal, this.timeoutMs);
      const code = failure.kind === "error" ? (failure.code ?? ProtocolErrorCode.InternalError) : undefined;
      throw Object.assign(new Error(this.#log.redactor.text(failure.message)), { code });
    }
  }

  stop(): Promise<void> {
    return this.#supervisor.stop();
  }

  async restart(signal: AbortSignal): Promise<void> {
    await this.#supervisor.restart(signal).catch((error) => {
      throw setupError(error, this.#log, signal);
    });
  }

  close(): Promise<void> {
    return this.#supervisor.close();
  }
}
