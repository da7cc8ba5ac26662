import { tmpdir } from "node:os";
import { basename, delimiter, resolve } from "node:path";
import { type AgentName, type AgentOptions, agentId, agentOptionsOf } from "../core/agent.js";
import { RunError } from "../core/errors.js";
import { listSome } from "../core/text.js";
import { settlesWithin, unlessAborted } from "../core/waiting.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import type { AgentDefinition, AgentEnvironment } from "./define.js";
import { geminiCli } from "./gemini.js";
import { opencode } from "./opencode.js";
import { AgentProcess } from "./process.js";

export const AGENT_DEFINITIONS: Readonly<Record<AgentName, AgentDefinition>> = {
  "claude-code": claudeCode,
  codex,
  "gemini-cli": geminiCli,
  opencode,
};

export interface InstalledAgent {
  id: string;
  definition: AgentDefinition;
  command: string;
  model?: string;
  env: AgentEnvironment;
  version: string;
  /** Those that it has said it used. */
  models: Set<string>;
  /** The offered tools that it has kept from its model. */
  hidden: Set<string>;
}

/** The agent runs in another folder, where a relative path would mean something else. */
function environmentOf(env: AgentEnvironment): AgentEnvironment {
  const PATH = env.PATH?.split(delimiter).map((folder) => resolve(folder));
  return { ...env, ...(PATH && { PATH: PATH.join(delimiter) }), MCPJAM_API_KEY: undefined };
}

/** Finds the agent by asking it for its version. */
export async function findAgent(
  options: AgentOptions,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<InstalledAgent> {
  const definition = AGENT_DEFINITIONS[agentOptionsOf(options).name];
  const { command: given = definition.command, model } = options;
  const command = basename(given) === given ? given : resolve(given);
  const env = environmentOf(options.env ?? process.env);
  let output = "";
  const asked = new AgentProcess(command, ["--version"], { cwd: tmpdir(), env }, (line) => {
    output += `${line}\n`;
  });
  asked.endInput();
  await unlessAborted(settlesWithin(asked.exited, timeoutMs), signal).finally(() => asked.stop());
  const { code, error, stderr } = await asked.exited;
  const version = /\d+\.\d+\.\d+\S*/.exec(output)?.[0];
  if (code === 0 && version)
    return {
      id: agentId(options),
      definition,
      command,
      model,
      env,
      version,
      models: new Set(),
      hidden: new Set(),
    };

  const said = error?.message ?? (stderr || output).trim().slice(-500);
  throw new RunError({
    code: "AGENT_UNAVAILABLE",
    category: "setup",
    message:
      error?.code === "ENOENT"
        ? `${definition.title} is not installed: there is no command "${given}".`
        : `"${given} --version" gave no version of ${definition.title}${said ? `: ${said}` : ` within ${timeoutMs} ms.`}`,
    fix: `Install it with "npm install --global ${definition.package}".`,
  });
}

export function hiddenToolsWarning({ definition: { title }, hidden }: InstalledAgent): string[] {
  if (hidden.size === 0) return [];
  return [
    `${title} kept these tools from its model: ${listSome([...hidden].sort())}. "mcp-verdict server doctor" finds the names that clash and the schemas that are refused.`,
  ];
}

/** A warning, if its switches may not do what they did. */
export function uncheckedVersion({ definition: { title, checked }, version }: InstalledAgent): string[] {
  if (checked === version) return [];
  return [
    `${title} ${version} has not been checked with this release (${checked} has). The run stops if it uses a tool of its own.`,
  ];
}
