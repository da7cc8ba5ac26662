import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { tokenReply } from "./cloud-tokens.js";
import { anthropicWire } from "./model-api-anthropic.js";
import { chatWire } from "./model-api-chat.js";
import { cloudWireAt } from "./model-api-clouds.js";
import { googleWire } from "./model-api-google.js";
import { ollamaWire } from "./model-api-ollama.js";
import { tooLong } from "./model-api-overflow.js";
import { responsesWire } from "./model-api-responses.js";
import { type RawReply, Refused, type Reply, type Turn, type View, type Wire } from "./model-api-wire.js";

export type { RawReply, Reply, View };
export { tooLong };
export type Script = (view: View) => Reply | RawReply | Promise<Reply | RawReply>;

export interface ModelApiOptions {
  /** The one key that is accepted. */
  key?: string;
  /** Count Anthropic's tokens from the request, under its prompt-cache rules, instead of 100 in and 20 out. */
  cache?: boolean;
  /** Answer 404 at `/responses` and `/api/chat`, like a gateway that speaks only Chat Completions. */
  chatOnly?: boolean;
  /** Refuse a request of more tokens than this, at four bytes a token, as each provider does. */
  contextTokens?: number;
}

export interface ModelApi {
  url: string;
  key: string;
  env: Record<string, string>;
  inference: { providerKeys: Record<string, string>; baseUrls: Record<string, string> };
  /** The requests that reached the script, in order of arrival. */
  requests: View[];
  /** Why each of the other requests was refused. */
  refused: string[];
  /** The paths at which a cloud's token was asked for. */
  signIns: string[];
  close(): Promise<void>;
}

const PROVIDERS = ["anthropic", "openai", "google", "deepseek", "mistral", "openrouter", "xai", "ollama"];

function sinceLatestPrompt(turns: Turn[]) {
  const prompts = turns.flatMap((turn) => (turn.role === "prompt" ? [turn.text] : []));
  const recent = turns.slice(turns.findLastIndex((turn) => turn.role === "prompt") + 1);
  return {
    prompts,
    prompt: prompts.at(-1) ?? "",
    step: recent.filter((turn) => turn.role === "reply").length,
    results: recent.flatMap((turn) => (turn.role === "result" ? [turn.result] : [])),
  };
}

/**
 * A stand-in for the providers' APIs on loopback. It refuses what the real ones refuse, and `script` plays the
 * model. Tool names are those on the wire, so a script sees and calls the alias of a name like `jar.list`.
 */
export async function startModelApi(script: Script, options: ModelApiOptions = {}): Promise<ModelApi> {
  const key = options.key ?? "sk-stand-in-4f9a1c77e2b04d63";
  const requests: View[] = [];
  const refused: string[] = [];
  const signIns: string[] = [];
  const anthropic = anthropicWire(options.cache ?? false);

  function wireAt(path: string): [provider: string, wire: Wire] {
    const provider = PROVIDERS.find((name) => path.startsWith(`/${name}/`)) ?? "openai";
    if (path.endsWith("/v1/messages")) return ["anthropic", anthropic];
    if (path.endsWith(":generateContent")) return ["google", googleWire];
    if (path.endsWith("/v1/chat/completions")) return [provider, chatWire(provider)];
    if (path.endsWith("/api/chat") && !options.chatOnly) return ["ollama", ollamaWire];
    if (path.endsWith("/v1/responses") && !options.chatOnly) return [provider, responsesWire(provider)];
    throw new Refused(404, { error: { message: `Unknown path ${path}` } });
  }

  async function answer(request: IncomingMessage): Promise<RawReply> {
    const { headers, url: path = "" } = request;
    const raw = await readText(request);
    const token = tokenReply(path, headers, raw);
    if (token) {
      signIns.push(path);
      return token;
    }
    const [provider, wire] = cloudWireAt(path, raw, anthropic) ?? wireAt(path);
    const body = JSON.parse(raw);
    wire.authorize(headers, key);
    const { turns, ...seen } = wire.read(body, path);
    const { contextTokens = Number.POSITIVE_INFINITY } = options;
    const length = Math.ceil(raw.length / 4);
    if (length > contextTokens) throw new Refused(400, tooLong(provider, length, contextTokens).body);
    const view: View = { provider, ...seen, ...sinceLatestPrompt(turns), body, headers, path };
    const serial = requests.push(view);
    const tokens = wire.count?.(body);
    const reply = await script(view);
    if ("status" in reply) return reply;
    const calls = (reply.calls ?? []).map(({ id, name, args, rawArgs }, index) => ({
      id: id ?? `c${String(serial * 100 + index).padStart(8, "0")}`,
      name,
      json: rawArgs ?? JSON.stringify(args ?? {}),
    }));
    const usage = { input: 100, output: 20, cacheRead: 0, cacheWrite: 0, ...tokens?.(), ...reply.usage };
    view.usage = usage;
    return { status: 200, body: wire.write({ ...reply, calls, usage }, view.model) };
  }

  function asRefusal(error: unknown): RawReply {
    const reply = error instanceof Refused ? error : new Refused(400, { error: { message: String(error) } });
    refused.push(reply.message);
    return reply;
  }

  const server = createServer(async (request, response) => {
    const { status, headers, body = "" } = await answer(request).catch(asRefusal);
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  server.keepAliveTimeout = 60_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const baseUrls = Object.fromEntries(PROVIDERS.map((name) => [name, `${url}/${name}/v1`]));
  const providerKeys = Object.fromEntries(PROVIDERS.slice(0, -1).map((name) => [name, key]));
  const env = Object.fromEntries([
    ...PROVIDERS.map((name) => [`${name.toUpperCase()}_BASE_URL`, baseUrls[name]]),
    ...Object.keys(providerKeys).map((name) => [
      name === "google" ? "GOOGLE_GENERATIVE_AI_API_KEY" : `${name.toUpperCase()}_API_KEY`,
      key,
    ]),
  ]);

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }
  return { url, key, env, inference: { providerKeys, baseUrls }, requests, refused, signIns, close };
}
