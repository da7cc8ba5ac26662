import { isObject, type JsonObject, MAX_NESTING, nestsTooDeep } from "../core/json.js";
import { listSome } from "../core/text.js";
import type { ToolDefinition } from "../core/tools.js";
import { headerFaults } from "./header-params.js";
import type { ServerLog } from "./link.js";
import { pagesOf } from "./pages.js";

const isText = (value: unknown): boolean => typeof value === "string";
const FIELD_CHECKS = { title: isText, description: isText, annotations: isObject, _meta: isObject };

export interface Catalog {
  tools: ToolDefinition[];
  firstPageSize: number;
  instructions?: string;
}

/** Keeps all of an entry that can be used, and says what could not. */
function addTool(
  entry: unknown,
  tools: ToolDefinition[],
  log: ServerLog,
  mirrored: boolean,
): string | undefined {
  if (!isObject(entry) || typeof entry.name !== "string" || entry.name === "")
    return "an entry without a name";
  const label = `"${log.quote(entry.name)}"`;
  if (nestsTooDeep(entry)) return `${label}, which nests deeper than ${MAX_NESTING} levels`;
  const [fault] = mirrored && isObject(entry.inputSchema) ? headerFaults(entry.inputSchema) : [];
  if (fault) return `${label}, which clients must reject: ${log.quote(fault)}`;
  const tool: ToolDefinition & JsonObject = { ...entry, name: entry.name, server: log.name };
  const odd = Object.entries(FIELD_CHECKS)
    .filter(([field, fits]) => field in tool && !fits(tool[field]))
    .map(([field]) => field);
  const stated = odd.filter((field) => tool[field] !== null);
  for (const field of odd) delete tool[field];
  delete tool.declaredReadOnly;
  tools.push(tool);
  return stated.length > 0 ? `the malformed ${stated.join(" and ")} of ${label}` : undefined;
}

/** Reads every page of a tool list. A repeated name stays, for assertions and checks to find. */
export async function readCatalog(
  page: (params?: JsonObject) => Promise<JsonObject>,
  log: ServerLog,
  /** Arguments are repeated as headers, as from 2026-07-28 over HTTP. */
  mirrored = false,
  offersTool?: (name: string) => boolean,
): Promise<Catalog> {
  const tools: ToolDefinition[] = [];
  const leftOut: string[] = [];
  const unwanted: string[] = [];
  let firstPageSize: number | undefined;
  for await (const entries of pagesOf("tools", page)) {
    for (const entry of entries) {
      if (isObject(entry) && typeof entry.name === "string" && offersTool?.(entry.name) === false) {
        unwanted.push(log.quote(entry.name));
        continue;
      }
      const problem = addTool(entry, tools, log, mirrored);
      if (problem) leftOut.push(problem);
    }
    firstPageSize ??= tools.length;
  }
  if (leftOut.length > 0) log.once("catalog", `listed what had to be left out: ${listSome(leftOut)}.`);
  if (unwanted.length > 0)
    log.once("unwanted", `has tools that its config leaves out: ${listSome(unwanted)}.`);
  return { tools, firstPageSize: firstPageSize ?? 0 };
}
