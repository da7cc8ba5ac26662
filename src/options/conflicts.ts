import { agentId, agentOptionsOf } from "../core/agent.js";
import type { RUN_OPTIONS, RunOptions } from "./table.js";

type Conflict = [broken: unknown, say: string, ...options: (keyof typeof RUN_OPTIONS)[]];

/** Why each cannot apply to an agent. */
const NOT_WITH_AGENTS: { [Name in keyof RunOptions]?: string } = {
  models: "name the agent's model as NAME:MODEL",
  hostTemplateId: "the agent is the host",
  record: "an agent's requests to its model cannot be recorded",
  replay: "an agent's requests to its model cannot be replayed",
  maxCostUsd: "an agent's spending is not known until it has ended",
  maxOutputTokens: "an agent sets its own limit",
  reasoningEffort: "an agent sets its own",
};

function conflictsOfAgents(options: RunOptions): Conflict[] {
  const ids = options.agents?.map((each) => agentId(agentOptionsOf(each)));
  if (!ids) return [];
  const names = Object.keys(NOT_WITH_AGENTS) as (keyof RunOptions)[];
  return [
    [new Set(ids).size < ids.length, "The same agent is given twice: name each once."],
    ...names.map(
      (name): Conflict => [
        options[name],
        `{} cannot be used with {}: ${NOT_WITH_AGENTS[name]}.`,
        name,
        "agents",
      ],
    ),
  ];
}

/** What can be wrong with options that are each well-formed. Each `{}` stands for the next option of its rule. */
export function conflictsOf(options: RunOptions): Conflict[] {
  const { concurrency, parallel, record, replay, restartServer, models = [], volatile = [] } = options;
  const rules: Conflict[] = [
    [
      concurrency && parallel,
      "{} and {} are two ways to schedule a run: give one of them.",
      "concurrency",
      "parallel",
    ],
    [options.update && !replay, "{} has no effect without {}.", "update", "replay"],
    [record && replay, "{} and {} cannot be combined: record first, then replay.", "record", "replay"],
    [
      volatile.length > 0 && !record && !replay,
      "{} has no effect without {} or {}.",
      "volatile",
      "record",
      "replay",
    ],
    [
      restartServer && (parallel ?? concurrency ?? 1) > 1,
      "Restarting the server would cut off the iterations running beside it: drop {}.",
      parallel ? "parallel" : "concurrency",
    ],
    [new Set(models).size < models.length, "The same model is given twice: name each once."],
    ...conflictsOfAgents(options),
  ];
  return rules.filter(([broken]) => broken);
}
