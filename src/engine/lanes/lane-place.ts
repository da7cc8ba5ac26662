import { type LaneValues, laneEnvironment, withLaneValues } from "../../core/isolation.js";
import type { ServerConfig, ServerConnection } from "../../core/server.js";
import type { ConnectOptions } from "../../servers/connect-options.js";
import type { Fixture } from "../../servers/scratch/fixture.js";
import { ScratchFolder } from "../../servers/scratch/folder.js";
import { usesLaneFolder } from "./layout.js";

/** What sets a lane's servers apart from those of the others: its number and its scratch folder. */
export class LanePlace {
  readonly scratch = new ScratchFolder();
  readonly values: LaneValues;

  private constructor(
    number: number,
    readonly fixture: Fixture | undefined,
  ) {
    this.values = { lane: number, dir: this.scratch.path };
  }

  /** Leaves no folder when it rejects. */
  static async open(number: number, fixture: Fixture | undefined): Promise<LanePlace> {
    const place = new LanePlace(number, fixture);
    try {
      if (fixture) await place.scratch.fill(fixture);
      return place;
    } catch (error) {
      await place.scratch.remove();
      throw error;
    }
  }

  /** The config of this lane's copy of a server. */
  configure<Config extends ServerConfig>(given: Config): Config {
    const config = withLaneValues(given, this.values);
    return "command" in config
      ? { ...config, env: { ...config.env, ...laneEnvironment(this.values) } }
      : config;
  }

  /** How to connect a server whose config, before it is filled in, is `given`. */
  connectOptions(
    given: ServerConfig,
    roots?: readonly string[],
  ): Pick<ConnectOptions, "scratch" | "roots" | "worksOnCopy"> {
    const { scratch, fixture } = this;
    if (!usesLaneFolder(given)) return { scratch, roots };
    // A server may prefer a host's roots to its arguments, and would then work on the real project.
    return { scratch, roots: roots ?? [scratch.path], worksOnCopy: fixture !== undefined };
  }

  /** The servers stop first: one that saves its state as it ends would write into the fresh copy. */
  async refill(servers: readonly Pick<ServerConnection, "stop">[]): Promise<void> {
    await Promise.all(servers.map((each) => each.stop?.()));
    await this.scratch.fill(this.fixture);
  }
}
