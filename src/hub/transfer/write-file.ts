import { randomBytes } from "node:crypto";
import { mkdir, open, readdir, realpath, stat, unlink } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createGzip } from "node:zlib";
import { RunError, usageError } from "../../core/errors.js";
import { MB, whyUnusable } from "../../core/files.js";
import { isLeftover, ownerMark } from "../../servers/scratch/leftovers.js";
import { moveDurably, withDraft } from "./draft.js";
import { beginsAsExport } from "./read-file.js";

/** The database is read while zlib's thread packs what came before. */
const PACKING = { level: constants.Z_BEST_SPEED, chunkSize: MB, writableHighWaterMark: 4 * MB };

/** An earlier export may be replaced, and so may an empty file, such as `mktemp` makes. */
async function refuseOtherFile(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found || (found.isFile() && (found.size === 0 || (await beginsAsExport(path))))) return;
  throw usageError(`${path} exists, and is not an export of a hub.`, "Name another file.");
}

/** Removes the drafts of exports to this file that were killed outright. One that cannot go stops nothing. */
async function removeLeftDrafts(target: string): Promise<void> {
  const [folder, start] = [dirname(target), `${basename(target)}.`];
  for (const name of await readdir(folder).catch(() => [])) {
    if (name.startsWith(start) && name.endsWith(".partial") && isLeftover(name.slice(start.length)))
      await unlink(join(folder, name)).catch(() => undefined);
  }
}

/** Packs the text into a file that only its owner can read, and that is there whole or not at all. Gives its size. */
export async function writeExportFile(
  path: string,
  text: AsyncIterable<string>,
  signal?: AbortSignal,
): Promise<number> {
  if (path === "" || path === "-")
    throw usageError("The export needs a file.", "Name one, such as hub.export.gz.");
  await refuseOtherFile(path);
  const target = await realpath(path).catch(() => resolve(path));
  try {
    await mkdir(dirname(target), { recursive: true });
    await removeLeftDrafts(target);
    await withDraft(`${target}.${ownerMark()}${randomBytes(4).toString("hex")}.partial`, async (draft) => {
      const file = await open(draft, "wx", 0o600);
      await pipeline(text, createGzip(PACKING), file.createWriteStream({ flush: true }), { signal });
      await moveDurably(draft, target);
    });
    return (await stat(target)).size;
  } catch (error) {
    if (error instanceof RunError || signal?.aborted) throw error;
    const message = `Cannot write ${path}: ${whyUnusable(error)}.`;
    const fix = "Name a file in a folder that you can write to, on a disk with room for it.";
    throw new RunError({ code: "HUB_EXPORT_FAILED", category: "setup", message, fix });
  }
}
