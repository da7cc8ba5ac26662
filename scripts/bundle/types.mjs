import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const tsc = (args, output) =>
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...args], {
    stdio: ["ignore", output, "inherit"],
    encoding: "utf8",
  });

/** `tsc --init` turns on `exactOptionalPropertyTypes`, under which `apiKey?: string` refuses `process.env.KEY`. */
const takingUndefined = (text) => text.replace(/(\w\?: (?:string|number|boolean));$/gm, "$1 | undefined;");

/** Writes the declarations that `entries` need. The compiler writes one for every file, nine times as many. */
export function writeTypes(entries) {
  tsc(["-p", "tsconfig.types.json"], "inherit");
  const listed = tsc(["--ignoreConfig", "--listFilesOnly", "--module", "nodenext", ...entries], "pipe");
  const needed = new Set(listed.split(/\r?\n/).map((path) => resolve(path)));
  const prune = (folder) => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) prune(path);
      else if (needed.has(path)) writeFileSync(path, takingUndefined(readFileSync(path, "utf8")));
      else rmSync(path);
    }
    if (readdirSync(folder).length === 0) rmSync(folder, { recursive: true });
  };
  prune(resolve("dist/types"));
}
