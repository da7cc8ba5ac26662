// A shop's MCP server, two of whose tools are vaguely described. Its suite sends no call, so it only lists them.
import { createInterface } from "node:readline";

const tool = (name, description, argument, about) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: { [argument]: { type: "string", description: about } },
    required: [argument],
  },
});

const tools = [
  tool("search_products", "Search the catalog for products to buy.", "query", "What to look for"),
  tool("store_hours", "Get the opening hours of a store.", "city", "The store's city"),
  tool("lookup", "Looks up a record.", "ref", "The reference"),
  tool("submit", "Submits a request.", "ref", "The reference"),
];

const results = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "shop", version: "1.0.0" },
  },
  ping: {},
  "tools/list": { tools },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const answer = Object.hasOwn(results, method)
    ? { result: results[method] }
    : { error: { code: -32601, message: `Unknown method: ${method}` } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
