// What the scripts that run real agents share: the project's own sources, and a pinned copy of each agent.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const INSTALLED = join(ROOT, ".cache/agents");

/** All that these TypeScript files export. */
export async function importSources(...paths) {
  const outfile = join(ROOT, ".cache/real-agents", `${crypto.randomUUID()}.mjs`);
  const stdin = { contents: paths.map((path) => `export * from "./${path}.ts";`).join(""), resolveDir: ROOT };
  await build({ stdin, outfile, bundle: true, format: "esm", packages: "external", platform: "node" });
  return import(outfile).finally(() => rmSync(outfile));
}

/** The agent's executable in that folder, where the checked version is installed if there is none. */
export function pinnedCommand({ command, package: name, checked }, folder) {
  const bin = resolve(folder, "node_modules/.bin", command);
  const install = ["install", "--prefix", folder, "--save-exact", "--no-audit", `${name}@${checked}`];
  if (!existsSync(bin)) execFileSync("npm", install, { stdio: "inherit" });
  return bin;
}
