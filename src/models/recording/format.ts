import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import { messageOf } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { readTextIfPresent } from "../../core/files.js";
import { isObject, type JsonObject, nestsTooDeep } from "../../core/json.js";
import { parseJson } from "../../core/json-text.js";
import { FINISHES } from "../../core/transcript.js";
import { SECRET_PLACE } from "./digest.js";
import type { FreshOrigin } from "./fresh/values.js";
import { Miss, RECORD_ANEW } from "./miss.js";

// A recording holds no durations, call ids, reasoning or cache counts, so that the same behaviour gives the same
// bytes. Under the suite's id are `_suite.json` and a folder for each model, with `_setup/` (the system prompts and
// tool lists, by hash) and `CASE/N.json` and `CASE/N.judge.json` for each iteration.
const FORMAT = "mcp-verdict-recording";
const VERSION = 2;

/** Text with line breaks is stored as a list of lines, so that it diffs by line. */
const text = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join("\n"))]);
const hash = z.string().regex(/^[0-9a-f]{16}$/);
const count = z.number().nonnegative();

const origin = z.custom<FreshOrigin>((value) =>
  /^(?:clock|duration|request|made by .*)$/s.test(String(value)),
);

const reply = z.object({
  kind: z.literal("reply"),
  text,
  calls: z.array(
    z.object({
      tool: z.string(),
      arguments: z.custom<JsonObject>(isObject),
      rawArguments: z.string().optional(),
    }),
  ),
  finish: z.enum(FINISHES),
  rawFinish: z.string().optional(),
  usage: z.object({ input: count, output: count }).optional(),
  /** From this reply on, the model was shown another system prompt, or other tools. */
  system: hash.optional(),
  tools: hash.optional(),
});
const result = z.object({ tool: z.string(), isError: z.boolean().optional() });
const largeResult = result.extend({
  kind: z.literal("largeResult"),
  sha256: z.string(),
  excerpt: z.string(),
  /** Version 0.1 did not store these. */
  secrets: z.array(z.string().regex(SECRET_PLACE)).optional(),
  /** The redacted and volatile values that later replies may need, by their position among all such values. */
  values: z.record(z.string(), z.string()),
  /** Its fresh values, in order. The hash covers them. */
  fresh: z.array(z.string()).optional(),
});
const turn = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("prompt"), text }),
  reply,
  result.extend({ kind: z.literal("result"), text }),
  largeResult,
]);

export const suiteFile = z.object({ suite: z.string() });
export const systemFile = z.object({ system: text });
export const toolsFile = z.object({ tools: z.array(z.looseObject({ name: z.string() })) });
export const conversationFile = z.object({
  version: z.number(),
  model: z.string(),
  system: hash,
  tools: hash,
  temperature: z.number().optional(),
  reasoningEffort: z.string().optional(),
  volatile: z.array(z.string()),
  fresh: z.record(z.string(), origin).optional(),
  /** What the case saved, as far as the turns show it. */
  saved: z.record(z.string(), z.string()).optional(),
  turns: z.array(turn),
});

export type RecordedTurn = z.output<typeof turn>;
export type ReplyTurn = z.output<typeof reply>;
export type LargeResultTurn = z.output<typeof largeResult>;
export type RecordedTool = z.output<typeof toolsFile>["tools"][number];
export type Recording = z.output<typeof conversationFile>;

export function asLines(content: string): string | string[] {
  return content.includes("\n") ? content.split("\n") : content;
}

export function serialise(body: JsonObject): string {
  return `${toJson({ format: FORMAT, version: VERSION, ...body }, 2)}\n`;
}

/** True of a damaged recording too, such as one with a merge conflict. */
export function isOurs(content: string): boolean {
  return new RegExp(`"format":\\s*"${FORMAT}"`).test(content);
}

/** A file's content, or nothing if it does not exist. Throws a `Miss` if it cannot be used. */
export async function readStored<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  // A replay that calls no tool would otherwise never hear a signal.
  await setImmediate();
  let value: unknown;
  try {
    const content = readTextIfPresent(path);
    if (content === undefined) return undefined;
    value = parseJson(content, path);
  } catch (error) {
    throw new Miss(messageOf(error), [RECORD_ANEW]);
  }
  if (!isObject(value) || value.format !== FORMAT || nestsTooDeep(value, 250)) {
    throw new Miss(`${path} is not a recording.`, [RECORD_ANEW]);
  }
  if (typeof value.version === "number" && value.version > VERSION) {
    const message = `${path} has format version ${value.version}, and this mcp-verdict reads up to version ${VERSION}.`;
    throw new Miss(message, [{ option: "record", say: "Upgrade mcp-verdict, or record it again with {}." }]);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success && (value.version === 1 || value.version === VERSION)) return parsed.data;
  throw new Miss(`${path} is damaged at "${parsed.error?.issues[0]?.path.join(".") ?? "version"}".`, [
    RECORD_ANEW,
  ]);
}
