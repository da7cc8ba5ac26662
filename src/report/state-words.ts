import type { StatePhase } from "../core/transcript.js";

export const PHASE_WORDS: Record<StatePhase, string> = { setup: "Set-up", teardown: "Teardown" };
