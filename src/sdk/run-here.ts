import { configuredServerNames, resolveBindings } from "../config/bindings.js";
import { findBrowser } from "../config/browser.js";
import { inferenceFromEnv } from "../config/inference.js";
import type { LocalRunReport } from "../core/result.js";
import { planRun, runWithVariants } from "../engine/index.js";
import type { RunSuiteFileOptions } from "../options/settings.js";
import { lacksTarget, withOnlyServer } from "../suite/only-server.js";
import type { SuiteFile } from "../suite/read.js";
import { hubOfEnvironment } from "./hub.js";
import { openLeases } from "./plan-file.js";
import { storing } from "./store.js";
import { warnOnce } from "./wording.js";

/** Runs a suite file with this machine's servers, keys and browser, where the options give none. */
export async function runHere(
  file: SuiteFile,
  options: Partial<RunSuiteFileOptions>,
): Promise<LocalRunReport> {
  const { env } = process;
  const hosted = env.MCPJAM_API_KEY ? { resolveMcpjam: () => hubOfEnvironment() } : {};
  const inference = options.inference ?? { ...inferenceFromEnv(env), ...hosted };
  const names = options.servers
    ? Object.keys(options.servers)
    : lacksTarget(file)
      ? await configuredServerNames({ flags: {}, cwd: process.cwd() })
      : [];
  const targeted = withOnlyServer(file, names, 'Add one to "mcpServers" in .mcp.json, or pass `servers`.');
  const plan = planRun(targeted, { ...options, inference }, "library", openLeases);
  if (plan.cases.some(({ scorers }) => scorers.needsWidgets)) plan.settings.browserPath ??= findBrowser(env);
  const servers =
    options.servers ??
    (await resolveBindings({ names: plan.serverNames, flags: {}, cwd: process.cwd(), env }));
  const { report, warnings } = await storing(options, (store) => runWithVariants(plan, servers, { store }));
  for (const warning of warnings) warnOnce(warning);
  return report;
}
