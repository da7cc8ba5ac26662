import type { LanguageModelV3Message, SharedV3Warning } from "@ai-sdk/provider";
import { messageOf } from "../core/errors.js";
import { mask, toJson, unmaskText } from "../core/exact-json.js";
import { sha256 } from "../core/hash.js";
import { parseObject } from "../core/json.js";
import type { Model, ModelAnswer, ModelFailure, ModelRequest } from "../core/model.js";
import type { ModelSetup } from "../core/model-setup.js";
import type { ReasoningEffort } from "../core/reasoning-effort.js";
import type { Redactor } from "../core/redact.js";
import { cut, listSome } from "../core/text.js";
import { ApiChoice } from "./apis.js";
import { CACHE_MARK, CacheMarks, takesBreakpoint } from "./cache-marks.js";
import { filledContext } from "./context-overflow.js";
import { keyName } from "./credentials.js";
import { CutPrompts } from "./cut-prompt.js";
import { DIALECTS, type Dialect } from "./dialects.js";
import { whyUnbounded, withEffort } from "./efforts.js";
import {
  emptyReply,
  type FailureContext,
  failedReply,
  lostRequest,
  overflowedReply,
  RETRIES_WHILE_UP,
} from "./failures.js";
import { withHeaders } from "./headers.js";
import { hideGuardedKeys, maskArguments, wellFormed } from "./json-quirks.js";
import { messagesOf } from "./prompt.js";
import { refuses, withoutThinking } from "./refused-parts.js";
import { followsCall, isUnwritten, replyOf } from "./reply.js";
import type { ExtraHeaders, Route } from "./route.js";
import type { SdkFactory } from "./sdk-factory.js";
import { ToolList } from "./tools/list.js";
import type { HttpReply, HttpRequest, NoReply } from "./transport/endpoint.js";
import type { Limiter, ModelAttempt } from "./transport/limiter.js";

/** A call that ended before it reached the provider. */
export interface Refused {
  refused: ModelAttempt;
}

type Outcome = HttpReply | NoReply | Refused;

/** One provider and key, shared by all its models, or one model's lease. */
export interface Account {
  endpoint: { base: URL; post(request: HttpRequest): Promise<Outcome>; close(): void };
  limiter: Limiter;
  apiKey: string;
  headers?: ExtraHeaders | undefined;
}

/** The part of a request that never changes. */
interface Prepared {
  dialect: Dialect;
  create: SdkFactory;
  /** The opening of the JSON body, with the tools in it. The SDK writes the rest. */
  head: Buffer;
}

/** As much of a `Response` as the SDK reads. A real one would put every reply through web streams. */
function asResponse(status: number, json: string): Response {
  const masked = maskArguments(json);
  const chunks = [Buffer.from(hideGuardedKeys(masked))].values();
  const reader = { read: async () => chunks.next(), cancel: async () => {}, releaseLock: () => {} };
  return {
    ok: true,
    status,
    headers: new Map(),
    body: { getReader: () => reader },
    text: async () => masked,
  } as unknown as Response;
}

function filledIn(json: string, { fillIn, fillInIf }: Dialect): string {
  const reply = fillInIf?.test(json) && parseObject(json);
  if (!reply) return json;
  fillIn?.(reply);
  return toJson(reply);
}

/** A model behind a provider's API. */
export class ProviderModel implements Model {
  readonly warnings = new Set<string>();
  readonly #account: Account;
  readonly #setup: ModelSetup;
  readonly #tools: ToolList;
  readonly #marks: CacheMarks | undefined;
  readonly #context: FailureContext;
  /** The address may be a gateway or a local server. */
  readonly #custom: boolean;
  readonly #apis: ApiChoice;
  readonly #cutPrompts: CutPrompts;
  #prepared: Prepared;
  #temperature: number | undefined;
  #effort: ReasoningEffort | undefined;
  /** The system prompt ends in a mark, up to which the provider caches. */
  #marksPrefix: boolean;
  #notFound: ModelFailure | undefined;

  constructor(
    route: Route,
    setup: ModelSetup,
    sdk: Pick<Prepared, "dialect" | "create"> & { custom: boolean },
    account: Account,
    redactor: Redactor,
  ) {
    const { schema, cacheMarks, mostTools } = sdk.dialect;
    const tools = new ToolList(setup.tools, schema, redactor);
    this.#account = account;
    this.#setup = setup;
    this.#temperature = setup.temperature;
    this.#effort = setup.reasoningEffort;
    this.#tools = tools;
    this.#apis = new ApiChoice(route, sdk.custom);
    this.#custom = sdk.custom;
    this.#marks = cacheMarks ? new CacheMarks(setup.tools.length > 0) : undefined;
    this.#marksPrefix = cacheMarks || takesBreakpoint(route);
    this.#cutPrompts = new CutPrompts(tools.offered);
    this.#context = {
      route,
      redactor,
      keyName: keyName(route, account.headers),
      hasAnswered: false,
      host: account.endpoint.base.host,
      blamedTool: (text) => tools.blamed(text),
    };
    this.#prepared = this.#prepare(sdk.dialect, sdk.create);
    if (tools.loosened.length > 0) {
      const names = listSome(tools.loosened);
      this.#warn(`was given looser schemas for ${names}: its API refuses those keywords at a schema's root.`);
    }
    if (mostTools !== undefined && setup.tools.length > mostTools) {
      this.#warn(`was offered all ${setup.tools.length} tools, though its API may take only ${mostTools}.`);
    }
  }

  ask(request: ModelRequest): Promise<ModelAnswer> {
    let last: ModelFailure | undefined;
    let tries = 0;
    let silences = 0;
    // Some models end their turn on a tool's result, at no token. An outage would have hit the prompt too.
    const isSilence = (): boolean =>
      followsCall(request.entries) && ++silences === tries && tries > RETRIES_WHILE_UP;
    return this.#account.limiter.run(request.priority, request.signal, async () => {
      if (this.#notFound) return { failure: this.#notFound };
      if (last?.maybeBilled && request.mayPayAgain?.() === false) return { failure: last };
      tries += 1;
      const attempt = await this.#attempt(request, isSilence);
      last = attempt.failure;
      if (last?.cause === "unknownModel") this.#notFound = last;
      if (last?.maybeBilled) request.onUnpriced?.();
      return attempt;
    });
  }

  #about(predicate: string): string {
    return this.#context.redactor.text(`${this.#context.route.effectiveModel} ${predicate}`);
  }

  readonly #warn = (predicate: string): void => {
    this.warnings.add(this.#about(predicate));
  };

  #prepare(dialect: Dialect, create: SdkFactory): Prepared {
    const { offered } = this.#tools;
    const { toolsField = "tools" } = dialect;
    const tools = offered.length > 0 ? `"${toolsField}":${toJson(dialect.tools(offered))},` : "";
    const key = (): string => sha256(tools + this.#setup.system).slice(0, 32);
    const fields = dialect.cacheFields ? `${toJson(dialect.cacheFields(key())).slice(1, -1)},` : "";
    return {
      dialect,
      create,
      head: Buffer.from(wellFormed(`{${tools}${fields}`)),
    };
  }

  /** `isSilence` is asked about each reply without a token: is it the model's choice, and no outage? */
  async #attempt(request: ModelRequest, isSilence: () => boolean): Promise<ModelAttempt> {
    const { dialect, create, head } = this.#prepared;
    const { endpoint, apiKey, headers } = this.#account;
    const custom = this.#custom;
    const { system } = this.#setup;
    const { maxOutputTokens = this.#setup.maxOutputTokens } = request;
    const { origin, pathname } = endpoint.base;
    const temperature = this.#temperature;
    const effort = this.#effort;
    const unbounded = whyUnbounded(this.#context.route.effectiveModel, dialect.effort, effort);
    if (unbounded && request.maxOutputTokens !== undefined)
      return { failure: { cause: "budget", message: unbounded } };
    const marksPrefix = this.#marksPrefix;
    const wire: { outcome?: Outcome; bytes: number; ms: number } = { bytes: 0, ms: 0 };

    async function send(url: unknown, init?: RequestInit): Promise<Response> {
      const own = wellFormed(unmaskText(String(init?.body)).slice(1));
      const started = performance.now();
      wire.outcome = await endpoint.post({
        path: String(url).slice(origin.length),
        headers: withHeaders(init?.headers as Record<string, string>, headers),
        body: [head, own],
        timeoutMs: request.timeoutMs,
        signal: request.signal,
      });
      wire.ms = Math.round(performance.now() - started);
      wire.bytes = head.length + own.length;
      if (!("status" in wire.outcome) || wire.outcome.status >= 300) throw new Error("No answer");
      const json = wire.outcome.body.toString();
      return asResponse(wire.outcome.status, custom ? filledIn(json, dialect) : json);
    }

    try {
      const messages = messagesOf(request.entries, { dialect, tools: this.#tools, warn: this.#warn });
      const learn = this.#marks?.apply(messages, request);
      const opening: LanguageModelV3Message[] = system.trim()
        ? [{ role: "system", content: system, providerOptions: marksPrefix ? CACHE_MARK : undefined }]
        : [];
      const prompt = [...opening, ...messages];
      const baseURL = origin + pathname.replace(/\/$/, "");
      const result = await create({ baseURL, apiKey, fetch: send }, this.#context.route.apiModel).doGenerate({
        prompt: mask(prompt),
        temperature,
        maxOutputTokens,
        ...withEffort(dialect.options?.(maxOutputTokens), dialect.effort, effort, this.#warn),
      });
      if (await this.#changesApi(dialect, wire.outcome)) return this.#attempt(request, isSilence);
      const reply = replyOf(result, request.entries, this.#tools, wire.ms, maxOutputTokens);
      this.#context.hasAnswered = true;
      if (filledContext(reply.rawFinish)) return overflowedReply(this.#context, reply.rawFinish);
      if (isUnwritten(reply, result.usage)) {
        if (!isSilence()) return emptyReply(this.#context);
        this.#warn(
          "said nothing after a tool's result, however often it was asked. That was graded as its answer.",
        );
      }
      // Ollama's own API refuses a prompt that does not fit, as the vendors do.
      const mayCut = custom && dialect !== DIALECTS.ollama;
      const complaint =
        mayCut &&
        this.#cutPrompts.complaint(reply.usage, {
          entries: request.entries,
          messages: prompt,
          bytes: wire.bytes,
        });
      if (complaint)
        return { failure: { cause: "other", message: this.#about(complaint), maybeBilled: true } };
      learn?.(reply);
      this.#noteAdaptations(result.warnings);
      return { reply };
    } catch (error) {
      const { outcome } = wire;
      if (outcome === undefined) {
        const reason = cut(this.#context.redactor.text(messageOf(error)), 300);
        return { failure: { cause: "other", message: `The request could not be built: ${reason}` } };
      }
      if ("refused" in outcome) return outcome.refused;
      if ("lost" in outcome) return lostRequest(outcome, this.#context);
      const again =
        this.#without(outcome, request, { temperature, effort, marksPrefix }) ??
        ((await this.#changesApi(dialect, outcome)) && request);
      return again ? this.#attempt(again, isSilence) : failedReply(outcome, this.#context, error);
    }
  }

  /** The request to send again, if the reply refuses a part that was sent and that the model can do without. */
  #without(
    reply: HttpReply,
    request: ModelRequest,
    sent: { temperature: number | undefined; effort: ReasoningEffort | undefined; marksPrefix: boolean },
  ): ModelRequest | undefined {
    if (sent.temperature !== undefined && refuses(reply, "temperature")) {
      this.#temperature = undefined;
      this.#warn("refused the temperature, so none was sent.");
      return request;
    }
    if (sent.effort !== undefined && refuses(reply, "effort")) {
      this.#effort = undefined;
      this.#warn(`refused the reasoning effort "${sent.effort}", so none was sent.`);
      return request;
    }
    if (sent.marksPrefix && refuses(reply, "breakpoint")) {
      this.#marksPrefix = false;
      return request;
    }
    const entries = refuses(reply, "thinking") && withoutThinking(request.entries);
    if (!entries) return undefined;
    this.#warn(
      "refused its own earlier thinking, as it does once the tools have changed, and went on without it.",
    );
    return { ...request, entries };
  }

  /** Moves to another API of the same address, if the outcome shows that `used` was the wrong one. */
  async #changesApi(used: Dialect, outcome: Outcome | undefined): Promise<boolean> {
    const next = outcome && "status" in outcome && this.#apis.insteadOf(used, outcome);
    if (!next) return false;
    const create = await next.load();
    if (this.#prepared.dialect === used) this.#prepared = this.#prepare(next, create);
    return true;
  }

  #noteAdaptations(warnings: readonly SharedV3Warning[]): void {
    for (const warning of warnings) {
      if (warning.type !== "unsupported") continue;
      const details = warning.details ? `: ${warning.details.replace(/\.$/, "")}` : "";
      this.#warn(`did not get ${warning.feature} as written${details}.`);
    }
  }
}
