import { isDeepStrictEqual } from "node:util";
import { DIR_VARIABLE, LANE_VARIABLE, laneVariablesIn, withLaneDefaults } from "../../core/isolation.js";
import type { Redactor } from "../../core/redact.js";
import { secretsInServer } from "../../core/secrets.js";
import type { Listing, ServerBinding, ServerConnection } from "../../core/server.js";
import { templateOfAgents } from "../../servers/hosts.js";
import { type Fixture, readFixture } from "../../servers/scratch/fixture.js";
import { Lane, type LaneServers } from "../lane.js";
import { allEnded } from "../lanes/base-lane.js";
import { LanePlace } from "../lanes/lane-place.js";
import { layoutOf, unusedFixture, usesLaneFolder } from "../lanes/layout.js";
import { Slots } from "../lanes/slots.js";
import { SuiteLanes } from "../lanes/suite-lanes.js";
import { commandsOf } from "../plan/isolation.js";
import type { Plan } from "../plan/plan.js";
import { connectAll } from "./connections.js";
import { Toolbox } from "./toolbox.js";

export interface LaneParts {
  /** Stands between the engine and a server. */
  intercept?: (connection: ServerConnection) => ServerConnection;
  /** The folders that an emulated editor has open, in place of the working folder. */
  roots?: readonly string[];
}

function listingsOf(connections: readonly Listing[]): Listing[] {
  return connections.map(({ tools, firstPageSize, instructions }) => ({
    tools,
    firstPageSize,
    instructions,
  }));
}

/** A later lane's tools. Equal ones are the first lane's own objects, so no model is prepared again for them. */
function toolboxBeside(first: Toolbox, connections: readonly ServerConnection[]): Toolbox {
  const isAlike = isDeepStrictEqual(listingsOf(connections), listingsOf(first.connections));
  const listings = isAlike ? first.connections : connections;
  const toolbox = new Toolbox(connections, first.view.host, first.policy, { first, listings });
  const { catalog, offer } = first;
  return isAlike ? Object.assign(toolbox, { catalog, offer, offerFor: first.offerFor.bind(first) }) : toolbox;
}

/** Opens a run's first lane, and gives the pool that opens the others. It leaves nothing open when it throws. */
export async function openLanes(
  plan: Plan,
  servers: Record<string, ServerBinding>,
  redactor: Redactor,
  signal: AbortSignal,
  { intercept, roots }: LaneParts,
): Promise<SuiteLanes> {
  const { suite, settings, host, cases } = plan;
  const given = Object.entries(servers).map(([name, { config }]) => [name, config] as const);
  const layout = layoutOf(settings, suite.defaults.isolation, Object.fromEntries(given));
  const configs = given.map(
    ([name, config]) => [name, layout.hasOwnPlace ? config : withLaneDefaults(config)] as const,
  );
  const isInCommand = (name: string): boolean => commandsOf(plan).some((command) => command.includes(name));
  // Unset, the folder's variable would turn a command's `rm -r $MCP_VERDICT_DIR/*` on the whole disk.
  const needsPlace =
    layout.hasOwnPlace ||
    [DIR_VARIABLE, LANE_VARIABLE].some(isInCommand) ||
    configs.some(([, config]) => laneVariablesIn(config).size > 0);
  let fixture: Fixture | undefined;
  if (plan.fixture) {
    if (!isInCommand(DIR_VARIABLE) && !configs.some(([, config]) => usesLaneFolder(config)))
      throw unusedFixture();
    fixture = await readFixture(plan.fixture.path, plan.fixture.name);
  }
  const slots = new Slots();

  const open = async (number: number, stop: AbortSignal, first?: Toolbox): Promise<Lane> => {
    const place = needsPlace ? await LanePlace.open(number, fixture) : undefined;
    const own: LaneServers = { connections: [], place };
    try {
      const targets = configs.map(([name, written]) => {
        const config = place?.configure(written) ?? written;
        if (place) redactor.add(secretsInServer(config));
        return { name, config, roots, ...place?.connectOptions(written, roots) };
      });
      own.connections = await connectAll(plan, targets, redactor, stop);
      const seen = own.connections.map((connection) => intercept?.(connection) ?? connection);
      const toolbox = first
        ? toolboxBeside(first, seen)
        : new Toolbox(seen, host ?? templateOfAgents(plan.settings.agents), suite.defaults.toolPolicy);
      return new Lane(toolbox, cases, slots, own);
    } catch (error) {
      await allEnded(own.connections.map((each) => each.close())).finally(() => place?.scratch.remove());
      throw error;
    }
  };
  const first = await open(1, signal);
  return new SuiteLanes(first, layout, slots, (number, closing) => open(number, closing, first.toolbox));
}
