import { dirname } from "node:path";
import { cannotResume } from "../../core/errors.js";
import { type Plan, prepareWholeCopy } from "../../engine/index.js";
import { findRun, type ReadableRun } from "../../record/files/folder.js";
import { RunWriter } from "../../record/files/writer.js";

/** Stores a regrade, with its transcripts, as a new run that can be resumed. `plans` are those of its files. */
export async function storeAsWholeRun(regrade: ReadableRun, plans: readonly Plan[]): Promise<ReadableRun> {
  const records = plans.flatMap((plan, file) =>
    [undefined, ...plan.variants.map(({ name }) => name)].map((wording) => ({ plan, file, wording })),
  );
  // Nothing is written until every file has been accepted.
  const copies = await Promise.all(
    records.map(async ({ plan, file, wording }) => {
      return { file, wording, writeTo: await prepareWholeCopy({ ...regrade, wording }, file, plan) };
    }),
  );
  const { files, several, command } = regrade.index;
  const project = dirname(regrade.folder);
  const writer = RunWriter.create(project, { files: files.map(({ name }) => name), several, command });
  for (const { file, wording, writeTo } of copies) await writeTo?.(writer.storeOf(file, wording));
  if (writer.problem)
    throw cannotResume(`a copy of ${regrade.id} could not be written to ${project}`, "Make room there.");
  return findRun(project, writer.run.id);
}
