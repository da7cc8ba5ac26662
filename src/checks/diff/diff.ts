import { holdsBigInt, onceRounded, toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { Redactor } from "../../core/redact.js";
import { secretsInServer } from "../../core/secrets.js";
import { LIST_NAMES, LISTS, type ListName } from "../../servers/pages.js";
import type { Snapshot } from "../snapshot/format.js";
import { keysOf, own, union } from "../snapshot/json-members.js";
import {
  type ChangeType,
  CLASSIFICATIONS,
  type Classification,
  type FailOn,
  type FieldChange,
  fails,
  worst,
} from "./change.js";
import {
  capability,
  fieldChanges,
  idleCapability,
  type Judge,
  PROMPT_JUDGES,
  TOOL_JUDGES,
} from "./fields.js";

export type EntityType = ListName | "initInfo" | "capabilities";

export interface EntityChange {
  entityType: EntityType;
  entityId: string;
  changeType: ChangeType;
  classification: Classification;
  before?: JsonObject;
  after?: JsonObject;
  fieldChanges: FieldChange[];
}

type Counts = Record<Classification, number>;

export interface ServerDiff {
  kind: "server-diff-result";
  schemaVersion: 1;
  passed: boolean;
  failOn: FailOn;
  summary: {
    totalChanges: number;
    byClassification: Counts;
    byEntityType: Record<string, Counts & { total: number }>;
  };
  changes: EntityChange[];
  baselineSummary: JsonObject;
  currentSummary: JsonObject;
}

const ENTITY_TYPES: EntityType[] = [...LIST_NAMES, "initInfo", "capabilities"];
const JUDGES: Partial<Record<EntityType, Record<string, Judge>>> = {
  tools: TOOL_JUDGES,
  prompts: PROMPT_JUDGES,
};

/** By id. A repeated id is numbered, so that no entry hides another. */
function entities(snapshot: Snapshot, list: ListName): Map<string, JsonObject> {
  const found = new Map<string, JsonObject>();
  const seen = new Map<string, number>();
  for (const entry of snapshot[list]) {
    const id = String(entry[LISTS[list].id]);
    const count = (seen.get(id) ?? 0) + 1;
    seen.set(id, count);
    const _meta = list === "tools" ? own(snapshot.toolsMetadata, id) : undefined;
    found.set(count > 1 ? `${id} (${count})` : id, _meta === undefined ? entry : { ...entry, _meta });
  }
  return found;
}

function modified(
  entityType: EntityType,
  entityId: string,
  was: JsonObject,
  now: JsonObject,
  judgeOf = (field: string): Judge | undefined => own(JUDGES[entityType], field) as Judge | undefined,
): EntityChange[] {
  const changes = fieldChanges(was, now, judgeOf);
  if (changes.length === 0) return [];
  return [
    { entityType, entityId, changeType: "modified", classification: worst(changes), fieldChanges: changes },
  ];
}

function listChanges(entityType: ListName, baseline: Snapshot, current: Snapshot): EntityChange[] {
  const [was, now] = [entities(baseline, entityType), entities(current, entityType)];
  return union([...was.keys()], [...now.keys()])
    .sort()
    .flatMap((entityId): EntityChange[] => {
      const [before, after] = [was.get(entityId), now.get(entityId)];
      if (before && after) return modified(entityType, entityId, before, after);
      const [changeType, classification] = before
        ? (["removed", "breaking"] as const)
        : (["added", "non_breaking"] as const);
      return [{ entityType, entityId, changeType, classification, before, after, fieldChanges: [] }];
    });
}

/** What the server says of itself, without how this client reached it. */
function identity({ initInfo }: Snapshot): JsonObject {
  const { protocolVersion, serverVersion, instructions } = isObject(initInfo) ? initInfo : ({} as JsonObject);
  return { protocolVersion, serverVersion, instructions };
}

function capabilities(snapshot: Snapshot, other: Snapshot): JsonObject {
  const { capabilities: declared, resourceTemplatesSupported } = snapshot;
  const bothSay = resourceTemplatesSupported !== undefined && other.resourceTemplatesSupported !== undefined;
  return { ...(isObject(declared) && declared), ...(bothSay && { resourceTemplatesSupported }) };
}

/**
 * SDKs declare capabilities by default, and change those defaults between versions. `resources` is never idle,
 * since a tool may link to a resource that is not listed.
 */
function isIdle(name: string, { capabilities: declared, prompts, resourceTemplates }: Snapshot): boolean {
  if (name === "experimental" || name === "extensions") return keysOf(own(declared, name)).length === 0;
  if (name === "completions") return prompts.length + resourceTemplates.length === 0;
  if (name === "resourceTemplatesSupported") return resourceTemplates.length === 0;
  return name === "prompts" && prompts.length === 0;
}

export function countByClass(parts: readonly { classification: Classification }[]): Counts {
  const count = (wanted: string): number =>
    parts.filter(({ classification }) => classification === wanted).length;
  return Object.fromEntries(CLASSIFICATIONS.map((each) => [each, count(each)])) as Counts;
}

/** MCPJam's exports hold the URL or the command line as it was given. */
function targetName({ target }: Snapshot): string | undefined {
  if (typeof target !== "string") return undefined;
  const secrets = secretsInServer({ command: "", args: target.split(" ") });
  return new Redactor(secrets).text(target.replace(/\?\S*/g, ""));
}

function sizes(snapshot: Snapshot): JsonObject {
  return {
    target: targetName(snapshot),
    ...Object.fromEntries(LIST_NAMES.map((list) => [list, snapshot[list].length])),
  };
}

/** MCPJam and mcp-verdict 0.1 rounded the large integers of a snapshot, which is no change of the server. */
function wasRounded(snapshot: Snapshot): boolean {
  return holdsBigInt(snapshot) && toJson(onceRounded(snapshot)) === toJson(snapshot);
}

export function diffSnapshots(baseline: Snapshot, live: Snapshot, failOn: FailOn = "breaking"): ServerDiff {
  const current = wasRounded(baseline) ? onceRounded(live) : live;
  const changes = [
    ...LIST_NAMES.flatMap((list) => listChanges(list, baseline, current)),
    ...modified("initInfo", "initInfo", identity(baseline), identity(current)),
    ...modified(
      "capabilities",
      "capabilities",
      capabilities(baseline, current),
      capabilities(current, baseline),
      (name) => (isIdle(name, baseline) ? idleCapability : capability),
    ),
  ];
  const byEntityType = ENTITY_TYPES.map((type) => {
    const ofType = changes.filter(({ entityType }) => entityType === type);
    return [type, { total: ofType.length, ...countByClass(ofType) }];
  });
  return {
    kind: "server-diff-result",
    schemaVersion: 1,
    passed: !changes.some(({ classification }) => fails(classification, failOn)),
    failOn,
    summary: {
      totalChanges: changes.length,
      byClassification: countByClass(changes),
      byEntityType: Object.fromEntries(byEntityType),
    },
    changes,
    baselineSummary: sizes(baseline),
    currentSummary: sizes(current),
  };
}
