import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import { mapValues, objectAt } from "../core/json.js";
import { GEMINI_CLI_PROFILE } from "../servers/profiles/checked.js";
import {
  type AgentDefinition,
  type AgentEnvironment,
  type AgentEvent,
  countAt,
  profileFacts,
  resourceToolsOf,
  textAt,
} from "./define.js";

const KEPT_TOOLS = resourceToolsOf(GEMINI_CLI_PROFILE);
const TURNED_DOWN = ["tool_not_registered", "invalid_tool_params"];
const LOGIN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
/** Its exit code for a login that it lacks. */
const NO_LOGIN = 41;

function authTypeOf(env: AgentEnvironment, folder: string): string {
  if (env.GOOGLE_GENAI_USE_VERTEXAI === "true") return "vertex-ai";
  const hasLogin = LOGIN_FILES.some((file) => existsSync(join(folder, file)));
  return hasLogin && !env.GEMINI_API_KEY ? "oauth-personal" : "gemini-api-key";
}

function afterCall({ tool_name, parameters }: JsonObject, { error }: JsonObject): AgentEvent[] {
  const name = textAt(tool_name);
  const { type, message } = objectAt(error);
  if (KEPT_TOOLS.includes(name) && type !== "tool_not_registered") return [];
  const isMcp = name.startsWith("mcp_");
  if (TURNED_DOWN.includes(textAt(type)) || (type === "policy_violation" && !isMcp))
    return [{ kind: "refused", name, arguments: objectAt(parameters), message: textAt(message) }];
  return [isMcp ? { kind: "called", error: textAt(message) } : { kind: "ownTool", name }];
}

function afterTurn({ status, error, stats }: JsonObject): AgentEvent[] {
  if (status !== "success") return [{ kind: "fault", message: textAt(objectAt(error).message) }];
  const { input_tokens, total_tokens, cached, models } = objectAt(stats);
  const input = countAt(input_tokens);
  // Only the total has the model's reasoning in it.
  const usage = { input, output: countAt(total_tokens) - input, cacheRead: countAt(cached), cacheWrite: 0 };
  const used = Object.keys(objectAt(models)).map((model): AgentEvent => ({ kind: "model", model }));
  return [...used, { kind: "usage", usage }, { kind: "done" }];
}

export const geminiCli: AgentDefinition = {
  ...profileFacts(GEMINI_CLI_PROFILE),
  command: "gemini",
  package: "@google/gemini-cli",
  signIn: 'Run "gemini" and sign in, or set GEMINI_API_KEY.',
  reservedNames: ["ask_user"],
  launch({ dir, env, home, model, servers, systemPrompt, timeoutMs }) {
    const folder = join(env.GEMINI_CLI_HOME ?? home, ".gemini");
    const settings = {
      security: { auth: { selectedType: authTypeOf(env, folder) } },
      // By default it waits out a rate limit for longer than an iteration lasts.
      general: { enableAutoUpdate: false, maxAttempts: 3 },
      advanced: { ignoreLocalEnv: true },
      // A tool of its own that is loaded and denied hides a server's tool of the same name, such as read_file.
      tools: { core: KEPT_TOOLS },
      skills: { enabled: false },
      hooksConfig: { enabled: false },
      mcpServers: mapValues(servers, (httpUrl) => ({ httpUrl, trust: true, timeout: timeoutMs })),
    };
    // These outrank the list of core tools, which alone would take the servers' tools away too.
    const rule = [
      { toolName: "*", decision: "deny", priority: 900 },
      { toolName: "*", mcpName: "*", decision: "allow", priority: 950 },
      { toolName: KEPT_TOOLS, decision: "allow", priority: 950 },
    ];
    return {
      args: (session) => [
        ...["--skip-trust", "--output-format", "stream-json", "--policy", join(dir, "policy.toml")],
        ...(model ? [`--model=${model}`] : []),
        ...(session ? ["--resume", session] : []),
      ],
      env: { GEMINI_CLI_HOME: dir, GEMINI_CLI_NO_RELAUNCH: "true", NO_BROWSER: "true" },
      files: {
        ".gemini/settings.json": toJson(settings),
        ".gemini/GEMINI.md": systemPrompt ?? "",
        "policy.toml": stringify({ rule }),
      },
      logins: Object.fromEntries(LOGIN_FILES.map((file) => [`.gemini/${file}`, join(folder, file)])),
    };
  },
  reader() {
    const calls = new Map<unknown, JsonObject>();
    return (line) => {
      if (line.type === "init") return [{ kind: "session", id: textAt(line.session_id) }];
      if (line.type === "result") return afterTurn(line);
      if (line.type === "tool_use") calls.set(line.tool_id, line);
      if (line.type === "tool_result") {
        const events: AgentEvent[] = [
          { kind: "step" },
          ...afterCall(objectAt(calls.get(line.tool_id)), line),
        ];
        calls.delete(line.tool_id);
        // It names all of a reply's calls before it makes one.
        return calls.size > 0 ? events : [...events, { kind: "replyEnded" }];
      }
      return line.role === "assistant" ? [{ kind: "text", text: textAt(line.content) }] : [];
    };
  },
  // It exits with the provider's status, of which a process keeps only the low byte.
  statusOfExit: (code) => (code === NO_LOGIN ? "noLogin" : code >= 144 ? code + 256 : undefined),
};
