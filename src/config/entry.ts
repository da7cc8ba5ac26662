import { statSync } from "node:fs";
import { basename, delimiter, dirname, resolve } from "node:path";
import { messageOf, RunError } from "../core/errors.js";
import { readText, readTextNow } from "../core/files.js";
import { isServerUrl, resolveFolder } from "../core/isolation.js";
import { isObject } from "../core/json.js";
import type { HttpServerConfig, ServerBinding, StdioServerConfig } from "../core/server.js";
import type { Client } from "./clients/client.js";
import { resolveCredentials } from "./credentials.js";
import { EntryFault, Fields } from "./entry-fields.js";
import { expandHome, invalidConfig, type McpEntry, type McpFile, placeInFile } from "./mcp-file.js";
import { transportKind } from "./transports.js";
import { Variables } from "./variables.js";

const URL_KEYS = ["httpUrl", "url", "serverUrl"];
const HELPER_KEYS = ["headersHelper", "http_headers_helper"];

/** Why the entry's own client would not start the server, or why it cannot be started here. */
export function refusalOf(
  { value: entry, client, keys }: McpEntry,
  { root }: McpFile,
): EntryFault | undefined {
  if (!isObject(entry)) return undefined;
  if (entry.disabled === true || entry.enabled === false)
    return new EntryFault(["disabled"], "it is disabled.", "Enable it, or bind another entry.");
  return client.refusal?.({ name: keys.at(-1) ?? "", entry, root });
}

/** All fields are expanded first, and only then judged: an unset variable is the better explanation. */
type Finish<Config> = () => Promise<Config>;

/** What an entry's paths and variables mean. */
interface Context {
  client: Client;
  /** The folder that its paths start from. */
  base: string;
  /** Where its process runs by default. */
  cwd: string;
  /** The search path that its own is added to. Only VS Code does that, and only it expands `~` in arguments. */
  vsCode?: { path?: string };
  /** Gathers the files that it names. */
  files: string[];
}

/** Node's own `parseEnv` loses the variable after an indented comment or a line of spaces. */
async function readEnvFile(path: string, name: string): Promise<Record<string, string>> {
  const text = await readText(path, name).catch((error: unknown) => {
    throw new EntryFault(["envFile"], messageOf(error));
  });
  return (await import("dotenv")).default.parse(text);
}

function stdioEntry(
  fields: Fields,
  { client, base, cwd, vsCode, files }: Context,
): Finish<StdioServerConfig> {
  const [program = "", ...words] = client.commandLine?.(fields) ?? [
    fields.text("command") ?? "",
    ...fields.list("args"),
  ];
  const [command, folder, envFile] = [program, fields.text("cwd"), fields.text("envFile")].map((path) =>
    expandHome(path ?? ""),
  );
  const args = vsCode ? words.map(expandHome) : words;
  const env = client.env?.(fields) ?? fields.map("env");
  if (envFile) files.push(resolve(base, envFile));
  if (vsCode?.path && env.PATH) env.PATH = vsCode.path + delimiter + env.PATH;
  return async () => {
    if (!command) throw new EntryFault(["command"], '"command" is empty.', "Name the program to start.");
    const fromFile = envFile ? await readEnvFile(resolve(base, envFile), 'its "envFile"') : {};
    return { command, args, env: { ...fromFile, ...env }, cwd: folder ? resolveFolder(base, folder) : cwd };
  };
}

function httpEntry(
  fields: Fields,
  { client, base, files }: Context,
  urlKey: string,
  sse: boolean,
): Finish<HttpServerConfig> {
  const helper = HELPER_KEYS.find((key) => fields.entry[key]);
  if (helper) {
    const fix = "Put the headers in the entry, with variables for their secrets.";
    throw new EntryFault([helper], `its "${helper}" is not run here.`, fix);
  }
  const url = fields.text(urlKey) ?? "";
  const headers = client.headers?.(fields) ?? fields.map("headers");
  const authKeys = ["accessToken", "refreshToken", "clientId", "clientSecret", "credentialsFile"];
  const auth = Object.fromEntries(authKeys.map((key) => [key, fields.text(key)]));
  if (auth.credentialsFile) files.push(resolve(base, auth.credentialsFile));
  return async () => {
    if (!isServerUrl(url)) {
      throw new EntryFault([urlKey], `"${urlKey}" is not a valid URL.`, "Start it with http:// or https://.");
    }
    const credentials = await resolveCredentials(auth, {
      url,
      base,
      spell: (setting) => `"${setting}"`,
      refuse: (message, fix) => new EntryFault(["credentialsFile"], message, fix),
    });
    return { url, requestInit: { headers }, ...credentials, ...(sse && { preferSSE: true }) };
  };
}

const SHAPE = 'Give it either a "command" or a "url".';

function readEntry(fields: Fields, context: Context): Finish<StdioServerConfig | HttpServerConfig> {
  const { entry } = fields;
  const urlKey = URL_KEYS.find((key) => entry[key]);
  const typeKey = entry.type ? "type" : "transport";
  const spelling = fields.text(typeKey);
  if (!spelling && Boolean(urlKey) === Boolean(entry.command)) {
    throw new EntryFault(
      [],
      urlKey ? "it has both a command and a URL." : "it has no command and no URL.",
      SHAPE,
    );
  }
  const kind = transportKind(spelling ?? (urlKey ? "http" : "stdio"));
  if (!kind)
    throw new EntryFault(
      [typeKey],
      `its "${typeKey}" is unknown.`,
      "Use stdio, http or sse; in opencode, local or remote.",
    );
  if (kind === "stdio" && entry.command) return stdioEntry(fields, context);
  if (kind !== "stdio" && urlKey) return httpEntry(fields, context, urlKey, kind === "sse");
  const needed = kind === "stdio" ? "command" : "url";
  throw new EntryFault(
    [typeKey],
    `its "${typeKey}" needs a "${needed}".`,
    `Add one, or correct "${typeKey}".`,
  );
}

function unresolvedError(server: string, place: string, variables: string[], { syntax }: Client): RunError {
  const fixes = variables.map((name) =>
    name.includes(":")
      ? `Only an editor can fill in \${${name}}: use an environment variable, as in \${env:NAME}.`
      : `Export ${name}${syntax === "braces" ? `, or write \${${name}:-default}` : ""}.`,
  );
  return new RunError({
    code: "MCP_CONFIG_INTERPOLATION",
    category: "setup",
    message: `Server "${server}" at ${place} has no value for ${variables.join(", ")}.`,
    fix: fixes.join(" "),
    details: { server, variables },
  });
}

/** An input with a default has the value that pressing Enter gives it. */
function inputDefaults({ inputs = [] }: McpEntry): [string, string][] {
  return inputs
    .filter(isObject)
    .flatMap((input): [string, string][] =>
      typeof input.default === "string" ? [[`input:${input.id}`, input.default]] : [],
    );
}

/** What an entry's references stand for. The files that they are read from are added to `files`. */
async function readVariables(
  entry: McpEntry,
  { path }: McpFile,
  { client, cwd: workspace, files }: Context,
  env: NodeJS.ProcessEnv,
): Promise<Variables> {
  const folder = dirname(path);
  const pluginRoot = basename(folder) === ".claude-plugin" ? dirname(folder) : folder;
  // A Python virtual environment is often a folder called .env.
  const envFile = client
    .envFiles?.(path, workspace)
    .find((each) => statSync(each, { throwIfNoEntry: false })?.isFile());
  if (envFile) files.push(envFile);
  return new Variables({
    syntax: client.syntax,
    env: envFile ? { ...(await readEnvFile(envFile, envFile)), ...env } : env,
    workspace,
    more: [["CLAUDE_PLUGIN_ROOT", pluginRoot], ["extensionPath", folder], ...inputDefaults(entry)],
    readFile(written, keys) {
      const file = resolve(folder, expandHome(written));
      files.push(file);
      try {
        return readTextNow(file, written);
      } catch (error) {
        throw new EntryFault(keys, messageOf(error));
      }
    },
  });
}

/** Turns a config file's entry into a binding. */
export async function bindEntry(
  name: string,
  entry: McpEntry,
  file: McpFile,
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<ServerBinding> {
  const { value, client, keys, workspace, inputs } = entry;
  const files: string[] = [];
  const context = {
    client,
    base: workspace ?? dirname(file.path),
    cwd: workspace ?? cwd,
    vsCode: inputs && { path: env.PATH },
    files,
  };
  try {
    if (!isObject(value)) throw new EntryFault([], "it is not an object.", SHAPE);
    const refusal = refusalOf(entry, file);
    if (refusal) throw refusal;
    const variables = await readVariables(entry, file, context, env);
    const fields = new Fields(value, variables);
    const finish = readEntry(fields, context);
    const settings = Object.entries(client.settings(fields, { name, entry: value, root: file.root }));
    const [firstUnresolved] = variables.unresolved.values();
    if (firstUnresolved) {
      const place = placeInFile(file, [...keys, ...firstUnresolved]);
      throw unresolvedError(name, place, [...variables.unresolved.keys()], client);
    }
    const secrets = [...variables.secrets];
    return {
      config: { ...(await finish()), ...Object.fromEntries(settings.filter(([, setting]) => setting)) },
      ...(secrets.length > 0 && { secrets }),
      ...(files.length > 0 && { files }),
    };
  } catch (error) {
    if (!(error instanceof EntryFault)) throw error;
    const place = placeInFile(file, [...keys, ...error.keys]);
    throw invalidConfig(`Server "${name}" at ${place}: ${error.message}`, error.fix);
  }
}
