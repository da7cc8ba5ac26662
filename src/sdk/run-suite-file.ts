import type { DryRunReport, SuiteFileRunResult } from "../core/result.js";
import { dryRun, runWithVariants } from "../engine/index.js";
import type { RunSuiteFileOptions } from "../options/settings.js";
import { planFile } from "./plan-file.js";
import { storing } from "./store.js";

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
