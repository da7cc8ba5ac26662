import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const EXAMPLES = join(ROOT, "examples/servers");
export const CACHE = join(ROOT, ".cache/servers");

export const NAMES = readdirSync(EXAMPLES, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

/** All that an example's folder says of its server. */
export function readExample(name) {
  const folder = join(EXAMPLES, name);
  const read = (file) => parse(readFileSync(join(folder, file), "utf8"));
  const { cases } = read("suite.yaml");
  return {
    ...read("server.yaml"),
    name,
    folder,
    entry: read(".mcp.json").mcpServers[name],
    standIn: read("stand-in.yaml"),
    direct: cases.filter(({ prompt }) => !prompt),
    prompted: cases.filter(({ prompt }) => prompt),
  };
}
