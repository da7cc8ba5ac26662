import type { ToolAnswer } from "../../core/server.js";
import type { CallEntry } from "../../core/transcript.js";
import { fingerprint } from "./answers.js";

/** Characters of results kept to guess from. The oldest go first. */
export const MAX_GUESSED_CHARS = 32_000_000;

export interface Guess {
  answer: ToolAnswer;
  /** The calls of its conversation, up to this one. */
  history: readonly CallEntry[];
  /** How many writes the run had sent before it. */
  writes: number;
  size: number;
}

/** Answers that calls really got, to stand in for the same calls of later iterations, and how well they did. */
export class Guesses {
  /** Calls that may write, hooks and restarts. */
  writes = 0;
  chars = 0;
  readonly #kept = new Map<string, Guess>();
  readonly #held = new Map<string, { withoutWrites?: boolean; acrossWrites?: boolean }>();

  get(key: string): Guess | undefined {
    return this.#kept.get(key);
  }

  /** Whether a tool, in this `use`, has always answered a repeated call as before. `undefined` until one has been repeated. */
  holds(use: string, acrossWrites: boolean): boolean | undefined {
    const held = this.#held.get(use);
    if (held?.withoutWrites === false) return false;
    return acrossWrites ? held?.acrossWrites : (held?.withoutWrites ?? (held?.acrossWrites || undefined));
  }

  repeated(use: string, acrossWrites: boolean, agreed: boolean): void {
    const held = this.#held.get(use) ?? {};
    const when = acrossWrites ? "acrossWrites" : "withoutWrites";
    held[when] = agreed && held[when] !== false;
    this.#held.set(use, held);
  }

  remember(key: string, answer: ToolAnswer, history: readonly CallEntry[]): void {
    this.#forget(key);
    if (answer.outcome.kind === "lost" || answer.questions?.length) return;
    const size = key.length + fingerprint(answer.outcome).length;
    this.#kept.set(key, { answer, history, writes: this.writes, size });
    this.chars += size;
    for (const oldest of this.#kept.keys()) {
      if (this.chars <= MAX_GUESSED_CHARS) break;
      this.#forget(oldest);
    }
  }

  #forget(key: string): void {
    this.chars -= this.#kept.get(key)?.size ?? 0;
    this.#kept.delete(key);
  }
}
