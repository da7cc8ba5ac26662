import { sha256 } from "../core/hash.js";
import { canonicalJson } from "../core/json.js";
import type { RunFacts } from "../core/result.js";
import type { Tools } from "../grading/evidence.js";
import { StateWatch } from "./iteration/state-watch.js";
import type { StartSlots } from "./lanes/start-slots.js";
import type { CasePlan } from "./plan/case-plan.js";
import { ToolLists } from "./setup/tool-lists.js";
import type { Toolbox } from "./setup/toolbox.js";

export function hashedTools(tools: Tools["tools"]): RunFacts["tools"] {
  return tools.map(({ server, declaredReadOnly: _, ...tool }) => ({
    server,
    name: tool.name,
    hash: sha256(canonicalJson(tool)),
  }));
}

/** One set of server connections, with the tools that they list and the state that they keep. */
export class Lane {
  readonly lists: ToolLists;
  readonly state = new StateWatch();
  /** As they were first listed. */
  readonly tools: Tools;
  /** What hooks and commands find in their environment. */
  readonly env: Readonly<Record<string, string>> = {};
  /** Its last restart failed. */
  isBroken = false;
  /** An iteration has begun in it, so its servers are no longer as they started. */
  isUsed = false;

  constructor(
    /** The tools at setup. */
    readonly toolbox: Toolbox,
    cases: readonly CasePlan[],
    private readonly slots: StartSlots,
  ) {
    this.lists = new ToolLists(toolbox, cases);
    this.tools = { tools: toolbox.offered, catalog: toolbox.catalog };
  }

  /** A fresh process or session for each server, on purpose, so nothing counts on earlier writes. */
  async restart(signal: AbortSignal): Promise<void> {
    this.isBroken = true;
    try {
      await this.slots.run(() => Promise.all(this.toolbox.connections.map((each) => each.restart(signal))));
      this.isBroken = false;
    } finally {
      this.state.reset();
    }
  }

  async close(): Promise<void> {
    const closing = this.toolbox.connections.map((each) => each.close());
    await Promise.allSettled(closing);
    await Promise.all(closing);
  }
}
