import { availableParallelism } from "node:os";

/** Bounds the work under way, first come first served. A server's start is mostly computing, so by default one a core. */
export class Slots {
  /** Told when a slot has come free that nothing waits for. */
  onFree?: () => void;
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(count: number = Math.max(2, availableParallelism())) {
    this.#free = count;
  }

  get hasRoom(): boolean {
    return this.#free > 0;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.hasRoom) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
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
