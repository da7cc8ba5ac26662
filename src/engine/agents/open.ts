import {
  findAgent,
  hiddenToolsWarning,
  type InstalledAgent,
  uncheckedVersion,
} from "../../agents/installed.js";
import type { AgentFacts } from "../../core/agent.js";
import type { ServerConnection } from "../../core/server.js";
import type { Driver } from "../iteration/driver.js";
import type { Plan } from "../plan/plan.js";
import { driveAgent } from "./driver.js";

/** The installed agents of a run. */
export interface OpenAgents {
  /** Cases without a prompt stay with `loop`. */
  driver(loop: Driver): Driver;
  readonly warnings: string[];
  facts(): AgentFacts[];
}

async function namesWithResources(
  connections: readonly ServerConnection[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const lists = await Promise.all(
    connections.map((each) => each.listResources?.(undefined, signal).catch(() => undefined)),
  );
  const hasAny = (index: number): boolean => {
    const resources = lists[index]?.resources;
    return Array.isArray(resources) && resources.length > 0;
  };
  return new Set(connections.flatMap(({ name }, index) => (hasAny(index) ? name : [])));
}

export async function openAgents(
  { cases, settings, suite }: Plan,
  connections: readonly ServerConnection[],
  signal: AbortSignal,
): Promise<OpenAgents> {
  const agents = new Map<string, InstalledAgent>();
  for (const { agent, modelId } of cases) {
    if (agent && !agents.has(modelId))
      agents.set(modelId, await findAgent(agent, settings.setupTimeoutMs, signal));
  }
  const { systemPrompt } = suite.defaults;
  const withResources = await namesWithResources(connections, signal);
  return {
    driver: (loop) => (input) => {
      const agent = input.plan.agent && agents.get(input.plan.modelId);
      return agent ? driveAgent({ agent, systemPrompt, withResources }, loop, input) : loop(input);
    },
    get warnings() {
      return [
        ...[...agents.values()].flatMap((agent) => [
          ...uncheckedVersion(agent),
          ...hiddenToolsWarning(agent),
        ]),
        ...(["temperature", "reasoningEffort"] as const)
          .filter((key) => suite.defaults[key] !== undefined)
          .map((key) => `An agent sets its own ${key}, so defaults.${key} is not used.`),
      ];
    },
    facts: () =>
      [...agents.values()].map(({ id, version, models }) => ({
        id,
        version,
        models: [...models].filter(Boolean).sort(),
      })),
  };
}
