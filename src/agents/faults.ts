import type { ModelFailure } from "../core/model.js";
import { causeOf } from "../models/causes.js";
import type { AgentDefinition, AgentEvent } from "./define.js";
import type { AgentExit } from "./process.js";

export type AgentFault = Extract<AgentEvent, { kind: "fault" }>;

/** Why a turn gave no answer, from what the agent said and how it exited. */
export function failureOfTurn(
  { title, signIn, statusOfExit, failureInLog }: AgentDefinition,
  fault: AgentFault | undefined,
  exit?: AgentExit,
): ModelFailure {
  const logged = exit && failureInLog?.(exit.stderr);
  if (logged) return logged;
  const said = fault?.message || exit?.error?.message || exit?.stderr.trim().split("\n").slice(-8).join("\n");
  const status = fault?.status ?? (exit?.code ? statusOfExit?.(exit.code) : undefined);
  // Without a status, only the provider's own words in the agent's report can name the cause.
  // Google's rules are the others' too, but take no per-minute quota for a matter of billing.
  const cause =
    status === "noLogin"
      ? "noKey"
      : status || fault
        ? causeOf({ provider: "google" }, status ?? 400, said ?? "")
        : "other";
  const what = fault ? "got no answer from its model" : `ended without an answer (status ${exit?.code})`;
  const fix = cause === "credentials" || cause === "noKey" ? ` ${signIn}` : "";
  return { cause, message: `${title} ${what}${said ? `: ${said.replace(/(?<![.!?])$/, ".")}` : "."}${fix}` };
}

function useChecked({ package: name, checked }: AgentDefinition): string {
  return `Use a checked version: "npm install --global ${name}@${checked}".`;
}

export function unreadableRecord(definition: AgentDefinition, what: string): ModelFailure {
  return {
    cause: "other",
    message: `${definition.title} left no ${what} that can be read, so not all of its model's calls are known. ${useChecked(definition)}`,
  };
}

export function usedOwnTool(definition: AgentDefinition, tool: string): ModelFailure {
  return {
    cause: "ownTool",
    message: `${definition.title} used its own tool "${tool}", which was switched off, so the run was stopped. ${useChecked(definition)}`,
  };
}
