import { usageError } from "../../core/errors.js";
import { DIR_VARIABLE, type Isolation, laneVariablesIn } from "../../core/isolation.js";
import type { ServerConfig } from "../../core/server.js";
import type { Settings } from "../../options/settings.js";

/** Iterations at once, where they are declared independent and no option gives a number. */
export const INDEPENDENT_WIDTH = 64;
/** Each is a process for every server, so memory bounds it. */
const DEFAULT_LANES = 24;
/** An agent takes up to 600 MB. */
const AGENTS_AT_ONCE = 4;

/** How a run's iterations share its servers. */
export interface LaneLayout {
  /** The most lanes that the run opens. With several, an iteration has its lane to itself. */
  most: number;
  /** Each lane has a number and a scratch folder. */
  hasOwnPlace: boolean;
  /** A lane's servers are started afresh for each iteration. */
  restarts: boolean;
  /** No iteration counts on what an earlier one wrote. */
  isIsolated: boolean;
  /** How many iterations may be under way in no order. Absent where the scheduler has to keep their order. */
  atOnce?: number;
}

/** Lanes that each refreshed it would spend one another's. */
function hasRefreshToken(config: ServerConfig): boolean {
  return "url" in config && (Boolean(config.refreshToken) || "authProvider" in config);
}

function mostLanes(written: number | undefined, asked: number | undefined, servers: ServerConfigs): number {
  const configs = Object.entries(servers);
  const [refreshing] = configs.find(([, config]) => config && hasRefreshToken(config)) ?? [];
  if (refreshing && (written ?? 1) > 1)
    throw usageError(
      `Server "${refreshing}" signs in with a refresh token, which several lanes cannot share.`,
      "Give it an access token, or set lanes to 1.",
    );
  if (written) return Math.min(written, asked ?? written);
  // Copies of a server that are set up alike may share a database.
  const areApart = configs.every(([, config]) => config && laneVariablesIn(config).size > 0);
  return configs.length > 0 && areApart && !refreshing ? (asked ?? DEFAULT_LANES) : 1;
}

/** By name. Tools that come from no server have none. */
export type ServerConfigs = Record<string, ServerConfig | undefined>;

export function layoutOf(
  {
    parallel,
    concurrency,
    restartServer = false,
    agents,
  }: Pick<Settings, "parallel" | "concurrency" | "restartServer" | "agents">,
  isolation: Isolation = "shared",
  servers: ServerConfigs = {},
): LaneLayout {
  const asked = parallel ?? concurrency;
  const width = agents ? AGENTS_AT_ONCE : INDEPENDENT_WIDTH;
  if (typeof isolation === "string") {
    const isIndependent = isolation === "independent";
    return {
      most: 1,
      hasOwnPlace: false,
      restarts: restartServer,
      isIsolated: isIndependent || restartServer,
      atOnce: asked ?? (isIndependent && !restartServer ? width : undefined),
    };
  }
  const most = mostLanes(isolation.lanes, asked ?? (agents && width), servers);
  // More than there are lanes, since an iteration gives its lane back before its judge is asked.
  const atOnce = most > 1 ? (asked ?? most + INDEPENDENT_WIDTH) : concurrency && 1;
  const restarts = restartServer || isolation.reset !== "setup";
  return { most, hasOwnPlace: true, restarts, isIsolated: true, atOnce };
}

/** How many iterations may act at once. */
export function widthOf({ most, atOnce = 1 }: LaneLayout): number {
  return most > 1 ? most : atOnce;
}

export function usesLaneFolder(config: ServerConfig | undefined): boolean {
  return config !== undefined && laneVariablesIn(config).has(DIR_VARIABLE);
}

/** With a fixture that nothing uses, the cases would work on the server's real data. */
export function unusedFixture(): Error {
  return usageError(
    `The isolation has a fixture, and no server's config uses \${${DIR_VARIABLE}}, where its copy is.`,
    "Put that in the server's args, env or cwd, in place of the path to its data.",
  );
}
