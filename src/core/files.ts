import { readFileSync, statSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { isAbsolute, relative, sep } from "node:path";
import { RunError } from "./errors.js";
import { isObject } from "./json.js";

export const MB = 1024 * 1024;
/** Far above any input but a run's results; it only keeps a wrong path from filling the memory. */
export const MAX_INPUT_MB = 64;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of its path is a file, not a folder",
  EEXIST: "a part of its path is a file, not a folder",
  EACCES: "permission is denied",
  EPERM: "permission is denied, or another program has it open",
  EBUSY: "another program has it open",
  ELOOP: "its links go round in a circle",
  ENAMETOOLONG: "its path is too long",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  EFBIG: "it is too large",
};

export type FileFault = "missing" | "unreadable" | "encoding" | "empty" | "cut" | "foreign" | "syntax";

/** A file that cannot be read as text or JSON. It never quotes the file, which may hold credentials. */
export class FileError extends RunError {
  readonly #fault: FileFault;

  constructor(fault: FileFault, message: string, fix: string) {
    super({ code: "USAGE_ERROR", category: "usage", message, fix });
    this.#fault = fault;
  }

  static is(error: unknown, ...faults: FileFault[]): error is FileError {
    return error instanceof FileError && faults.includes(error.#fault);
  }
}

export function errorCode(error: unknown): string {
  return isObject(error) ? String(error.code) : "unknown error";
}

/** Node's own messages name system calls and temporary files. */
export function whyUnusable(error: unknown): string {
  return REASONS[errorCode(error)] ?? errorCode(error);
}

export function unreadable(name: string, error: unknown): FileError {
  const fault = ["ENOENT", "ENOTDIR"].includes(errorCode(error)) ? "missing" : "unreadable";
  return new FileError(fault, `Cannot read ${name}: ${whyUnusable(error)}.`, "Check its path.");
}

/** The text of a file's bytes, without a byte order mark. `name` is how errors call the file. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    const fix =
      "Save it again with the encoding UTF-8. In Windows PowerShell, `>` writes UTF-16: use --out FILE instead.";
    throw new FileError("encoding", `Cannot read ${name}: it is not UTF-8 text.`, fix);
  }
}

function checkFileSize(bytes: number, name: string, mostMb: number): void {
  if (bytes <= mostMb * MB) return;
  throw new FileError(
    "unreadable",
    `Cannot read ${name}: it is larger than ${mostMb} MB.`,
    "Check its path.",
  );
}

export async function readFileBytes(path: string, name: string, mostMb: number): Promise<Buffer> {
  const refuse = (error: unknown): never => {
    throw unreadable(name, error);
  };
  checkFileSize((await stat(path).catch(refuse)).size, name, mostMb);
  return readFile(path).catch(refuse);
}

export async function readText(path: string, name: string): Promise<string> {
  return decodeText(await readFileBytes(path, name, MAX_INPUT_MB), name);
}

/** For a caller that cannot wait, and for many small files: each asynchronous read is five trips to another thread. */
export function readTextNow(path: string, name: string): string {
  try {
    checkFileSize(statSync(path).size, name, MAX_INPUT_MB);
    return decodeText(readFileSync(path), name);
  } catch (error) {
    throw error instanceof FileError ? error : unreadable(name, error);
  }
}

export function readTextIfPresent(path: string, name = path): string | undefined {
  try {
    return readTextNow(path, name);
  } catch (error) {
    if (FileError.is(error, "missing")) return undefined;
    throw error;
  }
}

export async function standardInputBytes(): Promise<Buffer> {
  const chunks: Buffer[] = await process.stdin.toArray().catch((error: unknown) => {
    throw unreadable("standard input", error);
  });
  return Buffer.concat(chunks);
}

export async function readStandardInput(): Promise<string> {
  return decodeText(await standardInputBytes(), "standard input");
}

/** Whether `path` is the folder or below it. Links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  const below = relative(folder, path);
  return below.split(sep)[0] !== ".." && !isAbsolute(below);
}

export function unwritable(
  path: string,
  error: unknown,
  phase: "setup" | "reporting",
  fix = "Name a file in a folder that you can write to.",
): RunError {
  const message = `Cannot write ${path}: ${whyUnusable(error)}.`;
  return new RunError({ code: "OPERATIONAL_ERROR", category: "setup", phase, message, fix });
}
