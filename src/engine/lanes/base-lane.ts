import { messageOf } from "../../core/errors.js";
import type { ServerConnection } from "../../core/server.js";
import { StateWatch } from "../iteration/state-watch.js";
import type { LanePlace } from "./lane-place.js";
import type { Slots } from "./slots.js";

export type LaneServer = Pick<ServerConnection, "stop" | "restart" | "close">;

/** Waits for all, and then rejects with the first failure. */
export async function allEnded<T>(works: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(works);
  return Promise.all(works);
}

/** One set of servers and the state that they keep: what a suite's lanes and those of evals as code have alike. */
export abstract class BaseLane {
  readonly state = new StateWatch();
  /** Its last reset failed. */
  isBroken = false;
  /** An iteration has begun in it, so its servers are no longer as they started. */
  isUsed = false;

  constructor(
    private readonly slots: Slots,
    /** Absent where the servers are shared. */
    readonly place?: LanePlace,
  ) {}

  protected abstract servers(): readonly LaneServer[];

  /** A fresh process or session for each server, on purpose, so nothing counts on earlier writes. */
  async restart(signal: AbortSignal): Promise<void> {
    try {
      await this.slots.run(() => allEnded(this.servers().map((each) => each.restart(signal))));
    } finally {
      this.state.reset();
    }
  }

  /**
   * A fresh folder and fresh servers for the next iteration. `beforeStart` runs between the two, since it may change
   * what a server reads at its start. Gives the error, if there is one.
   */
  async reset(
    signal: AbortSignal,
    beforeStart?: () => Promise<string | undefined>,
  ): Promise<string | undefined> {
    if (!this.isUsed && !beforeStart) return undefined;
    try {
      await this.place?.refill(this.servers());
      const error = await beforeStart?.();
      if (!error) await this.restart(signal);
      this.isBroken = false;
      return error;
    } catch (error) {
      this.isBroken = true;
      const what = this.place ? `Resetting lane ${this.place.values.lane}` : "Restarting the server";
      return `${what} failed: ${messageOf(error)}`;
    }
  }

  async close(): Promise<void> {
    try {
      await allEnded(this.servers().map((each) => each.close()));
    } finally {
      await this.place?.scratch.remove();
    }
  }
}
