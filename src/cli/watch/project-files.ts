import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isWithin } from "../../core/files.js";
import type { ServerBinding } from "../../core/server.js";

/** Dependencies, caches, what editors leave beside a file, and what servers write. In the form of a .gitignore. */
const NEVER = ignore().add([
  ...[".git", ".hg", ".jj", "node_modules", ".venv", "venv", "site-packages", "__pycache__", ".*_cache"],
  ...[".cache", ".turbo", ".gradle", ".idea", "*.tsbuildinfo", ".DS_Store"],
  ...["*~", ".*.sw?", ".#*", "\\#*#", "4913", "*.tmp"],
  ...["*.log", "*.pid", "*.db", "*.db-*", "*.sqlite*"],
]);

const SOURCE_CODE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kts?|scala|cs|fs|rb|php|swift|c|cc|cpp|h|hpp|exs?|clj|hs|lua|dart|zig|sh)$/i;

export function isSourceCode(path: string): boolean {
  return SOURCE_CODE.test(path);
}

/** What starts a server or configures it: the folder of a script, a built program, an env file. */
export function filesOfServer({ config, files = [] }: ServerBinding): string[] {
  const named = files.map((file) => resolve(file));
  if (!("command" in config)) return named;
  const { command, args = [], cwd = "." } = config;
  const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
  const scripts = [command, ...args].map((word) => resolve(cwd, word)).filter(isSourceCode);
  const program = resolve(cwd, command);
  return [...named, ...scripts.filter(isFile).map(dirname), ...(isFile(program) ? [program] : [])].filter(
    (path) => !/[\\/](?:node_modules|\.?venv)[\\/]/.test(path + sep),
  );
}

/** Decides which files are watched: a project's own, and those that a run names though git ignores them. */
export class ProjectFiles {
  /** Each is a root of its own, so that only a .gitignore within it counts. */
  readonly roots = new Set<string>();
  readonly #gitignores = new Map<string, Ignore | undefined>();

  /** `outputs` are the files and folders that the command itself writes. */
  constructor(private readonly outputs: readonly string[]) {}

  /** After a .gitignore has changed. */
  forgetRules(): void {
    this.#gitignores.clear();
  }

  has(path: string, isFolder: boolean, roots: readonly string[] = [...this.roots]): boolean {
    // A file is replaced by way of a temporary one, whose name begins with its own.
    const isOutput = (output: string): boolean =>
      isWithin(output, path) ||
      (dirname(output) === dirname(path) && basename(path).startsWith(`${basename(output)}.`));
    if (roots.includes(path)) return true;
    if (this.outputs.some(isOutput)) return false;
    return roots.some((root) => isWithin(root, path) && !this.#ignores(root, path, isFolder));
  }

  #ignores(root: string, path: string, isFolder: boolean): boolean {
    const from = (folder: string): string =>
      relative(folder, path).replaceAll(sep, "/") + (isFolder ? "/" : "");
    if (!ignore.isPathValid(from(root)) || NEVER.ignores(from(root))) return true;
    // The nearest .gitignore that has a rule for it decides.
    for (let folder = dirname(path); ; folder = dirname(folder)) {
      const { ignored, unignored } = this.#rulesIn(folder)?.test(from(folder)) ?? {};
      if (ignored || unignored || folder === root) return ignored === true;
    }
  }

  #rulesIn(folder: string): Ignore | undefined {
    if (!this.#gitignores.has(folder)) {
      try {
        this.#gitignores.set(folder, ignore().add(readFileSync(join(folder, ".gitignore"), "utf8")));
      } catch {
        this.#gitignores.set(folder, undefined);
      }
    }
    return this.#gitignores.get(folder);
  }
}
