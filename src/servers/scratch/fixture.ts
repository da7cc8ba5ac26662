import { constants } from "node:fs";
import {
  chmod,
  copyFile,
  lstat,
  mkdir,
  readdir,
  readFile,
  readlink,
  realpath,
  symlink,
  utimes,
} from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { RunError, usageError } from "../../core/errors.js";
import { isWithin, MB, unreadable } from "../../core/files.js";

/** Each lane has a copy, made again for each iteration. */
const MOST = { entries: 20_000, megabytes: 256 };
const COPIES_AT_ONCE = 16;

/** A folder that has been checked. Paths are from `root`, and a folder comes before what it holds. */
export interface Fixture {
  root: string;
  folders: string[];
  files: { path: string; mode: number; modified: Date }[];
  /** Each target is relative, so that in a copy it leads into that copy. */
  links: { path: string; target: string }[];
}

/** `undefined` if it leads out. */
async function linkTarget(root: string, link: string): Promise<string | undefined> {
  const written = resolve(dirname(link), await readlink(link));
  const target = isWithin(root, written) ? written : await realpath(link).catch(() => written);
  return isWithin(root, target) ? relative(dirname(link), target) || "." : undefined;
}

/** Git follows these as it would a link: the `.git` file of a worktree or a submodule, and `core.worktree`. */
async function leadsGitOut(root: string, file: string): Promise<boolean> {
  const name = basename(file);
  const isConfig = name === "config" && relative(root, file).split(sep).includes(".git");
  if (name !== ".git" && !isConfig) return false;
  const [, path] = /^\s*(?:gitdir:|worktree\s*=)\s*"?([^"\r\n]+)/m.exec(await readFile(file, "utf8")) ?? [];
  return path !== undefined && (isAbsolute(path) || !isWithin(root, resolve(dirname(file), path)));
}

/** Lists a fixture, and refuses one whose copy could reach the original or anything else. */
export async function readFixture(folder: string, name: string): Promise<Fixture> {
  const refusal = (why: string, fix: string): RunError => usageError(`The fixture ${name} ${why}.`, fix);
  const tooLarge = (what: string): RunError =>
    refusal(`has more than ${what}`, "Keep in it only what the cases need.");
  try {
    const root = await realpath(folder);
    if (!(await lstat(root)).isDirectory())
      throw refusal("is not a folder", "Name the folder that holds the file.");
    const fixture: Fixture = { root, folders: [""], files: [], links: [] };
    let [entries, bytes] = [0, 0];
    const add = async (path: string): Promise<void> => {
      const full = join(root, path);
      const stats = await lstat(full);
      if (stats.isDirectory()) fixture.folders.push(path);
      else if (stats.isSymbolicLink()) {
        const target = await linkTarget(root, full);
        if (!target) throw refusal(`has a link that leads out of it, ${path}`, "Put a copy in its place.");
        fixture.links.push({ path, target });
      } else if (!stats.isFile()) throw refusal(`has a socket, pipe or device, ${path}`, "Remove it.");
      else if (await leadsGitOut(root, full))
        throw refusal(`has ${path}, which would lead git out of a copy`, "Use a plain clone.");
      else {
        bytes += stats.size;
        fixture.files.push({ path, mode: stats.mode & 0o777, modified: stats.mtime });
      }
    };
    for (const parent of fixture.folders) {
      const names = await readdir(join(root, parent));
      entries += names.length;
      if (entries > MOST.entries) throw tooLarge(`${MOST.entries} files and folders`);
      await Promise.all(names.map((each) => add(join(parent, each))));
      if (bytes > MOST.megabytes * MB) throw tooLarge(`${MOST.megabytes} MB`);
    }
    return fixture;
  } catch (error) {
    throw error instanceof RunError ? error : unreadable(`the fixture ${name}`, error);
  }
}

/** Fills an empty folder. The copies can be written to, also where the originals are protected from that. */
export async function copyFixture({ root, folders, files, links }: Fixture, to: string): Promise<void> {
  for (const path of folders.slice(1)) await mkdir(join(to, path));
  const queue = files.values();
  const copy = async (): Promise<void> => {
    for (const { path, mode, modified } of queue) {
      const file = join(to, path);
      await copyFile(join(root, path), file, constants.COPYFILE_FICLONE);
      if (!(mode & 0o200)) await chmod(file, mode | 0o200);
      await utimes(file, modified, modified);
    }
  };
  const copying = Array.from({ length: COPIES_AT_ONCE }, copy);
  // No copy may still be under way when the folder is removed.
  await Promise.allSettled(copying);
  await Promise.all(copying);
  for (const { path, target } of links) await symlink(target, join(to, path));
}
