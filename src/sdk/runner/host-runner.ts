import { usageError } from "../../core/errors.js";
import { withoutUndefined } from "../../core/json.js";
import type { Execution } from "../../core/result.js";
import { DEFAULTS } from "../../options/settings.js";
import { checkShape } from "../check-options.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import type { RunnerTools } from "../manager/types.js";
import type { ModelOfPrompt } from "../types.js";
import { Agent } from "./agent.js";
import type { HostExecutor, HostRunnerConfig, PromptOptions } from "./executor.js";

/** By the agent's own copy of its config, which only `withOptions` passes on. */
const agents = new WeakMap<HostRunnerConfig, Agent>();

function agentFor(config: HostRunnerConfig): Agent {
  const agent = agents.get(config) ?? new Agent(config);
  agents.set(agent.config, agent);
  return agent;
}

/** Set by the class, which alone can read the field. */
let agentOf: (executor: HostExecutor) => Agent | undefined;
const mocks = new WeakSet<HostExecutor>();

/** What a run's record can tell of its executor. */
export function describeExecutor(executor: HostExecutor): {
  route?: ModelOfPrompt;
  settings: Pick<Execution["settings"], "maxSteps" | "systemPrompt" | "temperature" | "reasoningEffort">;
  toolNames: readonly string[];
  tools: RunnerTools;
  isMock: boolean;
} {
  const agent = agentOf(executor);
  const {
    maxSteps = DEFAULTS.maxSteps,
    systemPrompt,
    temperature = null,
    reasoningEffort,
  } = agent?.config ?? {};
  return {
    route: agent?.route,
    settings: {
      maxSteps,
      systemPrompt: systemPrompt === undefined ? "default" : "authored",
      temperature,
      ...(reasoningEffort && { reasoningEffort }),
    },
    toolNames: agent?.toolNames ?? [],
    tools: agent?.config.tools ?? [],
    isMock: mocks.has(executor),
  };
}

/**
 * Sends prompts to a model that has these tools, and makes the calls that it asks for. Outside a test, it sends
 * every call. All runners and judges of a process that use one address and key share one rate limit.
 */
export class HostRunner implements HostExecutor {
  #agent: Agent;
  #history: PromptResult[] = [];

  static {
    agentOf = (executor) => (#agent in executor ? executor.#agent : undefined);
  }

  constructor(config: HostRunnerConfig) {
    this.#agent = agentFor(config);
  }

  /** An executor that answers from a function, with no model: return `PromptResult.from({ text, toolCalls })`. */
  static mock(
    answer: (message: string, options?: PromptOptions) => PromptResult | Promise<PromptResult>,
  ): HostExecutor {
    const history: PromptResult[] = [];
    const mock: HostExecutor = {
      async run(message, options) {
        const result = await answer(message, options);
        history.push(result);
        return result;
      },
      withOptions: () => HostRunner.mock(answer),
      getPromptHistory: () => [...history],
      resetPromptHistory: () => void history.splice(0),
    };
    mocks.add(mock);
    return mock;
  }

  /** A fault of the provider or a server comes back in the result. Only malformed options are thrown. */
  async run(message: string, options: PromptOptions = {}): Promise<PromptResult> {
    if (typeof message !== "string" || message.trim() === "")
      throw usageError("The prompt is empty, or is not text.", "Pass the user's message to run().");
    checkShape("prompt", options, "options");
    const result = await this.#agent.answer(message, options);
    this.#history.push(result);
    return result;
  }

  /** A runner with these changes and an empty history. */
  withOptions(options: Partial<HostRunnerConfig> = {}): HostRunner {
    const { config } = this.#agent;
    const changes = withoutUndefined(options);
    return new HostRunner(Object.keys(changes).length === 0 ? config : { ...config, ...changes });
  }

  getPromptHistory(): PromptResult[] {
    return [...this.#history];
  }

  resetPromptHistory(): void {
    this.#history = [];
  }

  getLastResult(): PromptResult | undefined {
    return this.#history.at(-1);
  }

  toolsCalled(): string[] {
    return this.getLastResult()?.toolsCalled() ?? [];
  }

  getModel(): string {
    return this.#agent.config.model;
  }

  getMaxSteps(): number {
    return this.#agent.maxSteps;
  }

  getSystemPrompt(): string {
    return this.#agent.system;
  }

  setSystemPrompt(systemPrompt: string): void {
    this.#agent = agentFor({ ...this.#agent.config, systemPrompt });
  }

  getTemperature(): number | undefined {
    return this.#agent.config.temperature;
  }

  setTemperature(temperature: number): void {
    this.#agent = agentFor({ ...this.#agent.config, temperature });
  }
}
