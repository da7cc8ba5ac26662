import { realpathSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep, win32 } from "node:path";
import { FileError, unreadable } from "./files.js";

const FIX = "Put it in the suite's folder or below it, and give its path from there.";

/**
 * The real path of a file or folder that a suite names. A suite may come from a fork, so it reaches
 * only its own folder and what is below. Throws a `FileError`, in which `name` stands for the file.
 */
export function pathBesideSuite(suiteFile: string, path: string, name: string): string {
  const refuse = (why: string): FileError => new FileError("unreadable", `Cannot read ${name}: ${why}.`, FIX);
  if (win32.isAbsolute(path)) throw refuse("its path is absolute");
  const parts = path.split(/[\\/]/);
  if (parts.includes("..")) throw refuse(`its path has ".."`);
  let folder: string;
  let real: string;
  try {
    folder = realpathSync(dirname(suiteFile));
    real = realpathSync(resolve(folder, ...parts));
  } catch (error) {
    throw unreadable(name, error);
  }
  const below = relative(folder, real);
  if (below.split(sep)[0] === ".." || isAbsolute(below))
    throw refuse("a link leads out of the suite's folder");
  return real;
}
