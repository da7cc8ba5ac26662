// Stands in for actions/cache/restore and actions/cache/save, with a repository's cache behind them.
import { cpSync, existsSync } from "node:fs";
import { join, relative } from "node:path";
import { workspace } from "../support/command.js";

/** `refs` are the scopes that a job may read, its own first. */
interface Job {
  temp: string;
  refs: string[];
}

export class ActionsCache {
  entries: { key: string; path: string; ref: string; folder: string }[] = [];
  /** The real steps mostly warn. Failing is the worst that they can do. */
  down = false;

  restore({ path, key, "restore-keys": prefixes = "", ...unknown }, { temp, refs }: Job) {
    if (this.down || !path || !key || Object.keys(unknown).length > 0) return { code: 1 };
    const starts = [key, ...prefixes.split("\n").filter(Boolean)];
    // The path is part of an entry's version. Each job here has another RUNNER_TEMP, where real ones have the same.
    const usable = this.entries.filter((entry) => entry.path === relative(temp, path));
    const [found] = refs.flatMap((ref) =>
      starts.flatMap(
        (start) => usable.findLast((entry) => entry.ref === ref && entry.key.startsWith(start)) ?? [],
      ),
    );
    if (found) cpSync(found.folder, path, { recursive: true, verbatimSymlinks: true });
    return { code: 0 };
  }

  save({ path, key, ...unknown }, { temp, refs: [ref] }: Job) {
    if (this.down || !key || Object.keys(unknown).length > 0) return { code: 1 };
    if (!existsSync(path) || this.entries.some((entry) => entry.ref === ref && entry.key === key))
      return { code: 0 };
    const folder = join(workspace(), "entry");
    cpSync(path, folder, { recursive: true, verbatimSymlinks: true });
    this.entries.push({ key, path: relative(temp, path), ref, folder });
    return { code: 0 };
  }
}
