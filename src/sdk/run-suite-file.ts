import type { OpenLeases } from "../core/hosted.js";
import type { DryRunReport, SuiteFileRunResult } from "../core/result.js";
import { dryRun, type Plan, planRun, runWithVariants } from "../engine/index.js";
import type { RunSuiteFileOptions } from "../options/settings.js";
import { withOnlyServer } from "../suite/only-server.js";
import { readSuite } from "../suite/read.js";
import { storing } from "./store.js";

/** The hub's client loads only in a run that uses it. */
export const openLeases: OpenLeases = async (hub, options) =>
  new (await import("../cloud/leases.js")).HubLeases(hub, options);

export function planFile(sourceText: string, options: RunSuiteFileOptions): Plan {
  const file = readSuite(sourceText, options?.file);
  const fix = "Pass { servers: { name: { config: { command, args } } } }.";
  return planRun(
    withOnlyServer(file, Object.keys(options?.servers ?? {}), fix),
    options,
    "library",
    openLeases,
  );
}

/**
 * Runs a suite and decides it. A failed assertion or a provider's refusal comes back in the result; input that
 * cannot run and a set-up that fails throw `SuiteFileRunError`, before any model or tool call.
 */
export async function runSuiteFile(
  sourceText: string,
  options: RunSuiteFileOptions,
): Promise<SuiteFileRunResult> {
  const plan = planFile(sourceText, options);
  return storing(options, (store) => runWithVariants(plan, options.servers, { store }));
}

/** Checks the set-up as `runSuiteFile` would and estimates the cost, without a model or tool call. */
export async function dryRunSuiteFile(
  sourceText: string,
  options: RunSuiteFileOptions,
): Promise<DryRunReport> {
  const plan = planFile(sourceText, options);
  return dryRun(plan, options.servers);
}
