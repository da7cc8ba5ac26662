import { rmSync } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { flushNames } from "../db/flush.js";

/** Leaves nothing at `path` after `work`, even if the process exits meanwhile, as it does when a database gives up. */
export async function withDraft<T>(path: string, work: (path: string) => Promise<T>): Promise<T> {
  const remove = (): void => rmSync(path, { recursive: true, force: true });
  remove();
  process.once("exit", remove);
  try {
    return await work(path);
  } finally {
    process.off("exit", remove);
    remove();
  }
}

/** Renames, and flushes the new name to disk. */
export async function moveDurably(from: string, to: string): Promise<void> {
  await rename(from, to);
  await flushNames(dirname(to));
}
