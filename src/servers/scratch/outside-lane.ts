import {
  DIR_VARIABLE,
  laneVariablesIn,
  SAMPLE_LANE,
  withLaneDefaults,
  withLaneValues,
} from "../../core/isolation.js";
import type { ServerConfig } from "../../core/server.js";
import { ScratchFolder } from "./folder.js";

/**
 * A config for where there is no lane. A lane's variable is then its default, or else 1 or an empty folder,
 * which lasts until it is removed or this process ends.
 */
export function outsideLane<Config extends ServerConfig>(
  given: Config,
): { config: Config; scratch?: ScratchFolder } {
  const config = withLaneDefaults(given);
  const scratch = laneVariablesIn(config).has(DIR_VARIABLE) ? new ScratchFolder() : undefined;
  return { config: withLaneValues(config, { lane: 1, dir: scratch?.path ?? SAMPLE_LANE.dir }), scratch };
}
