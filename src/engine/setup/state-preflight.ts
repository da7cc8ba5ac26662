import { refuse } from "../../core/refusal.js";
import { didYouMean } from "../../core/text.js";
import { allStateSteps } from "../../suite/state-steps.js";
import { toolOfStep } from "../iteration/state/perform.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Toolbox } from "./toolbox.js";

/**
 * Holds the calls of `setup`, `verify` and `teardown` against the servers' tools. A name that looks misspelt or
 * cannot turn up later is refused. Returns warnings of the others.
 */
export function checkStateTools(
  cases: readonly CasePlan[],
  toolbox: Toolbox,
  absent: readonly string[] = [],
): string[] {
  const { connections } = toolbox;
  const steps = new Map(
    cases.flatMap(({ stateSteps }) => allStateSteps(stateSteps).map((step) => [step.pointer, step])),
  );
  const atSetup = connections.flatMap(({ tools }) => tools);
  const faults = [...steps.values()].flatMap((step) => {
    const { tool: toolName, server, pointer } = step;
    if (toolName === undefined || toolName.includes("{{") || toolOfStep(toolbox, step)) return [];
    if (absent.includes(toolName)) return [];
    const reachable = connections.filter(({ name }) => name === (server ?? name));
    if (server !== undefined && reachable.length === 0) {
      const hint = didYouMean(
        server,
        connections.map(({ name }) => name),
      );
      const message = `${pointer} calls the server "${server}", which is not in target.servers.${hint}`;
      return server.includes("{{") ? [] : { pointer, server, message, mayAppear: false };
    }
    const owner = atSetup.find(({ name }) => name === toolName)?.server;
    const hint = owner
      ? ` It is on "${owner}".`
      : didYouMean(
          toolName,
          atSetup.map(({ name }) => name),
        );
    const message = `${pointer} calls "${toolName}", which ${server ? `"${server}" does not have` : "no server has"}.${hint}`;
    const mayAppear = hint === "" && reachable.some(({ announcesChanges }) => announcesChanges);
    return { pointer, toolName, message, mayAppear };
  });
  refuse(
    faults.flatMap(({ mayAppear, ...problem }) => (mayAppear ? [] : problem)),
    { code: "CASE_INVALID", category: "usage", phase: "setup", message: "A selected case cannot run." },
  );
  return faults.map(({ message }) => message);
}
