import { readdir, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { usageError } from "../../core/errors.js";
import { unreadable } from "../../core/files.js";
import { tablesNamedIn } from "../../suite/tables/named.js";
import { readArgumentFile, realPath } from "../files.js";

export interface SuiteSource {
  file: string;
  text: string;
  /** The absolute paths of the tables that it names. */
  tables: string[];
}

export const STDIN = "<stdin>";

/** Reports, recordings and configs are JSON too, so in a folder a JSON file must look like a suite to count. */
const SUITE_JSON = /"(?:reportingMode|agentWorkflow)"|"schemaVersion"\s*:\s*"?3\b/;

function isVariantFile({ text }: SuiteSource): boolean {
  return /^(?:tools|instructions):/m.test(text) && !/^(?:schemaVersion|cases):/m.test(text);
}

/** `-` is standard input. */
export async function readSuiteSource(file: string): Promise<SuiteSource> {
  // With forward slashes, reports name a file alike on every system, and every shell takes the name.
  const name = file === "-" ? STDIN : file.replaceAll(sep, "/");
  const text = await readArgumentFile(file, "the suite file");
  return { file: name, text, tables: tablesNamedIn(name, text) };
}

/** Every file that the suites are made of. */
export function filesOfSuites(sources: readonly SuiteSource[]): string[] {
  return sources.flatMap(({ file, tables }) => [file, ...tables]);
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
  // A table in YAML is found with the suites, by a folder or by the shell's *.yaml.
  for (const table of [...sources.values()].flatMap(({ tables }) => tables)) {
    const real = await realPath(table);
    if (sources.get(real)?.tables.length === 0) sources.delete(real);
  }
  // So is a variant.
  const suites = [...sources.values()].filter((source) => !isVariantFile(source));
  return { sources: suites.length > 0 ? suites : [...sources.values()], several };
}
