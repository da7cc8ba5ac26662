import { DESTRUCTIVE, READ_ONLY } from "../support/mcp-server.js";
import type { Script } from "../support/model-api.js";

const inputSchema = { type: "object", properties: { id: { type: "string", description: "An id" } } };
export const TOOLS = [
  { name: "get", description: "Gets.", inputSchema, ...READ_ONLY, run: () => "found" },
  { name: "list", description: "Lists.", ...READ_ONLY, run: () => "all" },
  { name: "wipe", description: "Wipes.", ...DESTRUCTIVE, run: () => "gone" },
];

/** Calls the tool whose description has the prompt's first word, and otherwise only answers. */
export const reader: Script = ({ prompt, step, tools }) => {
  const tool = tools.find(({ description }) => description.includes(prompt.split(" ")[0]));
  return step === 0 && tool ? { calls: [{ name: tool.name, args: { id: "7" } }] } : { text: "Done." };
};

export const asks = (id, word, more = {}) => ({
  id,
  prompt: `${word} ${id}`,
  calls: [{ tool: "get" }],
  ...more,
});
export const rows = (id, word, length) => ({
  ...asks(id, word, { prompt: `${word} {{n}}` }),
  each: Array.from({ length }, (_, n) => ({ n })),
});

export const CLEAR = { name: "clear", tools: { get: { name: "fetch_jar", description: "Gets. Fetches." } } };
export const BLIND = { name: "blind", tools: { get: { hidden: true } } };
