import { constants as limits } from "node:buffer";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { access, constants, mkdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { CONVENTIONAL_FILES } from "../config/places.js";
import { usageError } from "../core/errors.js";
import { toJson } from "../core/exact-json.js";
import {
  decodeText,
  errorCode,
  FileError,
  MAX_INPUT_MB,
  MB,
  readFileBytes,
  readStandardInput,
  readText,
  standardInputBytes,
  unwritable,
} from "../core/files.js";
import { fromJsonBytes } from "../core/large-json.js";
import { replaceFile } from "../core/replace-file.js";
import type { ServerBinding } from "../core/server.js";

/** Node reads no larger file whole. */
const MAX_RESULTS_MB = 2047;

/** One name for a file, however it is spelt or linked to. It need not exist. */
export function realPath(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}

/** The text of a file that an argument names. `-` is standard input. */
export function readArgumentFile(path: string, what: string): Promise<string> {
  return path === "-" ? readStandardInput() : readText(path, `${what} ${path || '""'}`);
}

/** `readArgumentFile` for a run's results, which may be too long for text. Large JSON comes parsed. */
export async function readResultsFile(path: string, what: string): Promise<string | object> {
  const name = path === "-" ? "standard input" : `${what} ${path || '""'}`;
  const bytes = await (path === "-" ? standardInputBytes() : readFileBytes(path, name, MAX_RESULTS_MB));
  const start = bytes.subarray(0, 1024).indexOf("{");
  const isJson = start >= 0 && bytes.toString("utf8", 0, start).trim() === "";
  if (bytes.length <= MAX_INPUT_MB * MB || (!isJson && bytes.length <= limits.MAX_STRING_LENGTH))
    return decodeText(bytes, name);
  try {
    return fromJsonBytes(bytes.subarray(isJson ? start : 0)) as object;
  } catch {
    throw new FileError(
      "cut",
      `Cannot read ${name}: it is cut short, or is not JSON.`,
      "Copy or write the whole file again.",
    );
  }
}

/** Writes a whole file or nothing, creating its folder. */
export async function writeText(
  path: string,
  text: string | Buffer,
  options?: { mode: number },
): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    // Renaming over a device or a pipe would replace it.
    const special = (await stat(path).catch(() => undefined))?.isFile() === false;
    await (special ? writeFile : replaceFile)(path, text, options);
  } catch (error) {
    throw unwritable(path, error, "reporting");
  }
}

/** Writes and removes a file where `writeText` would first need to. It creates no folder. */
async function tryWriting(path: string): Promise<void> {
  const found = await stat(path).catch((error: unknown) =>
    errorCode(error) === "ENOENT" ? undefined : Promise.reject(error),
  );
  if (found?.isDirectory() || path.endsWith("/") || path.endsWith(sep)) throw { code: "EISDIR" };
  if (found && !found.isFile()) return access(path, constants.W_OK);
  let folder = dirname(await realPath(path));
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  // As long as the name of the temporary file in `replaceFile`, and not empty, so that a full disk shows.
  const probe = join(folder, `${basename(path)}.${randomBytes(5).toString("hex")}`);
  try {
    await writeFile(probe, "\n", { flag: "wx" });
  } finally {
    await rm(probe, { force: true });
  }
}

export function refuseUnwritable(path: string): Promise<void> {
  return tryWriting(path).catch((error: unknown) => Promise.reject(unwritable(path, error, "setup")));
}

export function writeJson(path: string, document: unknown): Promise<void> {
  return writeText(path, `${toJson(document, 2)}\n`);
}

/** Flags that name a file which a command reads, or keeps credentials in. */
const PATH_FLAGS = [
  "mcpConfig",
  "prices",
  "config",
  "file",
  "baseline",
  "left",
  "right",
  "fixturesFile",
  "credentialsFile",
  "credentialsOut",
] as const;
/** Flags whose value may be `@path`. */
const JSON_FLAGS = ["clientCapabilities", "toolArgs", "params"] as const;
export type InputFlags = Partial<Record<(typeof PATH_FLAGS)[number] | (typeof JSON_FLAGS)[number], string>>;

/** Refuses an output that names no file, an MCP config, a file that `flags` name, or one of `others`. */
export async function refuseOverwrite(
  flag: string,
  path: string,
  flags: InputFlags,
  others: readonly (string | undefined)[] = [],
): Promise<void> {
  if (path === "" || path === "-")
    throw usageError(`${flag} names no file.`, "Give it a path, or leave it out.");
  const named = [
    ...PATH_FLAGS.map((name) => flags[name]),
    ...JSON_FLAGS.map((name) => /^@(.+)/s.exec(flags[name] ?? "")?.[1]),
  ];
  const target = await realPath(path);
  for (const input of [...others, ...CONVENTIONAL_FILES, ...named]) {
    if (input && (await realPath(input)) === target)
      throw usageError(`${flag} would overwrite ${input}.`, "Give it another path.");
  }
}

export interface OutputFlags {
  out?: string;
  debugOut?: string;
  also?: { path: string }[];
}

/** The files that a command is to write, each with its flag. */
export function outputsOf({ out, debugOut, also = [] }: OutputFlags): { flag: string; path: string }[] {
  return [
    ...(out === undefined ? [] : [{ flag: "--out", path: out }]),
    ...(debugOut === undefined ? [] : [{ flag: "--debug-out", path: debugOut }]),
    ...also.map(({ path }) => ({ flag: "--also", path })),
  ];
}

/** Refuses an output that is one of the inputs which the command line does not name itself. */
export async function spareFiles(flags: OutputFlags, inputs: readonly (string | undefined)[]): Promise<void> {
  for (const { flag, path } of outputsOf(flags)) await refuseOverwrite(flag, path, {}, inputs);
}

/** `spareFiles` for a server's env file or credentials file, which only its binding knows of. */
export function spareServerFiles(flags: OutputFlags, bindings: Record<string, ServerBinding>): Promise<void> {
  return spareFiles(
    flags,
    Object.values(bindings).flatMap((binding) => binding.files ?? []),
  );
}
