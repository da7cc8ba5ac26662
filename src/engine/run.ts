import { cannotResume } from "../core/errors.js";
import type { SuiteFileRunResult } from "../core/result.js";
import type { RunFacts } from "../core/run-facts.js";
import type { ServerBinding } from "../core/server.js";
import { listSome } from "../core/text.js";
import { redactedTools } from "../record/allowance.js";
import { conclude } from "../record/conclude.js";
import { RunLoop } from "./execution.js";
import { hashedTools } from "./lane.js";
import type { Plan } from "./plan/plan.js";
import { recordedPlan } from "./plan/recorded-plan.js";
import { type Parts, setUp } from "./setup/context.js";
import { checkWarnings } from "./setup/preflight.js";

function checkSameTools(before: RunFacts["tools"], now: RunFacts["tools"]): void {
  const missingFrom = (others: RunFacts["tools"], tools: RunFacts["tools"]): string[] => {
    const hashes = new Set(others.map(({ hash }) => hash));
    return tools.filter(({ hash }) => !hashes.has(hash)).map(({ name }) => name);
  };
  const changed = [...new Set([...missingFrom(before, now), ...missingFrom(now, before)])];
  if (changed.length > 0) throw cannotResume(`these tools have changed since it began: ${listSome(changed)}`);
}

/** The one engine: plan → transcripts → record → report. */
export async function runPlan(
  plan: Plan,
  bindings: Record<string, ServerBinding>,
  parts: Parts = {},
): Promise<SuiteFileRunResult> {
  const { store, earlier } = parts;
  const startedAt = earlier?.startedAt ?? new Date().toISOString();
  const began = performance.now();
  const context = await setUp(plan, bindings, parts);
  const { servers, inference, redactor, lane, lanes } = context;
  const recorded = recordedPlan(plan, { startedAt, servers, inference, layout: lanes.layout }, redactor);
  if (store) {
    const aboutChecks = checkWarnings(plan, lane.tools.catalog);
    recorded.checkWarnings = aboutChecks.map((each) => redactor.text(each));
  }
  const loop = new RunLoop(context, parts, began);
  try {
    if (earlier?.tools) checkSameTools(earlier.tools, lanes.offered);
    store?.begin(
      recorded,
      () => redactedTools(lane.tools, redactor),
      () => loop.state(),
    );
    await loop.run();
  } finally {
    for (const message of await context.close()) loop.issues.add("CLEANUP_FAILED", message);
  }
  const tools = hashedTools(lanes.listed.offered, redactor);
  const state = { ...loop.state(), tools, termination: loop.termination };
  store?.end?.(state);
  return conclude({ plan: recorded, iterations: loop.log.iterations, state });
}
