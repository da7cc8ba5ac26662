import { SERVER_INFO_META_KEY } from "@modelcontextprotocol/client";
import { toJson } from "../../../core/exact-json.js";
import { isObject, objectAt } from "../../../core/json.js";
import { LIST_NAMES, LISTS, type ListName } from "../../../servers/pages.js";
import {
  couldNotRun,
  Finished,
  notApplicable,
  pass,
  unlessFaults,
  violation,
} from "../../conformance/check.js";
import { protocolCheck, withoutText } from "../define.js";
import { fixtureCalls, getFixturePrompts } from "../fixtures.js";
import { readAllLists, requireList } from "../lists.js";
import { type CheckSession, textOf } from "../session.js";
import type { RpcExchange } from "../wire.js";
import { wireFaults } from "../wire-schema.js";

const SCOPES: readonly unknown[] = ["public", "private"];
/** Any one resource may be unreadable for a reason of its own. */
const RESOURCES_TO_TRY = 3;

async function readListPages(
  session: CheckSession,
  names: ListName[],
  signal: AbortSignal,
): Promise<RpcExchange[]> {
  const pages: RpcExchange[] = [];
  for (const name of names) pages.push(...(await requireList(session, name, signal)).pages);
  return pages;
}

async function discoveryAndLists(session: CheckSession, signal: AbortSignal): Promise<RpcExchange[]> {
  return [
    ...session.exchanges.slice(0, 1),
    ...(await readListPages(session, ["tools", "prompts", "resources"], signal)),
  ];
}

/** The read of the first listed resource that can be read; of the last one tried if none can. */
function readOne(session: CheckSession, signal: AbortSignal): Promise<RpcExchange | undefined> {
  return session.once("resource", async () => {
    const { items } = await requireList(session, "resources", signal);
    let read: RpcExchange | undefined;
    for (const { uri } of items.filter((item) => typeof item.uri === "string").slice(0, RESOURCES_TO_TRY)) {
      read = await session.request("resources/read", { uri }, { signal });
      if (read.result) break;
    }
    return read;
  });
}

async function templatesAndRead(session: CheckSession, signal: AbortSignal): Promise<RpcExchange[]> {
  const read = await readOne(session, signal);
  const complete = read?.result && read.result.resultType !== "input_required" ? [read] : [];
  return [...(await readListPages(session, ["resourceTemplates"], signal)), ...complete];
}

function lacking(exchanges: readonly RpcExchange[], ...keys: string[]): string[] {
  return exchanges.flatMap(({ method, result }) => {
    const missing = keys.filter((key) => result?.[key] === undefined);
    return missing.length > 0 ? `The result of ${method} has no ${missing.join(" or ")}.` : [];
  });
}

export const serverDiscover = protocolCheck({
  id: "modern-server-discover",
  category: "protocol",
  era: "modern",
  title: "Discovery is well formed",
  description:
    "`server/discover` gives versions and capabilities. An identity, if any, has a name and a version.",
  level: "MUST",
  section: "server/discover#discoverresult",
  run({ greeting: { supportedVersions, capabilities, _meta } }) {
    if (!Array.isArray(supportedVersions) || supportedVersions.length === 0)
      return violation("server/discover lists no supportedVersions.");
    if (!isObject(capabilities)) return violation("server/discover has no capabilities.");
    const identity = objectAt(_meta)[SERVER_INFO_META_KEY];
    const missing = identity !== undefined && withoutText(objectAt(identity), "name", "version");
    return missing ? violation(`The server's identity has no ${missing}.`) : pass();
  },
});

export const resultTypePresent = protocolCheck({
  id: "modern-result-type-present",
  category: "protocol",
  era: "modern",
  title: "Results name their type",
  description: "Discovery and the lists carry `resultType`.",
  level: "MUST",
  section: "basic#result-responses",
  run: async (session, signal) =>
    unlessFaults(lacking(await discoveryAndLists(session, signal), "resultType")),
});

export const cacheHints = protocolCheck({
  id: "modern-cacheable-result-hints",
  category: "protocol",
  era: "modern",
  title: "Discovery and lists carry cache hints",
  description: "Discovery and the lists of tools, prompts and resources carry `ttlMs` and `cacheScope`.",
  level: "MUST",
  section: "server/utilities/caching#cacheable-results",
  run: async (session, signal) =>
    unlessFaults(lacking(await discoveryAndLists(session, signal), "ttlMs", "cacheScope")),
});

export const cacheHintCoverage = protocolCheck({
  id: "modern-cache-hint-coverage",
  category: "protocol",
  era: "modern",
  capability: "resources",
  title: "Templates and reads carry cache hints",
  description: "The list of templates and the read of a listed resource carry `ttlMs` and `cacheScope`.",
  level: "MUST",
  section: "server/utilities/caching#cacheable-results",
  async run(session, signal) {
    const exchanges = await templatesAndRead(session, signal);
    const faults = lacking(exchanges, "ttlMs", "cacheScope");
    const read = await readOne(session, signal);
    if (faults.length === 0 && read && !read.result) {
      return couldNotRun(`No listed resource could be read: resources/read got ${session.describe(read)}.`);
    }
    return exchanges.length === 0
      ? notApplicable("There is no list of templates and no resource to read.")
      : unlessFaults(faults);
  },
});

export const cacheHintValues = protocolCheck({
  id: "modern-cache-hint-values-valid",
  category: "protocol",
  era: "modern",
  title: "Cache hints have valid values",
  description: "`ttlMs` is a whole number from 0 up, and `cacheScope` is `public` or `private`.",
  level: "MUST",
  section: "server/utilities/caching#cacheable-model",
  async run(session, signal) {
    const exchanges = [
      ...(await discoveryAndLists(session, signal)),
      ...(await templatesAndRead(session, signal)),
    ];
    const faults = exchanges.flatMap(({ method, result: { ttlMs = 0, cacheScope = "public" } = {} }) => [
      ...(Number.isInteger(ttlMs) && Number(ttlMs) >= 0 ? [] : [`${method} has the ttlMs ${toJson(ttlMs)}.`]),
      ...(SCOPES.includes(cacheScope) ? [] : [`${method} has the cacheScope ${toJson(cacheScope)}.`]),
    ]);
    return unlessFaults(faults);
  },
});

export const cacheScopeStable = protocolCheck({
  id: "modern-cache-scope-stable-across-pages",
  category: "protocol",
  era: "modern",
  title: "A list keeps one cache scope",
  description: "All pages of a list have the same `cacheScope`.",
  level: "MUST",
  section: "server/utilities/caching#interaction-with-pagination",
  async run(session, signal) {
    const faults: string[] = [];
    let paged = false;
    for (const name of LIST_NAMES) {
      const { pages } = await requireList(session, name, signal);
      const scopes = new Set(pages.map(({ result }) => textOf(result?.cacheScope)));
      paged ||= pages.length > 1;
      if (scopes.size > 1)
        faults.push(`The pages of ${LISTS[name].method} have the scopes ${[...scopes].join(" and ")}.`);
    }
    return paged ? unlessFaults(faults) : notApplicable("No list has a second page.");
  },
});

export const wireSchemaValid = protocolCheck({
  id: "wire-schema-valid",
  category: "protocol",
  era: "both",
  title: "Every message fits the schema",
  description:
    "All that the server sent in this run fits the official SDK's schemas, and stdout holds nothing else.",
  level: "MUST",
  section: "basic#schema",
  async run(session, signal) {
    await readAllLists(session, signal);
    // A fixture that cannot run must not hide a fault in the rest.
    const unmeasured = await fixtureCalls(session, signal)
      .then(() => getFixturePrompts(session, signal))
      .catch((error: unknown) => {
        if (error instanceof Finished) return error.finding;
        throw error;
      });
    const { exchanges, log } = session;
    const noise = log.noise
      ? [`The server's stdout held text that is not MCP ("${log.noise}"). Log to stderr.`]
      : [];
    const faults = [...noise, ...wireFaults(session, exchanges)];
    return faults.length === 0 && unmeasured ? unmeasured : unlessFaults(faults);
  },
});
