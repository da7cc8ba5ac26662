export const AGENT_NAMES = ["claude-code", "codex", "gemini-cli", "opencode"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];
/** `gemini` is the command of Gemini CLI. Reports do not use it, since the host of that name is Google's ADK. */
export const ACCEPTED_AGENT_NAMES = [...AGENT_NAMES, "gemini"] as const;

/** An installed coding agent to run the cases through. */
export interface AgentOptions {
  name: (typeof ACCEPTED_AGENT_NAMES)[number];
  /** As the agent itself names it. By default, the agent chooses. */
  model?: string;
  /** Its executable. By default, its usual command on the PATH. */
  command?: string;
  /** Its whole environment. By default, this process's. */
  env?: Record<string, string>;
}

/** What a report says of an agent. */
export interface AgentFacts {
  /** `NAME` or `NAME:MODEL`, which its cases have as their `effectiveModel`. */
  id: string;
  version: string;
  /** Those that it said it used. */
  models: string[];
}

/** Reads `NAME` or `NAME:MODEL`. The name is not checked. */
export function agentOptionsOf(given: string | AgentOptions): AgentOptions & { name: AgentName } {
  const [first, ...rest] = typeof given === "string" ? given.split(":") : [given.name];
  const name = (first === "gemini" ? "gemini-cli" : first) as AgentName;
  if (typeof given !== "string") return { ...given, name };
  return { name, model: rest.length > 0 ? rest.join(":") : undefined };
}

export function agentId({ name, model }: AgentOptions): string {
  return model === undefined ? name : `${name}:${model}`;
}

/** Such as "codex 0.177.4 with gpt-5.5". */
export function agentText({ id, version, models }: AgentFacts): string {
  const { name, model = "its default model" } = agentOptionsOf(id);
  return `${name} ${version} with ${models.join(" and ") || model}`;
}

/** A resumed run names all that either process met. */
export function joinedAgents(earlier: readonly AgentFacts[], now: readonly AgentFacts[]): AgentFacts[] {
  const joined = new Map<string, AgentFacts>();
  for (const facts of [...earlier, ...now]) {
    const key = `${facts.id} ${facts.version}`;
    joined.set(key, {
      ...facts,
      models: [...new Set([...(joined.get(key)?.models ?? []), ...facts.models])],
    });
  }
  return [...joined.values()];
}
