import { usageError } from "../../core/errors.js";
import { carryTokens } from "../carry-tokens.js";
import { type OutputFlags, spareFiles } from "../files.js";
import type { RunFlags } from "../flags/run.js";
import { abortOnInterrupt } from "../interrupt.js";
import { bindRuns, type PreparedRun, planRuns } from "./prepare.js";
import { filesOfSuites, readSuites } from "./suite-files.js";

/** For a command that runs one suite file many times over. */
export async function prepareOneSuite(
  command: string,
  path: string,
  flags: RunFlags & OutputFlags,
): Promise<PreparedRun & { signal: AbortSignal }> {
  const { sources, several } = await readSuites([path]);
  if (several)
    throw usageError(`${path} is a folder, and ${command} takes one suite file.`, "Name the file.");
  await spareFiles(flags, filesOfSuites(sources));
  const signal = abortOnInterrupt();
  const [prepared] = await bindRuns(await planRuns(sources, flags, signal), flags);
  if (!prepared) throw new Error(`${path} was left without a plan.`);
  // Every rerun connects anew.
  for (const [name, binding] of Object.entries(prepared.servers)) carryTokens(name, binding);
  return { ...prepared, signal };
}
