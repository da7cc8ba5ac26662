import { toJson } from "../core/exact-json.js";
import type { Coverage } from "../core/run-facts.js";
import { callsOf } from "../core/transcript.js";
import type { CaseRecord } from "./cases.js";

/** Which tools the suite never touched, and which ones the model mistook for each other. */
export function coverageOf(cases: readonly CaseRecord[], offered: readonly { name: string }[]): Coverage {
  const touched = new Set<string>();
  const confusions = new Map<string, Coverage["confusions"][number]>();
  for (const { planned, iterations } of cases) {
    const {
      namedTools,
      facts: { rows },
    } = planned;
    // Rows that expect different tools get a confusion matrix of their own.
    const isUniform = rows?.every((row) => row.expectedTools.length === planned.expectedTools.length) ?? true;
    const expectedTools = isUniform ? planned.expectedTools : [];
    // What a case asserts of a mock's answers says nothing of the tool.
    const mocked = new Set(
      iterations.flatMap(({ toolCalls }) => toolCalls.flatMap((call) => (call.mocked ? call.toolName : []))),
    );
    for (const name of namedTools) if (!mocked.has(name)) touched.add(name);
    for (const { toolCalls, transcript = [], taskVerdict } of iterations) {
      for (const call of toolCalls) if (!call.mocked) touched.add(call.toolName);
      if (taskVerdict !== "failed") continue;
      const calls = callsOf(transcript);
      const expected = expectedTools.find((name) => !calls.some(({ toolName }) => toolName === name));
      const chosen = calls.find(
        ({ origin, toolName }) => origin === "model" && !expectedTools.includes(toolName),
      )?.toolName;
      if (expected === undefined || chosen === undefined) continue;
      const key = toJson([expected, chosen]);
      confusions.set(key, { expected, chosen, count: (confusions.get(key)?.count ?? 0) + 1 });
    }
  }
  return {
    tools: offered.length,
    untested: offered.map(({ name }) => name).filter((name) => !touched.has(name)),
    confusions: [...confusions.values()].sort((a, b) => b.count - a.count),
  };
}
