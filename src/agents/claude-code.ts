import { join } from "node:path";
import { toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import { mapValues, objectAt } from "../core/json.js";
import { CLAUDE_CODE_PROFILE } from "../servers/profiles/checked.js";
import {
  type AgentDefinition,
  type AgentEvent,
  countAt,
  profileFacts,
  resourceToolsOf,
  textAt,
} from "./define.js";

/** With no tools of its own at all, it would no longer hide a server's tools behind its search. */
const KEPT_TOOLS = ["ToolSearch", ...resourceToolsOf(CLAUDE_CODE_PROFILE)];
const NO_SUCH_TOOL = /^<tool_use_error>Error: No such tool/;
const BAD_ARGUMENTS = /^<tool_use_error>InputValidationError/;

function blocksOf({ message }: JsonObject): JsonObject[] {
  const { content } = objectAt(message);
  return Array.isArray(content) ? content.map((each) => objectAt(each)) : [];
}

function afterCall({ name: given, input }: JsonObject, { content, is_error }: JsonObject): AgentEvent[] {
  const name = textAt(given);
  const error = is_error ? textAt(content) : "";
  const isKept = KEPT_TOOLS.includes(name);
  if (NO_SUCH_TOOL.test(error) || (BAD_ARGUMENTS.test(error) && !isKept))
    return [{ kind: "refused", name, arguments: objectAt(input), message: error.replace(/<\/?\w+>/g, "") }];
  if (isKept) return [];
  return [name.startsWith("mcp__") ? { kind: "called", error } : { kind: "ownTool", name }];
}

function afterStart({ model, tools }: JsonObject): AgentEvent[] {
  const listed: AgentEvent[] = Array.isArray(tools) ? [{ kind: "tools", names: tools.map(textAt) }] : [];
  return [{ kind: "model", model: textAt(model) }, ...listed];
}

function afterTurn(line: JsonObject): AgentEvent[] {
  if (line.is_error) {
    const message = textAt(line.result) || toJson(line.errors ?? line.subtype);
    const status = /not logged in/i.test(message) ? "noLogin" : /\/login/.test(message) ? 401 : undefined;
    return [{ kind: "fault", message, status: countAt(line.api_error_status) || status }];
  }
  const counts = objectAt(line.usage);
  const cacheRead = countAt(counts.cache_read_input_tokens);
  const cacheWrite = countAt(counts.cache_creation_input_tokens);
  const input = countAt(counts.input_tokens) + cacheRead + cacheWrite;
  const usage = { input, output: countAt(counts.output_tokens), cacheRead, cacheWrite };
  return [{ kind: "usage", usage }, { kind: "done" }];
}

export const claudeCode: AgentDefinition = {
  ...profileFacts(CLAUDE_CODE_PROFILE),
  command: "claude",
  package: "@anthropic-ai/claude-code",
  signIn: 'Run "claude auth login", or set ANTHROPIC_API_KEY.',
  // It keeps the user's own folder, to which a login in the keychain is tied, and reads no settings from it.
  launch: ({ dir, env, model, servers, systemPrompt, timeoutMs }) => ({
    args: () => [
      ...["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
      // Only these show where a reply ends. It starts a call while the model is still writing the next.
      "--include-partial-messages",
      ...["--setting-sources", "", "--disable-slash-commands", "--no-session-persistence"],
      ...["--strict-mcp-config", "--mcp-config", join(dir, "mcp.json")],
      ...["--tools", KEPT_TOOLS.join(), "--permission-mode", "dontAsk"],
      ...["--allowedTools", [...KEPT_TOOLS, ...Object.keys(servers).map((name) => `mcp__${name}`)].join()],
      // Even with no tool to read them, it would attach the files that a prompt names with @.
      ...["--disallowedTools", "Read(//**)"],
      ...(systemPrompt ? ["--append-system-prompt-file", join(dir, "system.md")] : []),
      ...(model ? [`--model=${model}`] : []),
    ],
    env: {
      // Set when this process was itself started by Claude Code.
      CLAUDECODE: undefined,
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
      CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
      // By default it tries a rejected key for three minutes.
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "3",
      DISABLE_AUTOUPDATER: "1",
      MCP_TOOL_TIMEOUT: String(timeoutMs),
    },
    files: {
      "system.md": systemPrompt ?? "",
      "mcp.json": toJson({
        mcpServers: mapValues(servers, (url) => ({ type: "http", url })),
      }),
    },
  }),
  promptLine: (content) => toJson({ type: "user", message: { role: "user", content } }),
  reader() {
    const calls = new Map<unknown, JsonObject>();
    let isWriting = false;
    const ended = (): AgentEvent[] => (isWriting || calls.size > 0 ? [] : [{ kind: "replyEnded" }]);
    return (line) => {
      if (line.type === "result") return afterTurn(line);
      if (line.subtype === "init") return afterStart(line);
      const { type: edge } = objectAt(line.event);
      if (edge === "message_start" || edge === "message_stop") {
        isWriting = edge === "message_start";
        return ended();
      }
      return blocksOf(line).flatMap((block): AgentEvent[] => {
        if (block.type === "tool_use") calls.set(block.id, block);
        if (block.type === "tool_result") {
          const call = objectAt(calls.get(block.tool_use_id));
          calls.delete(block.tool_use_id);
          return [{ kind: "step" }, ...afterCall(call, block), ...ended()];
        }
        return line.type === "assistant" ? [{ kind: "text", text: textAt(block.text) }] : [];
      });
    };
  },
};
