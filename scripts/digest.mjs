import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync } from "node:fs";

/** One hash of the names and contents of these files and folders. Links and missing paths count for nothing. */
export function digestOf(paths) {
  const hash = createHash("sha256");
  function add(path) {
    const entry = lstatSync(path, { throwIfNoEntry: false });
    if (entry?.isDirectory()) for (const name of readdirSync(path).sort()) add(`${path}/${name}`);
    else if (entry?.isFile()) hash.update(`${path}\0${entry.size}\0`).update(readFileSync(path));
  }
  for (const path of paths) add(path);
  return hash.digest("hex");
}
