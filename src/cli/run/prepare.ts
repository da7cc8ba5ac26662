import { configuredServerNames, resolveBindings } from "../../config/bindings.js";
import { namedServers } from "../../config/flags.js";
import { inferenceFromEnv } from "../../config/inference.js";
import { usageError } from "../../core/errors.js";
import type { McpjamConnection } from "../../core/hosted.js";
import type { ServerBinding } from "../../core/server.js";
import type { VariantSource } from "../../core/variant.js";
import { checkCredentials, type Plan, planRun, resolveHubConnection } from "../../engine/index.js";
import { optionsOfLocalFlags } from "../../options/flags.js";
import type { RunOptions } from "../../options/table.js";
import { openLeases } from "../../sdk/plan-file.js";
import { filteredIds } from "../../suite/case-filter.js";
import { lacksTarget, withOnlyServer } from "../../suite/only-server.js";
import { readSuite, type SuiteFile } from "../../suite/read.js";
import { shareBindings } from "../carry-tokens.js";
import { type OutputFlags, readArgumentFile, spareServerFiles } from "../files.js";
import { checkApprovalFlags, type RunFlags } from "../flags/run.js";
import { readPrices } from "./price-file.js";
import { withCommandFlags } from "./rerun.js";
import type { SuiteSource } from "./suite-files.js";

export interface PreparedRun {
  plan: Plan;
  servers: Record<string, ServerBinding>;
}

interface LoadedFile {
  file: string;
  loaded: SuiteFile;
}

/** Says which of several files an error is about. */
export function inFile(file: string | undefined, error: unknown): unknown {
  if (error instanceof Error) error.message = `${file}: ${error.message}`;
  return error;
}

async function readVariantFile(file: string): Promise<VariantSource> {
  return { file, text: await readArgumentFile(file, "the variant file") };
}

async function readOptions(flags: RunFlags): Promise<RunOptions> {
  const { allowApproximated, approvalReason: reason } = flags;
  checkApprovalFlags(flags);
  let hub: Promise<McpjamConnection> | undefined;
  const resolveMcpjam = (): Promise<McpjamConnection> =>
    (hub ??= import("./hosted-inference.js").then(({ hubConnection }) => hubConnection(flags)));
  return optionsOfLocalFlags(flags, {
    inference: { mode: flags.inference, ...inferenceFromEnv(process.env), resolveMcpjam },
    importApprovals: allowApproximated?.map((caseId) => ({ caseId, reason: reason ?? "" })),
    prices: flags.prices === undefined ? undefined : await readPrices(flags.prices),
    agents: flags.agent,
    variants: flags.variant && (await Promise.all(flags.variant.map(readVariantFile))),
  });
}

/** Gives the only configured server to the files that have no target. One that a flag names comes first. */
async function withTargets(files: LoadedFile[], flags: RunFlags): Promise<LoadedFile[]> {
  if (!files.some(({ loaded }) => lacksTarget(loaded))) return files;
  const named = namedServers(flags);
  const names = named.length > 0 ? named : await configuredServerNames({ flags, cwd: process.cwd() });
  const fix = 'Add one to "mcpServers" in .mcp.json, or use --mcp-config, --url or --command.';
  return files.map(({ file, loaded }) => {
    try {
      return { file, loaded: withOnlyServer(loaded, names, fix) };
    } catch (error) {
      throw files.length > 1 ? inFile(file, error) : error;
    }
  });
}

/** Gives each file the case ids that it has. An id that none has goes to the first, which refuses it. */
function planAll(files: readonly LoadedFile[], { tags, grep, ...options }: RunOptions): Plan[] {
  const has = ({ suite }: SuiteFile, id: string): boolean => suite.cases.some((each) => each.id === id);
  const wanted = filteredIds(
    files.map(({ loaded }) => loaded.suite),
    { ...options, tags, grep },
  );
  return files.flatMap(({ file, loaded }, index) => {
    const belongs = (id: string): boolean =>
      has(loaded, id) || (index === 0 && !files.some((other) => has(other.loaded, id)));
    const caseIds = wanted[index]?.filter(belongs);
    const importApprovals = options.importApprovals?.filter(({ caseId }) => belongs(caseId));
    if (caseIds?.length === 0) return [];
    try {
      return [planRun(loaded, { ...options, caseIds, importApprovals, file }, "command", openLeases)];
    } catch (error) {
      throw files.length > 1 ? inFile(file, error) : error;
    }
  });
}

function checkSuiteIds(plans: readonly Plan[]): void {
  const files = new Map<string, string | undefined>();
  for (const { suite, settings } of plans.filter(({ settings }) => settings.record || settings.replay)) {
    const { id } = suite.suite;
    if (files.has(id)) {
      throw usageError(
        `${files.get(id)} and ${settings.file} both have the suite id "${id}", which names a recording.`,
        "Give each its own.",
      );
    }
    files.set(id, settings.file);
  }
}

async function withBrowser(plan: Plan): Promise<Plan> {
  if (plan.settings.browserPath || !plan.cases.some(({ scorers }) => scorers.needsWidgets)) return plan;
  const browserPath = (await import("../../config/browser.js")).findBrowser(process.env);
  return { ...plan, settings: { ...plan.settings, browserPath } };
}

/** All that needs no server and no key. */
export async function planRuns(
  sources: readonly SuiteSource[],
  flags: RunFlags,
  signal: AbortSignal,
): Promise<Plan[]> {
  const options = { ...(await readOptions(flags)), signal };
  const files = sources.map(({ file, text }) => ({ file, loaded: readSuite(text, file) }));
  // A regrade connects to nothing.
  const plans = planAll(flags.regrade ? files : await withTargets(files, flags), options);
  return plans.map((plan) => withCommandFlags(plan, flags));
}

/** For a regrade, which needs no server. */
export function unbound(plans: readonly Plan[]): PreparedRun[] {
  return plans.map((plan) => ({ plan, servers: {} }));
}

/** Finds the servers, keys and browser, and refuses what it can for all files before any of them runs. */
export async function bindRuns(
  planned: readonly Plan[],
  flags: RunFlags & OutputFlags,
): Promise<PreparedRun[]> {
  const plans = await Promise.all(planned.map(withBrowser));
  checkSuiteIds(plans);
  const names = [...new Set(plans.flatMap(({ serverNames }) => serverNames))];
  const bindings = await resolveBindings({ names, flags, cwd: process.cwd(), env: process.env });
  await spareServerFiles(flags, bindings);
  for (const plan of plans) checkCredentials(plan);
  for (const plan of plans) await resolveHubConnection(plan);
  if (plans.length > 1 || flags.variant) shareBindings(bindings);
  return plans.map((plan) => ({
    plan,
    servers: Object.fromEntries(Object.entries(bindings).filter(([name]) => plan.serverNames.includes(name))),
  }));
}
