import { sha256 } from "../core/hash.js";
import { laneEnvironment } from "../core/isolation.js";
import { canonicalJson } from "../core/json.js";
import type { Redactor } from "../core/redact.js";
import type { RunFacts } from "../core/run-facts.js";
import type { ServerConnection } from "../core/server.js";
import type { Tools } from "../grading/evidence.js";
import { BaseLane, type LaneServer } from "./lanes/base-lane.js";
import type { LanePlace } from "./lanes/lane-place.js";
import type { Slots } from "./lanes/slots.js";
import type { CasePlan } from "./plan/case-plan.js";
import { ToolLists } from "./setup/tool-lists.js";
import type { Toolbox } from "./setup/toolbox.js";

/** Characters of a definition that a report keeps. */
const MAX_DEFINITION = 100_000;

/** With `redactor`, each has its definition too, so that a later run can be told what changed. */
export function hashedTools(tools: Tools["tools"], redactor?: Redactor): RunFacts["tools"] {
  return tools.map(({ server, declaredReadOnly: _, ...tool }) => {
    const { name, ...definition } = tool;
    const text = canonicalJson(tool);
    const kept = redactor && text.length <= MAX_DEFINITION && { definition: redactor.value(definition) };
    return { server, name, hash: sha256(text), ...kept };
  });
}

/** A lane's servers, connected. */
export interface LaneServers {
  /** With nothing between them and the engine. */
  connections: readonly ServerConnection[];
  place?: LanePlace;
}

/** One set of server connections, with the tools that they list. */
export class Lane extends BaseLane {
  readonly lists: ToolLists;
  /** As they were first listed. */
  readonly tools: Tools;
  /** What hooks and commands find in their environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly #connections: readonly ServerConnection[];

  constructor(
    /** The tools at setup. */
    readonly toolbox: Toolbox,
    cases: readonly CasePlan[],
    slots: Slots,
    { connections, place }: LaneServers,
  ) {
    super(slots, place);
    this.lists = new ToolLists(toolbox, cases);
    this.tools = { tools: toolbox.offered, catalog: toolbox.catalog };
    this.env = place ? laneEnvironment(place.values) : {};
    this.#connections = connections;
  }

  protected servers(): readonly LaneServer[] {
    return this.#connections;
  }
}
