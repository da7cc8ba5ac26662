import { listSome } from "../core/text.js";
import type { Entry } from "../core/transcript.js";
import { type Finding, notMeasured } from "./finding.js";

/** The transcript as it is if every call that may have left no record was attempted. */
interface WorstTranscript {
  entries: Entry[];
  /** Takes the place of a pass that does not hold in it. */
  doubt: Finding;
}

function attemptsAfter(entry: Entry): Entry[] {
  const names = (entry.kind === "prompt" && entry.untracedCalls) || [];
  return names.map((toolName) => ({
    kind: "call",
    step: entry.step,
    id: `untraced-${toolName}`,
    origin: "model",
    toolName,
    arguments: {},
    outcome: { kind: "invalid", message: "It failed within the agent." },
    durationMs: 0,
  }));
}

/** `undefined` if all of the model's calls are known. */
export function withUntracedCalls(entries: readonly Entry[]): WorstTranscript | undefined {
  const names = entries.flatMap((entry) => (entry.kind === "prompt" && entry.untracedCalls) || []);
  if (names.length === 0) return undefined;
  return {
    entries: entries.flatMap((entry) => [entry, ...attemptsAfter(entry)]),
    doubt: notMeasured(
      `The model's program may have tried to call ${listSome([...new Set(names)])}, and the agent keeps no record of a call that fails within a program.`,
    ),
  };
}
