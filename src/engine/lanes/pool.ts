import { freemem } from "node:os";
import { messageOf } from "../../core/errors.js";
import { MB } from "../../core/files.js";
import { CANCELLED, type Interruption } from "../../record/record.js";
import { allEnded, type BaseLane } from "./base-lane.js";
import type { LaneLayout } from "./layout.js";
import type { Slots } from "./slots.js";

/** A server that is killed for want of memory would cost the verdict. Only Linux counts its caches as free. */
function hasMemory(): boolean {
  return process.platform !== "linux" || freemem() > 512 * MB;
}

/** A lane for one iteration, or why there is none. */
type LaneOffer<Lane> = { lane: Lane; refused?: undefined } | { lane?: undefined; refused: Interruption };

/**
 * Lends lanes to iterations. One lane is shared by all that ask, and the scheduler keeps their order. Of several,
 * each is lent to one at a time, and another is opened while an iteration waits and a core is free to start it.
 */
export class LanePool<Lane extends BaseLane> {
  protected readonly opened: Lane[];
  readonly #idle: Lane[];
  readonly #waiting: ((offer: LaneOffer<Lane>) => void)[] = [];
  readonly #opening = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  /** Lanes that could not start, when no iteration was left to say so. */
  readonly unreported: string[] = [];
  #numbered = 1;
  #working = 1;
  /** What keeps one lane from starting is likely to keep the next too. */
  #mayGrow = true;

  constructor(
    readonly first: Lane,
    readonly layout: LaneLayout,
    private readonly slots: Slots,
    /** Leaves nothing open when it rejects. */
    private readonly open: (number: number, signal: AbortSignal) => Promise<Lane>,
  ) {
    this.opened = [first];
    this.#idle = [first];
    slots.onFree = () => this.#grow();
  }

  /** Never rejects. A lane that it gives must be given back. */
  async take(signal: AbortSignal): Promise<LaneOffer<Lane>> {
    const lane = this.layout.most === 1 ? this.first : this.#idle.shift();
    if (lane) return { lane };
    if (signal.aborted) return { refused: CANCELLED };
    return new Promise((resolve) => {
      const leave = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(serve), 1);
        resolve({ refused: CANCELLED });
      };
      const serve = (offer: LaneOffer<Lane>): void => {
        signal.removeEventListener("abort", leave);
        resolve(offer);
      };
      signal.addEventListener("abort", leave, { once: true });
      this.#waiting.push(serve);
      this.#grow();
    });
  }

  give(lane: Lane): void {
    if (this.layout.most === 1) return;
    if (lane.isBroken) this.#mayGrow = false;
    // It fails at once each time, so it would take most of the iterations that are left.
    if (lane.isBroken && this.#working > 1) this.#working--;
    else this.#lend(lane);
  }

  #lend(lane: Lane): void {
    const serve = this.#waiting.shift();
    if (serve) serve({ lane });
    else this.#idle.push(lane);
  }

  #grow(): void {
    while (
      this.#mayGrow &&
      this.#numbered < this.layout.most &&
      this.#waiting.length > this.#opening.size &&
      this.slots.hasRoom &&
      hasMemory()
    ) {
      const number = ++this.#numbered;
      const opening = this.slots.run(() => this.#add(number).finally(() => this.#opening.delete(opening)));
      this.#opening.add(opening);
    }
  }

  async #add(number: number): Promise<void> {
    const { signal } = this.#closing;
    try {
      const lane = await this.open(number, signal);
      this.opened.push(lane);
      this.#working++;
      this.#lend(lane);
    } catch (cause) {
      this.#mayGrow = false;
      if (signal.aborted) return;
      const error = `Lane ${number} could not start: ${messageOf(cause)}`;
      const serve = this.#waiting.shift();
      if (serve) serve({ refused: { status: "setup_failed", error } });
      else this.unreported.push(error);
    }
  }

  /** Rejects with the first failure, once all have been tried. */
  async close(): Promise<void> {
    this.#mayGrow = false;
    this.#closing.abort();
    const closing = this.opened.map((lane) => lane.close());
    await Promise.allSettled([...closing, ...this.#opening]);
    closing.push(...this.opened.slice(closing.length).map((lane) => lane.close()));
    await allEnded(closing);
  }
}
