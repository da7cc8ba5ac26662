import { availableParallelism } from "node:os";

/** A server's start is mostly computing, so more at once than there are cores would only delay each. */
export class StartSlots {
  /** Told when a slot has come free that nothing waits for. */
  onFree?: () => void;
  #free = Math.max(2, availableParallelism());
  readonly #waiting: (() => void)[] = [];

  get hasRoom(): boolean {
    return this.#free > 0;
  }

  async run<T>(start: () => Promise<T>): Promise<T> {
    if (this.hasRoom) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await start();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else {
        this.#free++;
        this.onFree?.();
      }
    }
  }
}
