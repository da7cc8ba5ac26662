import type { IterationResult } from "../../core/case-result.js";
import type { StatePhase } from "../../core/transcript.js";
import { PHASE_WORDS, stateInputText } from "../state-words.js";
import { brief, indent, type Paint, some } from "./style.js";

const MAX_STEPS = 4;

/** What the suite itself sent in one phase of an iteration, under a heading. */
export function stateStepLines(
  { transcript = [] }: IterationResult,
  phase: StatePhase,
  paint: Paint,
): string[] {
  const steps = transcript.filter((entry) => entry.kind === "state").filter((entry) => entry.phase === phase);
  const lines = some(
    steps,
    MAX_STEPS,
    (entry) => paint(brief(`${entry.toolName} ${stateInputText(entry)}`), "dim"),
    (count) => paint(`and ${count} more`, "dim"),
  );
  return lines.length > 0 ? [`${PHASE_WORDS[phase]}:`, ...indent(lines)] : [];
}
