import type { Settings } from "../../options/settings.js";

/** How a run's iterations share its servers. */
export interface LaneLayout {
  /** The most lanes that the run opens. With several, an iteration has its lane to itself. */
  most: number;
  /** A lane's servers are started afresh for each iteration. */
  restarts: boolean;
  /** How many iterations may be under way in no order. Absent where the scheduler has to keep their order. */
  atOnce?: number;
}

export function layoutOf({
  parallel,
  concurrency,
  restartServer = false,
}: Pick<Settings, "parallel" | "concurrency" | "restartServer">): LaneLayout {
  return { most: 1, restarts: restartServer, atOnce: parallel ?? concurrency };
}
