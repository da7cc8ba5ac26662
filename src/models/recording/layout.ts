import { join } from "node:path";
import { toJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import type { ConversationId } from "../../core/model.js";
import { columnId } from "../../core/variant.js";

const PLAIN = /^[a-z0-9](?:[a-z0-9._-]{0,38}[a-z0-9])?$/;
const RESERVED_ON_WINDOWS = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/;

/** A name that every file system accepts and keeps apart from that of any other id. It never starts with `_`. */
export function safeName(id: string): string {
  if (PLAIN.test(id) && !RESERVED_ON_WINDOWS.test(id)) return id;
  const words = id.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return `${words.join("-").slice(0, 32)}+${sha256(toJson(id)).slice(0, 10)}`;
}

export const SETUP_FOLDER = "_setup";

export function recordingPath(dir: string, suiteId: string): string {
  return join(dir, safeName(suiteId), "_suite.json");
}

/** A judge's file goes in the folder of the model that it judged. */
export function modelFolder(
  dir: string,
  suiteId: string,
  model: string,
  { judgedModel, wording }: ConversationId,
): string {
  return join(dir, safeName(suiteId), safeName(columnId({ model: judgedModel ?? model, wording })));
}

export function conversationPath(
  folder: string,
  { caseId, iterationNumber, row, part, judgeName = "judge" }: ConversationId,
): string {
  const name = row ? `${row.recordingId}.${row.tryNumber}` : iterationNumber;
  return join(folder, safeName(caseId), `${name}${part === "judge" ? `.${safeName(judgeName)}` : ""}.json`);
}

/** Named by content, so that recording one case again never changes what another was recorded with. */
export function setupPath(folder: string, kind: "system" | "tools", hash: string): string {
  return join(folder, SETUP_FOLDER, `${kind}-${hash}.json`);
}

/** The same for an iteration of `model` and for its judge. */
export function recordingKey(
  model: string,
  { caseId, iterationNumber, judgedModel, wording }: ConversationId,
): string {
  return toJson([columnId({ model: judgedModel ?? model, wording }), caseId, iterationNumber]);
}
