import type { StateEntry, StatePhase } from "../core/transcript.js";
import { argumentsText } from "./wording.js";

export const PHASE_WORDS: Record<StatePhase, string> = {
  setup: "Set-up",
  verify: "Verify",
  teardown: "Teardown",
};

/** A call's arguments, or a command's line. */
export function stateInputText(entry: StateEntry): string {
  return entry.command?.line ?? argumentsText(entry);
}
