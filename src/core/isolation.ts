import { resolve } from "node:path";
import { mapValues } from "./json.js";
import type { ServerConfig } from "./server.js";

export interface LaneIsolation {
  /** The most lanes at once. By default 1, or as many as help if every server's config uses a lane's variables. */
  lanes?: number;
  /** A folder of which each lane gets a copy, at `${MCP_VERDICT_DIR}`. */
  fixture?: string;
  /** `restart`, the default, refills the folder and restarts the servers for each iteration. `setup` does neither. */
  reset?: "restart" | "setup";
}

/** The user's word on how iterations may share servers. */
export type Isolation = "shared" | "independent" | LaneIsolation;

export const DIR_VARIABLE = "MCP_VERDICT_DIR";
export const LANE_VARIABLE = "MCP_VERDICT_LANE";

/** What every lane's folder is called outside its servers, so that no transcript depends on where it really is. */
export const SHOWN_DIR = "/mcp-verdict-scratch";

export interface LaneValues {
  lane: number;
  dir: string;
}

/** For a check that needs some value. */
export const SAMPLE_LANE: LaneValues = { lane: 1, dir: SHOWN_DIR };

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`. The default is for where there is no lane. */
const REFERENCE = /\$\{(?:env:)?(MCP_VERDICT_(?:DIR|LANE))(?::-([^{}]*))?\}/g;

export function isLaneVariable(name: string): boolean {
  return name === DIR_VARIABLE || name === LANE_VARIABLE;
}

export function laneEnvironment({ lane, dir }: LaneValues): Record<string, string> {
  return { [DIR_VARIABLE]: dir, [LANE_VARIABLE]: String(lane) };
}

function fillLaneText(text: string, values: LaneValues, isUrl = false): string {
  return text.replace(REFERENCE, (_, name: string) => {
    const value = laneEnvironment(values)[name] ?? "";
    return isUrl ? encodeURIComponent(value) : value;
  });
}

/** An http(s) URL, once a lane's variables are filled in. */
export function isServerUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(fillLaneText(text, SAMPLE_LANE, true));
}

/** Resolves a folder from `base`. A lane's folder is absolute already, and only its default is resolved. */
export function resolveFolder(base: string, path: string): string {
  const [first] = path.matchAll(REFERENCE);
  if (first?.index !== 0 || first[1] !== DIR_VARIABLE) return resolve(base, path);
  const fallback = first[2] === undefined ? "" : `:-${resolve(base, first[2])}`;
  return `\${${DIR_VARIABLE}${fallback}}${path.slice(first[0].length)}`;
}

/** The config with each text that may hold a reference changed. If none changes, it is the same object. */
function mapSettings<Config extends ServerConfig>(
  config: Config,
  change: (text: string, isUrl: boolean) => string,
): Config {
  let isChanged = false;
  // It may not have been checked yet.
  const text = <T>(value: T, isUrl = false): T | string => {
    const changed = typeof value === "string" ? change(value, isUrl) : value;
    isChanged ||= changed !== value;
    return changed;
  };
  const texts = (map: Record<string, string> = {}): Record<string, string> =>
    mapValues(map, (value) => text(value));
  const given: ServerConfig = config;
  const settings =
    "command" in given
      ? {
          command: text(given.command),
          args: given.args?.map((each) => text(each)),
          env: texts(given.env),
          cwd: text(given.cwd),
        }
      : {
          // A `URL` escapes the braces in its path.
          url: text(String(given.url).replace(/\$%7B(MCP_VERDICT_\w+)%7D/g, "${$1}"), true),
          requestInit: { ...given.requestInit, headers: texts(given.requestInit?.headers) },
          accessToken: text(given.accessToken),
        };
  return isChanged ? { ...config, ...settings } : config;
}

export function withLaneValues<Config extends ServerConfig>(config: Config, values: LaneValues): Config {
  return mapSettings(config, (text, isUrl) => fillLaneText(text, values, isUrl));
}

/** The config as it reads where there is no lane. References that have no default stay. */
export function withLaneDefaults<Config extends ServerConfig>(config: Config): Config {
  return mapSettings(config, (text) =>
    text.replace(REFERENCE, (whole, _name, fallback?: string) => fallback ?? whole),
  );
}

export function laneVariablesIn(config: ServerConfig): Set<string> {
  const names = new Set<string>();
  mapSettings(config, (text) => {
    for (const [, name = ""] of text.matchAll(REFERENCE)) names.add(name);
    return text;
  });
  return names;
}
