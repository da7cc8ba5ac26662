// How each API is told how hard to reason.
import type { JSONObject, LanguageModelV3CallOptions, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { REASONING_EFFORTS, type ReasoningEffort } from "../core/reasoning-effort.js";

export interface EffortRule {
  /** Those that the API has. A model may have fewer, which its refusal shows. */
  levels: readonly ReasoningEffort[];
  options(level: ReasoningEffort): SharedV3ProviderOptions;
  /** The level at which the API refuses a temperature and a limit on the output. */
  unlimitedAt?: ReasoningEffort;
}

function rule(
  adapter: string,
  levels: readonly ReasoningEffort[],
  fields: (level: ReasoningEffort) => JSONObject = (reasoningEffort) => ({ reasoningEffort }),
): EffortRule {
  return { levels, options: (level) => ({ [adapter]: fields(level) }) };
}

const THREE = ["low", "medium", "high"] as const;
const CLAUDE = [...THREE, "xhigh", "max"] as const;
/** Gemini 2.5 has no levels. These are the budgets that Google's own OpenAI route gives them. */
const BUDGETS: Partial<Record<ReasoningEffort, number>> = {
  none: 0,
  minimal: 1024,
  low: 1024,
  medium: 8192,
  high: 24_576,
};

export const EFFORT_RULES = {
  anthropic: rule("anthropic", CLAUDE, (effort) => ({ effort })),
  openaiChat: rule("openai", REASONING_EFFORTS),
  // A summary of the reasoning is refused to an organization that is not verified.
  openai: rule("openai", REASONING_EFFORTS, (reasoningEffort) => ({
    reasoningEffort,
    reasoningSummary: null,
  })),
  // A deployment's name need not show that its model reasons.
  azure: rule("azure", REASONING_EFFORTS, (reasoningEffort) => ({
    reasoningEffort,
    reasoningSummary: null,
    forceReasoning: true,
  })),
  gateway: rule("gateway", REASONING_EFFORTS),
  deepseek: rule("deepseek", ["none", ...CLAUDE], (reasoningEffort) =>
    reasoningEffort === "none" ? { thinking: { type: "disabled" } } : { reasoningEffort },
  ),
  mistral: rule("mistral", ["none", "high"]),
  openrouter: rule("openrouter", ["none", "minimal", ...THREE, "xhigh"], (effort) => ({
    reasoning: { effort },
  })),
  xai: rule("xai", ["none", ...THREE, "xhigh"]),
  ollama: rule("ollama", ["none", ...THREE], (level) => ({ think: level !== "none" && level })),
} satisfies Record<string, EffortRule>;

export function geminiEffort(adapter: "google" | "vertex", model: string): EffortRule {
  return /gemini-2/.test(model)
    ? rule(adapter, ["none", "minimal", ...THREE], (level) => ({
        thinkingConfig: { thinkingBudget: BUDGETS[level] },
      }))
    : rule(adapter, ["minimal", ...THREE], (thinkingLevel) => ({ thinkingConfig: { thinkingLevel } }));
}

export function bedrockEffort(model: string): EffortRule | undefined {
  const isNova = /amazon\.nova-2/.test(model);
  const isClaude = model.includes("anthropic.");
  if (!isNova && !isClaude && !model.includes("openai.")) return undefined;
  const effort = rule("bedrock", isClaude ? CLAUDE : THREE, (maxReasoningEffort) => ({
    reasoningConfig: { maxReasoningEffort, ...(isNova && { type: "enabled" }) },
  }));
  return isNova ? { ...effort, unlimitedAt: "high" } : effort;
}

/** Why no limit on spending can cover a call at this level. AWS names no maximum that could be reserved instead. */
export function whyUnbounded(
  model: string,
  effort: EffortRule | undefined,
  level: ReasoningEffort | undefined,
): string | undefined {
  if (level === undefined || level !== effort?.unlimitedAt) return undefined;
  return `${model} takes no limit on its output at the reasoning effort "${level}", so a limit on spending cannot be kept. Choose a lower reasoning effort, or remove the limit.`;
}

type CallOptions = Partial<LanguageModelV3CallOptions> | undefined;

/** A level that the API lacks is reported, and no other takes its place. */
export function withEffort(
  options: CallOptions,
  effort: EffortRule | undefined,
  level: ReasoningEffort | undefined,
  warn: (predicate: string) => void,
): CallOptions {
  if (level === undefined) return options;
  if (!effort?.levels.includes(level)) {
    const has = effort ? `only ${effort.levels.join(", ")}` : "no such setting";
    warn(`did not get the reasoning effort "${level}": its API has ${has}.`);
    return options;
  }
  const providerOptions = { ...options?.providerOptions };
  for (const [adapter, fields] of Object.entries(effort.options(level)))
    providerOptions[adapter] = { ...providerOptions[adapter], ...fields };
  if (level !== effort.unlimitedAt) return { ...options, providerOptions };
  warn(`got no temperature and no limit on its output, which it refuses at the reasoning effort "${level}".`);
  return { ...options, providerOptions, temperature: undefined, maxOutputTokens: undefined };
}
