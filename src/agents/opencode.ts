import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { toJson } from "../core/exact-json.js";
import type { JsonObject } from "../core/json.js";
import { mapValues, objectAt } from "../core/json.js";
import { OPENCODE_PROFILE } from "../servers/profiles/checked.js";
import { type AgentDefinition, type AgentEvent, countAt, profileFacts, textAt } from "./define.js";

const SIGN_IN = 'Run "opencode auth login", or set your provider\'s key.';
const UNKNOWN_MODEL = /Model not found: [^/\s]*\/([^\s"]*?)\.?(?: Did you mean: ([^?"]*)\?|(?="))/;
const TURNED_DOWN = /unavailable tool|invalid input for tool/i;

function afterCall({ tool, state }: JsonObject, servers: string[]): AgentEvent {
  const { input, error } = objectAt(state);
  const [name, given, message] = [textAt(tool), objectAt(input), textAt(error)];
  // It hands a call that it cannot make to a tool of this name.
  if (name === "invalid")
    return { kind: "refused", name: textAt(given.tool), arguments: {}, message: textAt(given.error) };
  if (TURNED_DOWN.test(message)) return { kind: "refused", name, arguments: given, message };
  const isMcp = servers.some((server) => name.startsWith(`${server}_`));
  return isMcp ? { kind: "called", error: message } : { kind: "ownTool", name };
}

function afterStep({ tokens, reason }: JsonObject): AgentEvent[] {
  const counts = objectAt(tokens);
  const { read, write } = objectAt(counts.cache);
  const [cacheRead, cacheWrite] = [countAt(read), countAt(write)];
  const input = countAt(counts.input) + cacheRead + cacheWrite;
  const usage = { input, output: countAt(counts.output) + countAt(counts.reasoning), cacheRead, cacheWrite };
  if (reason === "length" || reason === "content-filter")
    return [{ kind: "fault", message: `The model's reply was cut short (${reason}).` }];
  return [{ kind: "usage", usage }, { kind: reason === "stop" ? "done" : "replyEnded" }];
}

export const opencode: AgentDefinition = {
  ...profileFacts(OPENCODE_PROFILE),
  command: "opencode",
  package: "opencode-ai",
  signIn: SIGN_IN,
  launch({ dir, env, home, model, servers, systemPrompt, timeoutMs }) {
    const allowed = Object.keys(servers).map((name) => [`${name}_*`, "allow"]);
    const config = {
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      instructions: systemPrompt ? [join(dir, "system.md")] : [],
      permission: { "*": "deny", ...Object.fromEntries(allowed) },
      mcp: mapValues(servers, (url) => ({ type: "remote", url, oauth: false, timeout: timeoutMs })),
    };
    return {
      // With a title, it does not ask a second model for one.
      args: (session) => [
        ...[
          "run",
          "--pure",
          "--print-logs",
          "--format",
          "json",
          ...(session ? ["--session", session] : ["--title", "Test"]),
        ],
        ...(model ? [`--model=${model}`] : []),
      ],
      env: {
        // It also reads instructions, skills and agents from the home folder itself.
        OPENCODE_TEST_HOME: dir,
        XDG_CONFIG_HOME: join(dir, "config"),
        XDG_DATA_HOME: join(dir, "data"),
        XDG_STATE_HOME: join(dir, "state"),
        OPENCODE_CONFIG: join(dir, "opencode.json"),
        OPENCODE_CONFIG_CONTENT: undefined,
        OPENCODE_CONFIG_DIR: undefined,
        OPENCODE_PERMISSION: undefined,
        OPENCODE_DISABLE_CLAUDE_CODE: "1",
        OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      },
      files: { "opencode.json": toJson(config), "system.md": systemPrompt ?? "" },
      logins: {
        "data/opencode/auth.json": join(
          env.XDG_DATA_HOME ?? join(home, ".local/share"),
          "opencode/auth.json",
        ),
      },
    };
  },
  reader:
    ({ servers }) =>
    (line) => {
      const part = objectAt(line.part);
      if (line.type === "step_start")
        return [{ kind: "session", id: textAt(line.sessionID) }, { kind: "step" }];
      if (line.type === "text") return [{ kind: "text", text: textAt(part.text) }];
      if (line.type === "tool_use") return [afterCall(part, Object.keys(servers))];
      if (line.type === "step_finish") return afterStep(part);
      if (line.type !== "error") return [];
      const { name, data } = objectAt(line.error);
      const { message = name, statusCode } = objectAt(data);
      const status = name === "ProviderAuthError" ? "noLogin" : countAt(statusCode) || undefined;
      return [{ kind: "fault", message: textAt(message), status }];
    },
  replyEndInLog: /\bmessage=loop .*\bstep=[1-9]/,
  failureInLog(stderr) {
    const [said, model, suggested = ""] = UNKNOWN_MODEL.exec(stderr) ?? [];
    if (!said) return undefined;
    // It lists no model of a provider that it has no key for, and then suggests the very one that was named.
    return suggested.split(", ").includes(model ?? "")
      ? { cause: "noKey", message: `opencode has no login for the provider of ${model}. ${SIGN_IN}` }
      : {
          cause: "unknownModel",
          message: `opencode: ${said} "opencode models" lists those that you can use.`,
        };
  },
  async findModel(dir) {
    const logs = join(dir, "data/opencode/log");
    const [log = ""] = await readdir(logs);
    return /providerID=(\S+) modelID=(\S+)/
      .exec(await readFile(join(logs, log), "utf8"))
      ?.slice(1)
      .join("/");
  },
};
