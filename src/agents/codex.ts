import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { JsonObject } from "../core/json.js";
import { isObject, mapValues, objectAt } from "../core/json.js";
import { CODEX_PROFILE } from "../servers/profiles/checked.js";
import { codexLogReader, modelInCodexLog } from "./codex-log.js";
import {
  type AgentDefinition,
  type AgentEvent,
  countAt,
  profileFacts,
  resourceToolsOf,
  textAt,
} from "./define.js";

const OWN_TOOLS = ["command_execution", "file_change", "web_search", "collab_tool_call"];
const RESOURCE_TOOLS = resourceToolsOf(CODEX_PROFILE);
const FEATURES_OFF = ["shell_tool", "view_image", "apps", "plugins", "hooks", "memories", "image_generation"];

function afterItem({ type, text, tool, arguments: args, error, status }: JsonObject): AgentEvent[] {
  if (type === "agent_message") return [{ kind: "step" }, { kind: "text", text: textAt(text) }];
  // Its patch tool has no switch, so the read-only sandbox is what refuses it.
  if (type === "file_change" && status !== "completed") return [];
  if (OWN_TOOLS.includes(textAt(type))) return [{ kind: "ownTool", name: textAt(type) }];
  if (type !== "mcp_tool_call" || RESOURCE_TOOLS.includes(textAt(tool))) return [];
  // It sends no call whose arguments are not an object. Its log tells of those.
  if (!isObject(args ?? {})) return [{ kind: "step" }];
  return [{ kind: "step" }, { kind: "called", error: textAt(objectAt(error).message) }];
}

export const codex: AgentDefinition = {
  ...profileFacts(CODEX_PROFILE),
  command: "codex",
  package: "@openai/codex",
  signIn: 'Run "codex login", or set CODEX_API_KEY.',
  launch({ dir, env, home, model, servers, systemPrompt, timeoutMs }) {
    const login = join(env.CODEX_HOME ?? join(home, ".codex"), "auth.json");
    const { OPENAI_BASE_URL: base_url } = env;
    const usesLogin = existsSync(login) && !base_url;
    const gateway = { name: "gateway", base_url, env_key: "CODEX_API_KEY", wire_api: "responses" };
    const server = { required: true, default_tools_approval_mode: "approve" };
    const config = {
      model,
      developer_instructions: systemPrompt,
      sandbox_mode: "read-only",
      approval_policy: "never",
      web_search: "disabled",
      project_doc_max_bytes: 0,
      agents: { enabled: false },
      skills: { include_instructions: false, bundled: { enabled: false } },
      features: Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
      ...(base_url && { model_provider: "gateway", model_providers: { gateway } }),
      mcp_servers: mapValues(servers, (url) => ({
        ...server,
        url,
        tool_timeout_sec: Math.ceil(timeoutMs / 1000),
      })),
    };
    return {
      args: (session) => [
        "exec",
        "--json",
        "--skip-git-repo-check",
        ...(session ? ["resume", session] : []),
        "-",
      ],
      env: {
        CODEX_HOME: dir,
        CODEX_API_KEY: env.CODEX_API_KEY ?? (usesLogin ? undefined : env.OPENAI_API_KEY),
      },
      files: { "config.toml": stringify(config) },
      logins: { "auth.json": login },
    };
  },
  reader() {
    let before: JsonObject = {};
    return (line) => {
      if (line.type === "thread.started") return [{ kind: "session", id: textAt(line.thread_id) }];
      if (line.type === "item.completed") return afterItem(objectAt(line.item));
      if (line.type === "item.started" && objectAt(line.item).type === "command_execution")
        return afterItem(objectAt(line.item));
      if (line.type === "turn.failed") {
        // It gives the status only in words.
        const message = textAt(objectAt(line.error).message);
        return [
          { kind: "fault", message, status: Number(/status:? (\d{3})/.exec(message)?.[1]) || undefined },
        ];
      }
      if (line.type !== "turn.completed") return [];
      // Its counts are those of the whole conversation.
      const total = objectAt(line.usage);
      const added = (key: string): number => countAt(total[key]) - countAt(before[key]);
      const usage = {
        input: added("input_tokens"),
        output: added("output_tokens"),
        cacheRead: added("cached_input_tokens"),
        cacheWrite: added("cache_write_input_tokens"),
      };
      before = total;
      return [{ kind: "usage", usage }, { kind: "done" }];
    };
  },
  logReader: codexLogReader,
  findModel: async (dir) => modelInCodexLog(dir),
};
