import { toJson } from "../core/exact-json.js";
import type { LocalRunReport } from "../core/result.js";
import type { SetCoverage } from "../core/run-facts.js";

/** A tool is tested if any of the runs tested it. */
export function coverageOfRuns(runs: readonly LocalRunReport[]): SetCoverage {
  const tools = new Map<string, { name: string; isTested: boolean }>();
  for (const { run } of runs) {
    const untested = new Set(run.coverage.untested);
    for (const { server, name } of run.tools) {
      const key = toJson([server, name]);
      tools.set(key, { name, isTested: tools.get(key)?.isTested || !untested.has(name) });
    }
  }
  const untested = [...tools.values()].flatMap(({ name, isTested }) => (isTested ? [] : name));
  return { tools: tools.size, untested };
}
