import { resolve } from "node:path";
import { usageError } from "../core/errors.js";
import { readStandardInput, readText } from "../core/files.js";
import { isServerUrl, resolveFolder } from "../core/isolation.js";
import { isObject, type JsonObject } from "../core/json.js";
import { parseJson } from "../core/json-text.js";
import type { HttpServerConfig, ServerBinding } from "../core/server.js";
import { flagOf } from "../core/text.js";
import { resolveCredentials } from "./credentials.js";
import { transportKind } from "./transports.js";

/** The connection flags, as commander names them. */
export interface ServerFlags {
  server?: string[];
  mcpConfig?: string;
  url?: string;
  transport?: string;
  header?: string[];
  accessToken?: string;
  oauthAccessToken?: string;
  refreshToken?: string;
  clientId?: string;
  clientSecret?: string;
  credentialsFile?: string;
  credentialsOut?: string;
  clientCapabilities?: string;
  command?: string;
  args?: string[];
  commandArgs?: string[];
  env?: string[];
  cwd?: string;
}

const AUTH_FLAGS = ["refreshToken", "clientId", "clientSecret", "credentialsFile", "credentialsOut"] as const;
const DEPENDENT_FLAGS = {
  url: ["header", "accessToken", "oauthAccessToken", ...AUTH_FLAGS],
  command: ["args", "commandArgs", "env", "cwd"],
} as const;

/** CI passes an unset secret as an empty argument. */
function filled(value: string | undefined): string | undefined {
  return value?.trim() || undefined;
}

/** Splits each item at the first `separator`. Errors leave the item out, since it may be a credential. */
function pairs(items: string[] = [], separator: string, flag: string, form: string): [string, string][] {
  return items.map((item) => {
    const at = item.indexOf(separator);
    const name = item.slice(0, Math.max(at, 0)).trim();
    if (!name || name.includes("://"))
      throw usageError(`A ${flag} value has no name.`, `Write ${flag} ${form}.`);
    return [name, item.slice(at + 1)];
  });
}

function checkedUrl(text: string, flag: string): string {
  if (isServerUrl(text.trim())) return text.trim();
  throw usageError(`${flag} is not a valid URL.`, "Start it with http:// or https://.");
}

/** Whether a value of `--server` only names a configured server. Anything else may hold a credential. */
export function isBareName(value: string): boolean {
  return /^[\p{L}\p{N}_. -]+$/u.test(value);
}

/** The servers that `--server` names, with a URL or without. */
export function namedServers(flags: ServerFlags): string[] {
  return [...new Set([...namedUrls(flags).keys(), ...(flags.server ?? []).filter(isBareName)])];
}

/** The URLs of `--server name=url`, by name. */
export function namedUrls(flags: ServerFlags): Map<string, string> {
  const urls = new Map<string, string>();
  const bound = flags.server?.filter((value) => !isBareName(value));
  for (const [name, url] of pairs(bound, "=", "--server", "name=https://host/mcp")) {
    if (urls.has(name)) throw usageError(`--server names "${name}" twice.`, "Keep one.");
    urls.set(name, checkedUrl(url, `--server ${name}`));
  }
  return urls;
}

/** Which of `--url` and `--command` is in use. Refuses the flags that would have no effect. */
export function directTarget(flags: ServerFlags): "url" | "command" | undefined {
  const [target, second] = (["url", "command"] as const).filter((flag) => flags[flag] !== undefined);
  if (second) throw usageError("--url cannot be used with --command.", "Remove one of them.");
  for (const [owner, dependents] of Object.entries(DEPENDENT_FLAGS)) {
    const stray = dependents.find((flag) => owner !== target && flags[flag]?.length);
    if (!stray) continue;
    throw usageError(
      `${flagOf(stray)} needs --${owner}.`,
      "Add it, or put the setting in the server's config entry.",
    );
  }
  if (flags.transport === undefined) return target;
  const kind = transportKind(flags.transport);
  if (!kind) throw usageError("--transport is unknown.", "Use stdio, http or sse.");
  const needed = kind === "stdio" ? "command" : "url";
  if (target === needed) return target;
  throw usageError(`--transport ${kind} needs --${needed}.`, "Add it, or remove --transport.");
}

async function httpConfig(flags: ServerFlags, cwd: string): Promise<HttpServerConfig> {
  const url = checkedUrl(flags.url ?? "", "--url");
  const [accessToken, other = accessToken] = [flags.accessToken, flags.oauthAccessToken]
    .map(filled)
    .filter(Boolean);
  if (accessToken !== other) throw usageError("--access-token and --oauth-access-token differ.", "Give one.");
  const settings = {
    accessToken,
    ...Object.fromEntries(AUTH_FLAGS.map((flag) => [flag, filled(flags[flag])])),
  };
  const headers = pairs(flags.header, ":", "--header", '"Name: value"').map(([name, value]) => [
    name,
    value.trim(),
  ]);
  return {
    url,
    requestInit: { headers: Object.fromEntries(headers) },
    ...(await resolveCredentials(settings, { url, base: cwd, spell: flagOf, refuse: usageError })),
    ...(transportKind(flags.transport ?? "") === "sse" && { preferSSE: true }),
  };
}

export async function bindDirect(
  target: "url" | "command",
  flags: ServerFlags,
  cwd: string,
): Promise<ServerBinding> {
  if (target === "url") return { config: await httpConfig(flags, cwd), source: "--url" };
  const command = filled(flags.command);
  if (!command) throw usageError("--command is empty.", "Name the program to start.");
  const args = [...(flags.args ?? []), ...(flags.commandArgs ?? [])];
  const env = Object.fromEntries(pairs(flags.env, "=", "--env", "NAME=value"));
  return { config: { command, args, env, cwd: resolveFolder(cwd, flags.cwd ?? ".") }, source: "--command" };
}

/** The value of a flag that takes a JSON object, `@file`, or `-` for standard input. */
export async function readJsonFlag(flag: string, value: string, cwd: string): Promise<JsonObject> {
  const fix = "Give a JSON object, @file or - for standard input.";
  let text = value;
  if (value === "-") text = await readStandardInput();
  else if (value.startsWith("@")) text = await readText(resolve(cwd, value.slice(1)), `${flag} ${value}`);
  // Shells take quotes out of an argument, and those of Windows do it in ways that few foresee.
  else if (!/^\s*(?:\{\s*["}]|\[)/.test(value))
    throw usageError(`${flag} is not a JSON object with quoted keys.`, fix);
  const parsed = parseJson(text, flag);
  if (isObject(parsed)) return parsed;
  throw usageError(`${flag} is not an object.`, fix);
}
