import { messageOf } from "../../core/errors.js";
import type { Isolation } from "../../core/isolation.js";
import { unlessAborted } from "../../core/waiting.js";
import {
  allEnded,
  BaseLane,
  type LaneLayout,
  LanePlace,
  LanePool,
  type LaneServer,
  layoutOf,
  Slots,
  unusedFixture,
  usesLaneFolder,
} from "../../engine/index.js";
import { readFixture } from "../../servers/scratch/fixture.js";
import { type ServerCopies, type ServerHandle, serverCopies } from "../manager/server-handle.js";
import type { RunnerTools } from "../manager/types.js";
import { serverToolBehind } from "../runner/tools.js";

const NEVER = new AbortController().signal;

/** A lane of evals as code. Code that runs in it reaches the lane's own copy of each server of any manager. */
export class EvalLane extends BaseLane implements ServerCopies {
  readonly #copies = new Map<ServerHandle, ServerHandle>();
  readonly #borrowed = new Set<ServerHandle>();
  #isClosed = false;

  constructor(
    slots: Slots,
    place: LanePlace | undefined,
    /** The executor's servers, which start before an iteration's time runs. Others start when they are used. */
    private readonly known: readonly ServerHandle[],
  ) {
    super(slots, place);
  }

  copyOf(original: ServerHandle): ServerHandle {
    const { place } = this;
    if (!place) return original;
    // A copy would spend the token that the original still needs. Such a run has one lane.
    if ("refreshToken" in original.config && original.config.refreshToken) {
      this.#borrowed.add(original);
      return original;
    }
    const copy = this.#copies.get(original) ?? original.copyFor(place);
    this.#copies.set(original, copy);
    // Code that has outlasted its run starts no server.
    if (this.#isClosed) void copy.close();
    return copy;
  }

  async connect(): Promise<void> {
    if (this.place) await allEnded(this.known.map((each) => this.copyOf(each).connect()));
  }

  /** Readies the lane for one attempt. Returns why it could not be reset, if it could not. */
  async prepare({ restarts }: LaneLayout): Promise<string | undefined> {
    const error = restarts ? await this.reset(NEVER) : undefined;
    this.isUsed = true;
    if (error) return error;
    return this.connect().then(
      () => undefined,
      (cause: unknown) => `Lane ${this.place?.values.lane} could not start: ${messageOf(cause)}`,
    );
  }

  run<T>(work: () => T): T {
    return this.place ? serverCopies.run(this, work) : work();
  }

  override close(): Promise<void> {
    this.#isClosed = true;
    this.#borrowed.clear();
    return super.close();
  }

  protected servers(): readonly LaneServer[] {
    for (const [original] of this.#copies) if (original.isClosed) this.#copies.delete(original);
    return [...this.#copies.values(), ...this.#borrowed];
  }
}

/** The lanes of a run whose executor has these tools. */
export async function openEvalLanes(
  tools: RunnerTools,
  { isolation, concurrency }: { isolation?: Isolation; concurrency?: number },
): Promise<LanePool<EvalLane>> {
  const servers = Object.values(tools).map((tool) => serverToolBehind(tool)?.toolSet.handle());
  const known = [...new Set(servers)].filter((each) => each !== undefined);
  const configs = Object.fromEntries(servers.map((each) => [each?.id ?? "", each?.config]));
  const layout = layoutOf({ concurrency }, isolation, configs);
  const folder = typeof isolation === "object" ? isolation.fixture : undefined;
  if (folder && known.length > 0 && !known.some(({ config }) => usesLaneFolder(config)))
    throw unusedFixture();
  const fixture = folder === undefined ? undefined : await readFixture(folder, folder);
  const slots = new Slots();
  const open = async (number: number): Promise<EvalLane> =>
    new EvalLane(slots, layout.hasOwnPlace ? await LanePlace.open(number, fixture) : undefined, known);
  return new LanePool(await open(1), layout, slots, async (number, signal) => {
    const lane = await open(number);
    await unlessAborted(lane.connect(), signal).catch(async (error: unknown) => {
      await lane.close();
      throw error;
    });
    return lane;
  });
}
