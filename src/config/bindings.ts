import { RunError, usageError } from "../core/errors.js";
import type { ServerBinding } from "../core/server.js";
import { didYouMean, listSome } from "../core/text.js";
import { bindEntry, refusalOf } from "./entry.js";
import {
  bindDirect,
  directTarget,
  namedServers,
  namedUrls,
  readJsonFlag,
  type ServerFlags,
} from "./flags.js";
import { type McpFile, readMcpFile } from "./mcp-file.js";
import { CONVENTIONAL_FILES, EDITOR_FILES } from "./places.js";

/** `--url` and `--command` bind any one name. */
const DIRECT_NAME = "server";
const TIMEOUTS = ["timeout", "startupTimeout"] as const;

interface BindingRequest {
  /** The servers that the suite targets. */
  names: readonly string[];
  flags: ServerFlags & { timeout?: number };
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The config files, by precedence. One that the user named is always read; the others only while `wanted`. */
async function* configFiles(
  { mcpConfig }: ServerFlags,
  cwd: string,
  wanted: (path: string) => boolean,
): AsyncGenerator<[source: string, file: McpFile]> {
  const named = mcpConfig === undefined ? undefined : await readMcpFile(mcpConfig, cwd, true);
  if (named) yield ["--mcp-config", named];
  for (const path of CONVENTIONAL_FILES) {
    const file = wanted(path) ? await readMcpFile(path, cwd, false) : undefined;
    if (file) yield [path, file];
  }
}

async function bindFromFlags({ names, flags, cwd }: BindingRequest): Promise<Map<string, ServerBinding>> {
  const target = directTarget(flags);
  const bound = new Map<string, ServerBinding>();
  const urls = namedUrls(flags);
  for (const name of namedServers(flags)) {
    if (!names.includes(name)) {
      const message = `--server names "${name}", which the suite does not target.${didYouMean(name, names)}`;
      throw usageError(message, `Its servers are: ${listSome(names)}.`);
    }
    const url = urls.get(name);
    if (url !== undefined) bound.set(name, { config: { url }, source: "--server" });
  }
  if (!target) return bound;
  const [only, ...others] = new Set(names);
  if (only === undefined || others.length > 0) {
    const message = `--${target} needs a suite with exactly one server, and this has: ${listSome(names) || "none"}.`;
    throw usageError(message, "Bind each with --server name=url or an MCP config.");
  }
  if (bound.size > 0)
    throw usageError(`--${target} and --server both bind "${only}".`, "Remove one of them.");
  return bound.set(only, await bindDirect(target, flags, cwd));
}

function unbound(missing: string[], files: McpFile[]): RunError {
  const configured = files.flatMap((file) => [...file.entries.keys()]);
  const problems = missing.map((server) => ({
    server,
    message: `Server "${server}" is not configured.${didYouMean(server, configured)}`,
  }));
  const read = files.map(
    ({ label, entries }) => `${label} has ${listSome([...entries.keys()]) || "no servers"}.`,
  );
  return new RunError({
    code: "SERVER_BINDING_MISSING",
    category: "setup",
    message: [...problems.map(({ message }) => message), ...read].join(" "),
    fix: 'Add it to "mcpServers" in .mcp.json, or use --mcp-config, --server name=url, --url or --command. A config in your home folder, such as ~/.claude.json, is read only if --mcp-config names it.',
    details: { missing, problems },
  });
}

/** Binds each name to the whole entry of the first source that has one. */
export async function resolveBindings(request: BindingRequest): Promise<Record<string, ServerBinding>> {
  const { flags, cwd } = request;
  const names = [...new Set(request.names)];
  const bound = await bindFromFlags(request);
  const clientCapabilities =
    flags.clientCapabilities && (await readJsonFlag("--client-capabilities", flags.clientCapabilities, cwd));
  const missing = (): string[] => names.filter((name) => !bound.has(name));
  const files: McpFile[] = [];
  for await (const [source, file] of configFiles(flags, cwd, () => missing().length > 0)) {
    files.push(file);
    for (const name of missing()) {
      const entry = file.entries.get(name.normalize());
      if (!entry) continue;
      const binding = await bindEntry(name, entry, file, request);
      // The flag is the later word.
      if (flags.timeout !== undefined) for (const key of TIMEOUTS) delete binding.config[key];
      bound.set(name, { ...binding, source });
    }
  }
  if (missing().length > 0) throw unbound(missing(), files);
  if (clientCapabilities)
    for (const { config } of bound.values()) config.clientCapabilities = clientCapabilities;
  return Object.fromEntries([...bound].sort(([a], [b]) => names.indexOf(a) - names.indexOf(b)));
}

/** The names that the flags and config files could bind, by precedence. */
export async function configuredServerNames({
  flags,
  cwd,
}: Pick<BindingRequest, "flags" | "cwd">): Promise<string[]> {
  if (directTarget(flags)) return [DIRECT_NAME];
  const usable = new Map([...namedUrls(flags).keys()].map((name) => [name, true]));
  // An editor's file tends to list other people's servers too, so it counts only where nothing else names one.
  const wanted = (path: string): boolean => usable.size === 0 || !EDITOR_FILES.includes(path);
  for await (const [, file] of configFiles(flags, cwd, wanted)) {
    for (const [name, entry] of file.entries)
      if (!usable.has(name)) usable.set(name, !refusalOf(entry, file));
  }
  return [...usable.keys()].filter((name) => usable.get(name));
}

/** Whether a config has an entry of that name, be it one that cannot be used. */
export async function isConfigured(name: string, flags: ServerFlags, cwd: string): Promise<boolean> {
  for await (const [, file] of configFiles(flags, cwd, () => true))
    if (file.entries.has(name.normalize())) return true;
  return false;
}
