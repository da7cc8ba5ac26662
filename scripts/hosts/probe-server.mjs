// A stdio MCP server with one tool for each thing that hosts treat differently. It appends all that it receives to
// the file named by its argument. Written without an SDK, which would tidy what a host sends.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** A text of numbered marks, so that any part of it says where it came from. */
function marked(letter, length) {
  const marks = Array.from({ length: length / 10 }, (_, at) => `${letter}${String(at).padStart(8, "0")}`);
  return `${marks.join(" ")}.`;
}

const text = (value) => ({ content: [{ type: "text", text: value }] });
const NONE = { type: "object", properties: {} };
const tool = (name, description, inputSchema = NONE) => ({ name, description, inputSchema });
const TOOLS = [
  tool("sized", "Probe: gives a text of a size.", {
    type: "object",
    properties: { size: { type: "number" }, lines: { type: "boolean" } },
    required: ["size"],
  }),
  tool("halves", "Probe: gives text and structured content."),
  tool("fails", "Probe: gives an error."),
  tool("dotted.name", "Probe: has a dot."),
  tool(`long_${"abcdefghij".repeat(6)}_tail`, "Probe: has a long name."),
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

function called({ name, arguments: args }) {
  if (name === "sized") return text(args.lines ? "line\n".repeat(args.size / 5) : marked("R", args.size));
  const both = { ...text("TEXT_HALF"), structuredContent: { half: "DATA_HALF" } };
  if (name === "halves") return both;
  return name === "fails" ? { ...both, isError: true } : text(`GOT ${JSON.stringify(args)}`);
}

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: "probe", version: "1.0.0" },
    instructions: marked("I", 5000),
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: TOOLS }),
  "tools/call": called,
  "resources/list": () => ({ resources: [{ uri: "probe://note", name: "note" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "probe://{id}", name: "any" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: "NOTE_TEXT" }] }),
};

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let hasRoots = false;
for await (const line of createInterface({ input: process.stdin })) {
  if (process.argv[2]) appendFileSync(process.argv[2], `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") hasRoots = "roots" in params.capabilities;
  if (method === "notifications/initialized" && hasRoots) send({ id: "roots", method: "roots/list" });
  if (id === undefined || method === undefined) continue;
  const answer = ANSWERS[method];
  send(answer ? { id, result: answer(params) } : { id, error: { code: -32601, message: "No such method" } });
}
