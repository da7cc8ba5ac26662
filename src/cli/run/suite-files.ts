import { readdir, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { usageError } from "../../core/errors.js";
import { unreadable } from "../../core/files.js";
import { readArgumentFile, realPath } from "../files.js";

export interface SuiteSource {
  file: string;
  text: string;
}

export const STDIN = "<stdin>";

/** Reports, recordings and configs are JSON too, so in a folder a JSON file must look like a suite to count. */
const SUITE_JSON = /"(?:reportingMode|agentWorkflow)"|"schemaVersion"\s*:\s*"?3\b/;

/** `-` is standard input. */
export async function readSuiteSource(file: string): Promise<SuiteSource> {
  // With forward slashes, reports name a file alike on every system, and every shell takes the name.
  return {
    file: file === "-" ? STDIN : file.replaceAll(sep, "/"),
    text: await readArgumentFile(file, "the suite file"),
  };
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() === true;
}

/** Follows links, so that a linked suite is never left out in silence; `seen` ends their loops. */
async function suitesUnder(folder: string, seen = new Set<string>()): Promise<SuiteSource[]> {
  const real = await realPath(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  const found: SuiteSource[] = [];
  const names = await readdir(folder).catch((error: unknown) => {
    throw unreadable(`the folder ${folder}`, error);
  });
  for (const name of names.filter((each) => !each.startsWith(".") && each !== "node_modules").sort()) {
    const path = join(folder, name);
    if (await isFolder(path)) found.push(...(await suitesUnder(path, seen)));
    else if (/\.(?:ya?ml|json)$/i.test(name)) {
      const source = await readSuiteSource(path);
      if (!/\.json$/i.test(path) || SUITE_JSON.test(source.text)) found.push(source);
    }
  }
  return found;
}

/** The suites that the arguments name, each once. `several` says whether they could have been more than one. */
export async function readSuites(
  paths: readonly string[],
): Promise<{ sources: SuiteSource[]; several: boolean }> {
  const sources = new Map<string, SuiteSource>();
  let several = paths.length > 1;
  for (const path of paths) {
    const folder = await isFolder(path);
    several ||= folder;
    const found = folder ? await suitesUnder(path) : [await readSuiteSource(path)];
    if (found.length === 0) {
      throw usageError(
        `There is no suite file in ${path}.`,
        "A hidden folder, such as .mcpjam/evals, is searched only if you name it. `mcp-verdict init` writes a first suite.",
      );
    }
    for (const source of found) sources.set(await realPath(source.file), source);
  }
  return { sources: [...sources.values()], several };
}
