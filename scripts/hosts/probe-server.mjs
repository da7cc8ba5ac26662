// An MCP server with one tool for each thing that hosts treat differently. It uses no SDK, which would tidy what a
// host sends.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A text of numbered marks, so that any part of it says where it came from. */
function marked(letter, length) {
  const marks = Array.from({ length: length / 10 }, (_, at) => `${letter}${String(at).padStart(8, "0")}`);
  return `${marks.join(" ")}.`;
}

const text = (value) => ({ content: [{ type: "text", text: value }] });
const NONE = { type: "object", properties: {} };
const tool = (name, description, inputSchema = NONE) => ({ name, description, inputSchema });
export const INSTRUCTIONS = marked("I", 5000);
export const TOOLS = [
  tool("sized", "Probe: gives a text of a size.", {
    type: "object",
    properties: { size: { type: "number" }, lines: { type: "boolean" } },
    required: ["size"],
  }),
  tool("halves", "Probe: gives text and structured content."),
  tool("fails", "Probe: gives an error."),
  tool("dot.and-dash", "Probe: has a dot and a dash."),
  ...["twin.name", "twin_name"].map((name) => tool(name, `Probe: may clash, as ${name}.`)),
  ...[1, 2].map((at) =>
    tool(`${"m".repeat(30)}${at}${"m".repeat(30)}`, `Probe: may clash, as number ${at}.`),
  ),
  tool("odd_argument", "Probe: has an argument with a space.", {
    type: "object",
    properties: { "a b": { type: "string" } },
  }),
  tool(`long_${"abcdefghij".repeat(6)}_tail`, "Probe: has a long name."),
  { ...tool("app_only", "Probe: is meant only for a widget."), _meta: { ui: { visibility: ["app"] } } },
  tool("wordy", `Probe: ${marked("D", 20_000)}`),
  tool("strict", "Probe: has many keywords.", {
    type: "object",
    title: "Strict",
    properties: {
      count: { type: "integer", minimum: 1, maximum: 9, default: 3, description: "How many" },
      code: { type: "string", pattern: "^[a-z]+$", minLength: 2, maxLength: 8 },
      day: { type: "string", format: "date" },
      kind: { type: "string", enum: ["a", "b"] },
      only: { type: "string", const: "x" },
      tags: { type: "array", items: { type: "string" }, minItems: 1, maxItems: 3 },
      either: { anyOf: [{ type: "string" }, { type: "number" }] },
      place: { $ref: "#/$defs/place" },
    },
    required: ["count"],
    additionalProperties: false,
    $defs: { place: { type: "object", properties: { shelf: { type: "number", minimum: 0 } } } },
  }),
];

export function answerOf({ name, arguments: args }) {
  if (name === "sized")
    return text(args.lines ? marked("R", args.size).replaceAll(" ", "\n") : marked("R", args.size));
  const both = { ...text("TEXT_HALF"), structuredContent: { half: "DATA_HALF" } };
  if (name === "halves") return both;
  return name === "fails" ? { ...both, isError: true } : text(`GOT ${JSON.stringify(args)}`);
}

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: "probe", version: "1.0.0" },
    instructions: INSTRUCTIONS,
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: TOOLS }),
  "tools/call": answerOf,
  "resources/list": () => ({ resources: [{ uri: "probe://note", name: "note" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "probe://{id}", name: "any" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: "NOTE_TEXT" }] }),
};

export async function startProbeServer() {
  const greetings = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    if (method === "initialize" || method === "server/discover") greetings.push({ method, params });
    const result = ANSWERS[method]?.(params);
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, greetings, close };
}
