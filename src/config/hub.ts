import { HubClient, type HubClientOptions } from "../cloud/client.js";
import { pick } from "../cloud/lookup.js";
import { type Project, project } from "../cloud/wire/accounts.js";
import { API_PREFIX } from "../cloud/wire/common.js";
import { type ErrorDetails, RunError, usageError } from "../core/errors.js";
import { NO_HUB } from "../core/hosted.js";
import { listSome } from "../core/text.js";
import { nearestLinkPath, readLink } from "./hub-link.js";
import { loginAuth, loginPath, readLogin } from "./hub-login.js";

export interface HubFlags {
  apiKey?: string;
  apiUrl?: string;
  /** Each is `Name: value`. */
  apiHeader?: string[];
  project?: string;
  timeout?: number;
}

export interface ResolvedHub {
  client: HubClient;
  /** What the client was made of. */
  options: HubClientOptions & { getAuth: () => Promise<string> };
  credential: "api-key" | "oauth";
  /** For the user to read. */
  warnings: string[];
  /** Asks the hub once, and only when called. `selected` is the one that commands act on. */
  projects(options?: { mayGuess: boolean }): Promise<{ selected: Project; all: Project[] }>;
}

const RETIRED_PREFIX = "mcpjam_";
const NEW_KEY = "Make an sk_ key with `mcp-verdict cloud keys create`.";
const NAME_THE_HUB =
  "There is no default hub: give --api-url or set MCPJAM_API_URL. `mcp-verdict serve` starts one and prints its address.";

/** The API's URL, from it or from the hub's origin. `source` is where the user wrote it. */
export function apiUrlOf(text: string, source: string): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw usageError(
      `${source} is not a hub's address.`,
      "Give an http:// or https:// URL without a password or query, such as http://127.0.0.1:4747/api/v1.",
    );
  }
  const base = url.origin + url.pathname.replace(/\/+$/, "");
  return base.endsWith(API_PREFIX) ? base : base + API_PREFIX;
}

/** The hub that the user has named, if any. */
export function namedApiUrl({ apiUrl }: HubFlags, env: NodeJS.ProcessEnv): string | undefined {
  if (apiUrl !== undefined) return apiUrlOf(apiUrl, "--api-url");
  return env.MCPJAM_API_URL?.trim() ? apiUrlOf(env.MCPJAM_API_URL, "MCPJAM_API_URL") : undefined;
}

export function noAddress(what: string): RunError {
  return new RunError({ code: "HUB_NOT_NAMED", category: "usage", message: what, fix: NAME_THE_HUB });
}

/** A client's options, short of a credential. */
export function anonymousOptions(apiUrl: string, { apiHeader = [], timeout }: HubFlags): HubClientOptions {
  const headers = apiHeader.map((header) => {
    const [, name, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([\x20-\x7e]*?)\s*$/.exec(header) ?? [];
    if (!name || !value) throw usageError("An --api-header is no header.", 'Write it as "Name: value".');
    if (/^(?:authorization|content-type|idempotency-key)$/i.test(name))
      throw usageError(`--api-header cannot set ${name}.`, "The command sends that header itself.");
    return [name.toLowerCase(), value];
  });
  return { apiUrl, headers: Object.fromEntries(headers), timeoutMs: timeout };
}

function keyOf({ apiKey }: HubFlags, env: NodeJS.ProcessEnv, warnings: string[]): string | undefined {
  const source = apiKey === undefined ? "MCPJAM_API_KEY" : "--api-key";
  const key = (apiKey ?? env.MCPJAM_API_KEY)?.trim();
  if (key === "" && apiKey !== undefined)
    throw usageError("--api-key is blank.", "Give a key, or leave it out.");
  if (!key) return undefined;
  if (key.startsWith(RETIRED_PREFIX)) {
    const retired = `${source} is a retired ${RETIRED_PREFIX} key`;
    if (apiKey !== undefined) throw usageError(`${retired}.`, NEW_KEY);
    warnings.push(`${retired}, and is not used. ${NEW_KEY}`);
    return undefined;
  }
  if (/^[\x21-\x7e]+$/.test(key)) return key;
  throw usageError(`${source} holds a space or a character that no key has.`, "Copy the key again.");
}

function whichProject(candidates: Project[], fix: string): RunError {
  const names = listSome(candidates.map(({ id, name }) => `${name} (${id})`));
  return usageError(`Which project is meant? There are: ${names}.`, fix);
}

/** With `mayGuess`, and none named, it is the one updated last. */
export async function selectProject(
  all: Project[],
  wanted: string | undefined,
  cwd: string,
  mayGuess = true,
): Promise<Project> {
  if (wanted !== undefined) {
    const aliased = wanted.trim() === "default" ? all.find(({ isDefault }) => isDefault) : undefined;
    const namesake = aliased && all.find((each) => each !== aliased && each.name.toLowerCase() === "default");
    if (namesake && !mayGuess) throw whichProject([aliased, namesake], "Give its id in --project.");
    return aliased ?? pick(all, wanted.trim(), "project", "You see only those of which you are a member.");
  }
  const path = nearestLinkPath(cwd);
  if (path) {
    const { project: linked, apiUrl } = await readLink(path);
    const found = all.find(({ id }) => id === linked.id);
    if (found) return found;
    throw usageError(
      `${path} links to the project "${linked.name}" of ${apiUrl}, which this credential does not see on this hub.`,
      "Give --project, or run `mcp-verdict cloud link PROJECT` again.",
    );
  }
  if (all.length > 1 && !mayGuess) throw whichProject(all, "Name it in --project.");
  const [latest] = all.toSorted((a, b) => b.updatedAt - a.updatedAt);
  if (latest) return latest;
  const fix = "Ask an admin to run `mcp-verdict cloud projects members add --project PROJECT`.";
  throw new RunError({ code: "FORBIDDEN", category: "credentials", message: "You are in no project.", fix });
}

function noCredential(message: string, details?: ErrorDetails): RunError {
  const fix = "Set MCPJAM_API_KEY and MCPJAM_API_URL, or run `mcp-verdict cloud login --api-url URL`.";
  return new RunError({ code: "UNAUTHORIZED", category: "credentials", message, fix, details });
}

/**
 * The credential is `--api-key`, `MCPJAM_API_KEY` or the stored login. A key goes only to `--api-url` or
 * `MCPJAM_API_URL`, and a login only to its own hub. A link file, which comes with a checkout, names no address.
 * It makes no request.
 */
export async function resolveHub(flags: HubFlags, env: NodeJS.ProcessEnv, cwd: string): Promise<ResolvedHub> {
  const warnings: string[] = [];
  const key = keyOf(flags, env, warnings);
  const named = namedApiUrl(flags, env);
  let options: ResolvedHub["options"];
  if (key) {
    if (!named) throw noAddress("There is a key, but no address to send it to.");
    options = { ...anonymousOptions(named, flags), getAuth: async () => key };
  } else {
    const path = loginPath(env, cwd);
    const login = await readLogin(path);
    const own = login?.apiUrl && apiUrlOf(login.apiUrl, `The apiUrl in ${path}`);
    if (!login || !own) {
      const message = [...warnings, "You have no hub key and are not logged in."].join(" ");
      throw noCredential(message, named || warnings.length > 0 ? {} : { reason: NO_HUB });
    }
    if (named && named !== own)
      throw noCredential(`You have no key, and your login is to ${own}, not to ${named}.`);
    const anonymous = anonymousOptions(own, flags);
    options = { ...anonymous, getAuth: loginAuth(path, login, anonymous) };
  }
  const client = new HubClient(options);
  let listed: Promise<Project[]> | undefined;
  const projects: ResolvedHub["projects"] = async (how) => {
    const wanted = flags.project ?? env.MCPJAM_PROJECT;
    if (wanted?.trim() === "") {
      const source = flags.project === undefined ? "MCPJAM_PROJECT" : "--project";
      throw usageError(`${source} is blank.`, "Give a project's name or id, or leave it out.");
    }
    listed ??= client.all("/projects", project);
    const all = await listed;
    return { selected: await selectProject(all, wanted, cwd, how?.mayGuess), all };
  };
  return {
    client,
    options,
    credential: key ? "api-key" : "oauth",
    warnings,
    projects,
  };
}
