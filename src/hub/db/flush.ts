import { closeSync, fdatasync, fdatasyncSync, openSync } from "node:fs";
import { open, readdir, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { errorCode } from "../../core/files.js";

/** Files that are flushed at once. The system joins their flushes. */
const AT_ONCE = 32;
/** Not failures of the disk: a folder on Windows and some file systems, a read-only mount, another user's folder. */
const CANNOT_FLUSH = ["EACCES", "EBADF", "EINVAL", "EISDIR", "ENOTSUP", "EPERM", "EROFS"];

export function isUnflushable(error: unknown): boolean {
  return CANNOT_FLUSH.includes(errorCode(error));
}

async function flush(path: string): Promise<void> {
  try {
    // Windows flushes only what is open for writing.
    const file = await open(path, process.platform === "win32" ? "r+" : "r");
    await file.sync().finally(() => file.close());
  } catch (error) {
    if (!isUnflushable(error)) throw error;
  }
}

/** Puts on disk all that is in a folder. */
export async function flushTree(folder: string): Promise<void> {
  const left = await readdir(folder, { recursive: true, withFileTypes: true });
  const flushRest = async (): Promise<void> => {
    for (let entry = left.pop(); entry; entry = left.pop()) {
      if (entry.isFile() || entry.isDirectory()) await flush(join(entry.parentPath, entry.name));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, flushRest));
  await flush(folder);
}

/** Puts on disk the names in a folder, and the way to it, since the folders above may be new too. */
export async function flushNames(folder: string): Promise<void> {
  const path = await realpath(folder);
  await flush(path);
  if (dirname(path) !== path) await flushNames(dirname(path));
}

/** Puts on disk a file and its name. */
export async function flushFile(path: string): Promise<void> {
  await flush(path);
  await flushNames(dirname(path));
}

/** Flushes a log off the event loop, once for all the commits that were made during the flush before. */
export class GroupFlush {
  /** The file with the last commit. Any before it is on disk. */
  #path = "";
  #asked = 0;
  #done = 0;
  #running?: Promise<void>;

  /** A flush that failed cannot be tried again: the system may have dropped what it could not write. */
  constructor(private readonly fail: (error: unknown) => never) {}

  add(path: string): void {
    if (path !== this.#path) this.flushNow();
    this.#path = path;
    this.#asked++;
  }

  /** Resolves when all that has been added so far is on disk. */
  async flushed(): Promise<void> {
    const needed = this.#asked;
    while (this.#done < needed) {
      this.#running ??= this.#flush().catch(this.fail);
      await this.#running;
    }
  }

  /** For the rare moment that cannot wait. */
  flushNow(): void {
    if (this.#done === this.#asked) return;
    try {
      const file = openSync(this.#path, "r+");
      fdatasyncSync(file);
      closeSync(file);
      this.#done = this.#asked;
    } catch (error) {
      this.fail(error);
    }
  }

  async #flush(): Promise<void> {
    const covered = this.#asked;
    // A descriptor of its own, because PostgreSQL may close its one meanwhile.
    const file = openSync(this.#path, "r+");
    await promisify(fdatasync)(file).finally(() => closeSync(file));
    this.#done = Math.max(this.#done, covered);
    this.#running = undefined;
  }
}
