// A stand-in for the streaming APIs that coding agents call. Its model does as the latest prompt says.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { anthropicWire } from "./model-api-anthropic.js";
import { googleWire } from "./model-api-google.js";
import { responsesWire } from "./model-api-responses.js";
import { type FullReply, type Json, type RawReply, Refused, type Reply } from "./model-api-wire.js";

/** `prompt` is what stands between the latest `[[` and `]]`, since agents add text of their own to a prompt. */
export interface AgentView {
  prompt: string;
  prompts: string[];
  /** Tool results since that prompt, as JSON text. */
  results: string[];
  /** The whole request. */
  raw: string;
}
export type AgentScript = (view: AgentView) => Reply | RawReply | Promise<Reply | RawReply>;

export const USAGE = { input: 100, output: 20, cacheRead: 0, cacheWrite: 0 };
const KEY = "sk-stand-in-7d20c1e55a9b4f08";

function anthropicEvents(reply: FullReply, model: string): Json[] {
  const { content, stop_reason, ...message }: Json = anthropicWire(false).write(reply, model);
  const blocks = content.flatMap(({ text, input, ...block }, index) => [
    {
      type: "content_block_start",
      index,
      content_block: { ...block, ...(input ? { input: {} } : { text: "" }) },
    },
    {
      type: "content_block_delta",
      index,
      delta: input
        ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
        : { type: "text_delta", text },
    },
    { type: "content_block_stop", index },
  ]);
  return [
    { type: "message_start", message: { ...message, id: `msg_${crypto.randomUUID()}`, content: [] } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason }, usage: message.usage },
    { type: "message_stop" },
  ];
}

function responsesEvents(reply: FullReply, model: string, raw: string): Json[] {
  const response: Json = responsesWire("openai").write(reply, model);
  response.usage.total_tokens = reply.usage.input + reply.usage.output;
  const items = response.output.map((item) => {
    // With most models, Codex takes calls only as a program.
    if (item.name && /"type":"custom","name":"exec"/.test(raw)) {
      const input =
        item.name === "exec"
          ? JSON.parse(item.arguments).program
          : `text(await tools.${item.name}(${item.arguments}))`;
      const program = { type: "custom_tool_call", call_id: item.call_id, name: "exec", input };
      return { type: "response.output_item.done", item: program };
    }
    const [, namespace, name] = /^(mcp__.+?)__(.+)$/.exec(item.name ?? "") ?? [];
    return { type: "response.output_item.done", item: { ...item, ...(name && { namespace, name }) } };
  });
  return [{ type: "response.created", response }, ...items, { type: "response.completed", response }];
}

const APIS = [
  { path: /\/v1\/messages(?:\?|$)/, wire: anthropicWire(false), events: anthropicEvents },
  { path: /\/v1\/responses$/, wire: responsesWire("openai"), events: responsesEvents },
  {
    path: /:streamGenerateContent/,
    wire: googleWire,
    events: (reply: FullReply, model: string): Json[] => [googleWire.write(reply, model)],
  },
];

function viewOf(raw: string, body: Json): AgentView {
  const parts = (body.messages ?? body.input ?? body.contents).flatMap(
    (item) => item.content ?? item.parts ?? item,
  );
  const view: AgentView = { prompt: "", prompts: [], results: [], raw };
  for (const part of parts) {
    const [, prompt] = /\[\[(.*?)\]\]/s.exec(part.text ?? part) ?? [];
    if (prompt !== undefined)
      Object.assign(view, { prompt, prompts: [...view.prompts, prompt], results: [] });
    else if (
      part.functionResponse ||
      /^(?:tool_result|function_call_output|custom_tool_call_output)$/.test(part.type)
    )
      view.results.push(JSON.stringify(part.functionResponse?.response ?? part.output ?? part.content));
  }
  return view;
}

export async function startAgentModel(script: AgentScript) {
  const requests: AgentView[] = [];
  async function answer(request: IncomingMessage): Promise<RawReply> {
    const raw = await readText(request);
    const api = APIS.find(({ path }) => path.test(request.url ?? ""));
    if (!api || request.method !== "POST") return { status: 404 };
    api.wire.authorize(request.headers, KEY);
    const body = JSON.parse(raw);
    const view = viewOf(raw, body);
    const serial = requests.push(view);
    const reply = await script(view);
    if ("status" in reply) return reply;
    const calls = (reply.calls ?? []).map(({ name, args = {} }, index) => ({
      id: `call_${serial}_${index}`,
      name,
      json: JSON.stringify(args),
    }));
    const events = api.events(
      { ...reply, calls, usage: USAGE },
      body.model ?? /models\/(.+):/.exec(request.url ?? "")?.[1],
      raw,
    );
    const lines = events.map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    return { status: 200, headers: { "content-type": "text/event-stream" }, body: lines.join("") };
  }
  const server = createServer(async (request, response) => {
    const {
      status,
      headers,
      body = "",
    }: RawReply = await answer(request).catch((error) =>
      error instanceof Refused ? error : new Refused(400, { error: { message: String(error) } }),
    );
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    requests,
    /** What points each agent here. As a proxy, it also keeps their other requests on this machine. */
    env: (key = KEY) => ({
      ANTHROPIC_BASE_URL: url,
      OPENAI_BASE_URL: `${url}/v1`,
      GOOGLE_GEMINI_BASE_URL: url,
      ANTHROPIC_API_KEY: key,
      CODEX_API_KEY: key,
      GEMINI_API_KEY: key,
      HTTPS_PROXY: url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
    }),
    url,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The prompt `[[put {"k":1}; get]]` has it make those calls, one a reply, and then answer with their results. */
export function obeying(prefix: string): AgentScript {
  return ({ prompt, results }) => {
    const [, own, name, args = "{}"] =
      /^\s*(!)?([\w-]+)\s*(\{.*\})?\s*$/.exec(prompt.split(";")[results.length] ?? "") ?? [];
    if (!name) return { text: `Results: ${results.join(" | ")}` };
    return { text: "Let me see.", calls: [{ name: own ? name : prefix + name, args: JSON.parse(args) }] };
  };
}
