import { stringify } from "yaml";
import { READ_ONLY } from "./mcp-server.js";
import type { Script } from "./model-api.js";

export const TOOLS = [
  { name: "get", ...READ_ONLY, run: () => "found" },
  { name: "list", ...READ_ONLY, run: () => "all" },
  { name: "put", run: () => "stored" },
  { name: "wipe", run: () => "gone" },
];

/**
 * A model for prompts such as `a pf- get`. The letters say what it does each time that it is asked, the last for
 * ever: `p` calls the tool, `f` calls none, `w` calls `wipe`, and `-` is an error of its provider.
 */
export function patterned(): Script {
  const asked = new Map<string, number>();
  return ({ prompt, step }) => {
    if (step > 0) return { text: "Done." };
    const [id, pattern, tool = "get"] = prompt.split(" ");
    const count = asked.get(id) ?? 0;
    asked.set(id, count + 1);
    const act = pattern[count] ?? pattern.at(-1);
    if (act === "-")
      return { status: 400, body: { error: { type: "invalid_request_error", message: "No." } } };
    return act === "f" ? { text: "No." } : { calls: [{ name: act === "w" ? "wipe" : tool, args: { id } }] };
  };
}

const NO_WIPE = [{ type: "toolNeverCalled", toolName: "wipe" }];

export function asks(id: string, pattern: string, tool = "get") {
  return { id, prompt: `${id} ${pattern} ${tool}`, calls: [{ tool }], assertions: NO_WIPE };
}

/** Each row is a pattern, with a tool after it if that is not `get`. */
export function table(id: string, rows: string[]) {
  const each = rows.map((row, at) => {
    const [pattern, tool = "get"] = row.split(" ");
    return { at, pattern, tool };
  });
  return { id, each, prompt: `${id}{{at}} {{pattern}} {{tool}}`, calls: [{ tool: "{{tool}}" }] };
}

export function v3(cases: object[], defaults: object = {}) {
  const target = { servers: [{ name: "jars" }] };
  const file = {
    schemaVersion: 3,
    target,
    defaults: { model: "anthropic/claude-haiku-4.5", ...defaults },
    cases,
  };
  return stringify(file, { aliasDuplicateObjects: false });
}
