import { onTestFinished } from "vitest";
import { type RunSuiteFileOptions, runSuiteFile } from "../../src/sdk/index.js";
import { startMcpServer, type TestTool } from "./mcp-server.js";
import { type ModelApiOptions, type Script, startModelApi } from "./model-api.js";

/**
 * A model that does as it is told: the prompt `put {"k":1}; get` has it make those calls, one a reply,
 * and then answer with their results.
 */
export const obedient: Script = ({ prompt, step, results }) => {
  const next = /^\s*([a-z_][\w-]*|[A-Z]\w*Tool\b|ToolSearch)\s*(\{.*\})?\s*$/.exec(
    prompt.split(";")[step] ?? "",
  );
  if (next) return { calls: [{ name: next[1] ?? "", args: JSON.parse(next[2] ?? "{}") }] };
  return { text: results.map(({ text }) => text).join(" | ") || "Hello." };
};

const PREFIXES = {
  "claude-code": "mcp__jars__",
  codex: "mcp__jars__",
  "gemini-cli": "mcp_jars_",
  opencode: "jars_",
};

/** The same model under a host. It calls the server's tools by the host's names for them. */
export const obedientIn =
  (host?: string): Script =>
  async (view) => {
    const prompt = view.prompt.replace(/(?<=^|;\s*)\w+/g, (name) =>
      /^[a-z]/.test(name) && !view.tools.some((tool) => tool.name === name)
        ? `${PREFIXES[host] ?? ""}${name}`
        : name,
    );
    return obedient({ ...view, prompt });
  };

/** A server and a model for one test, and a way to run suites against them. */
export async function bench(tools: TestTool[], script = obedient, apiOptions?: ModelApiOptions) {
  const [server, api] = await Promise.all([startMcpServer(tools), startModelApi(script, apiOptions)]);
  onTestFinished(async () => void (await Promise.all([server.close(), api.close()])));
  const options = { servers: server.servers, inference: api.inference };
  const run = (source: string, more: Partial<RunSuiteFileOptions> = {}) =>
    runSuiteFile(source, { ...options, ...more });
  return { server, api, options, run };
}
