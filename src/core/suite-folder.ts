import { realpathSync } from "node:fs";
import { dirname, resolve, win32 } from "node:path";
import { FileError, isWithin, unreadable } from "./files.js";

const FIX = "Put it in the suite's folder or below it, and give its path from there.";

function outOfReach(name: string, why: string): FileError {
  return new FileError("unreadable", `Cannot read ${name}: ${why}.`, FIX);
}

/** The folders and file of a path from the suite's folder. Throws a `FileError` if it is written to lead out. */
export function partsBelowSuite(path: string, name: string): string[] {
  if (win32.isAbsolute(path)) throw outOfReach(name, "its path is absolute");
  const parts = path.split(/[\\/]/);
  if (parts.includes("..")) throw outOfReach(name, `its path has ".."`);
  return parts;
}

/**
 * The real path of a file or folder that a suite names. A suite may come from a fork, so it reaches
 * only its own folder and what is below. Throws a `FileError`, in which `name` stands for the file.
 */
export function pathBesideSuite(suiteFile: string, path: string, name: string): string {
  const parts = partsBelowSuite(path, name);
  let folder: string;
  let real: string;
  try {
    folder = realpathSync(dirname(suiteFile));
    real = realpathSync(resolve(folder, ...parts));
  } catch (error) {
    throw unreadable(name, error);
  }
  if (!isWithin(folder, real)) throw outOfReach(name, "a link leads out of the suite's folder");
  return real;
}
