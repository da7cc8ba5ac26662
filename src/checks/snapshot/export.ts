import { win32 } from "node:path";
import { RunError } from "../../core/errors.js";
import { canonicalJson, type JsonObject } from "../../core/json.js";
import { LISTS, type ListName } from "../../servers/pages.js";
import { MODERN_VERSION } from "../../servers/versions.js";
import { inspectServer, toolsMetadata, wholeList } from "../inspect/lists.js";
import type { ServerTarget } from "../inspect/target.js";
import { SNAPSHOT_KIND, SNAPSHOT_VERSION, type Snapshot } from "./format.js";
import { own } from "./json-members.js";
import { sortedBy, sortedSchema, withSortedKeys } from "./order.js";
import { scrub } from "./scrub.js";

/** The target without what depends on where it was started: folders, a local port and a query. */
function placelessLabel({ binding: { config }, label, redactor }: ServerTarget): string {
  if (!("command" in config))
    return label.replace(/\?.*/s, "").replace(/^(https?:\/\/(?:localhost|127\.0\.0\.1|\[::1\])):\d+/, "$1");
  const script = config.args?.find((arg) => !arg.startsWith("-"));
  const words = script === undefined ? [config.command] : [config.command, script];
  return words.map((word) => win32.basename(redactor.text(word))).join(" ");
}

/** A resource's `size` and `annotations.lastModified` follow its content, which is no part of the contract. */
function resource({ size: _size, annotations: _annotations, ...rest }: JsonObject): JsonObject {
  return rest;
}

const STABLE_FORMS: Record<ListName, (entry: JsonObject) => JsonObject> = {
  tools: (tool) => ({
    ...tool,
    inputSchema: sortedSchema(tool.inputSchema),
    outputSchema: sortedSchema(tool.outputSchema),
  }),
  resources: resource,
  resourceTemplates: resource,
  prompts: (prompt) =>
    Array.isArray(prompt.arguments)
      ? { ...prompt, arguments: sortedBy(prompt.arguments, (argument) => String(argument?.name)) }
      : prompt,
};

/** All that a server offers, in a fixed order and without secrets. Rejects unless every list was read whole. */
export async function takeSnapshot(target: ServerTarget): Promise<Snapshot> {
  const inspection = await inspectServer(target);
  const entries = (list: ListName): JsonObject[] =>
    sortedBy(
      scrub(wholeList(inspection[list]), target.redactor).map(STABLE_FORMS[list]),
      (entry) => `${entry[LISTS[list].id]}\0${canonicalJson(entry)}`,
    );
  const tools = entries("tools");
  const initInfo = scrub(inspection.initInfo, target.redactor);
  return {
    kind: SNAPSHOT_KIND,
    schemaVersion: SNAPSHOT_VERSION,
    target: placelessLabel(target),
    ...withSortedKeys({
      initInfo,
      capabilities: initInfo.serverCapabilities,
      tools: tools.map(({ _meta, ...tool }) => tool),
      toolsMetadata: toolsMetadata(tools),
      resources: entries("resources"),
      resourceTemplates: entries("resourceTemplates"),
      resourceTemplatesSupported: inspection.resourceTemplates.status === "ok",
      prompts: entries("prompts"),
    }),
  };
}

/**
 * A snapshot in the baseline's protocol version, if the server still speaks it. A server of both eras declares
 * other capabilities in each, and which one a connection gets depends on the transport and on how soon it answers.
 */
export async function snapshotLike(baseline: Snapshot, target: ServerTarget): Promise<Snapshot> {
  const negotiated = await takeSnapshot(target);
  const [was, now] = [baseline, negotiated].map(({ initInfo }) => own(initInfo, "protocolVersion"));
  const { config } = target.binding;
  const isLegacy = (version: unknown): boolean => String(version) < MODERN_VERSION;
  if (typeof was !== "string" || isLegacy(was) === isLegacy(now) || config.supportedProtocolVersions)
    return negotiated;
  // On the config itself, which holds the tokens that a refresh has replaced.
  config.supportedProtocolVersions = [was];
  try {
    return await takeSnapshot(target);
  } catch (error) {
    if (!(error instanceof RunError) || error.category === "cancelled") throw error;
    target.onNotice?.(
      `The server was read in protocol ${now}, since the baseline's ${was} failed: ${error.message}`,
    );
    return negotiated;
  } finally {
    config.supportedProtocolVersions = undefined;
  }
}
