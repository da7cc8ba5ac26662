import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, statfsSync } from "node:fs";
import { chmod, mkdir, readdir, realpath, rm, symlink } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RunError } from "../../core/errors.js";
import { errorCode, whyUnusable } from "../../core/files.js";
import { sha256 } from "../../core/hash.js";

/** A socket's path has room for 103 bytes on macOS, and longer ones are cut without a word. */
const MAX_SOCKET_PATH = 100;
const LOCK_NAME = /^lock-[\da-f]{12}$/;

/** Where in the data folder the embedded database is. */
export const DATABASE_FOLDER = "hub-db";
/** Where a running hub gives out exports. */
export const EXPORT_SOCKET = "export.sock";
/** Where an import makes the database, until it is whole. */
export const IMPORT_DRAFT = `${DATABASE_FOLDER}.import`;
const OWN_NAME = /^(?:hub-db|secret\.key|lock-|export\.sock$)/;

export function hasEmbeddedDatabase(folder: string): boolean {
  return existsSync(join(folder, DATABASE_FOLDER));
}

/** The space on the folder's disk. Some file systems report no size at all, and count as endless. */
export function readFreeBytes(folder: string): number {
  const { bavail, bsize, blocks } = statfsSync(folder);
  return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
}

/** A folder that also holds other things, such as `.`, keeps its mode: what the hub puts in it is private too. */
export async function makePrivateFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    if ((await readdir(folder)).every((name) => OWN_NAME.test(name))) await chmod(folder, 0o700);
  } catch (error) {
    const why = errorCode(error) === "EEXIST" ? "it is a file" : whyUnusable(error);
    throw new RunError({
      code: "HUB_DATA_UNUSABLE",
      category: "setup",
      message: `Cannot keep the hub's data in ${folder}: ${why}.`,
      fix: "Give --data a folder that you own.",
    });
  }
}

function inUse(folder: string): RunError {
  return new RunError({
    code: "HUB_DATA_IN_USE",
    category: "setup",
    message: `Another process is using the hub's data in ${folder}.`,
    fix: "Stop it first, or give another --data folder.",
  });
}

/** Calls `use` with a path to the folder's socket that is short enough. On Windows it is a named pipe. */
async function atSocket<T>(folder: string, name: string, use: (path: string) => Promise<T>): Promise<T> {
  const real = await realpath(folder);
  if (process.platform === "win32")
    return use(`\\\\.\\pipe\\mcp-verdict-${sha256(real.toLowerCase())}${name}`);
  if (Buffer.byteLength(join(real, name)) <= MAX_SOCKET_PATH) return use(join(real, name));
  const link = join(tmpdir(), `hub-${randomBytes(6).toString("hex")}`);
  await symlink(real, link);
  return use(join(link, name)).finally(() => rm(link));
}

/** Listens on a socket in the folder that only its owner can connect to. Resolves to the function that stops it. */
export async function listenInFolder(
  folder: string,
  name: string,
  accept: (socket: Socket) => void = (socket) => socket.destroy(),
): Promise<() => Promise<void>> {
  let isPrivate = false;
  const server = createServer((socket) => (isPrivate ? accept(socket) : socket.destroy())).unref();
  await atSocket(folder, name, (path) => once(server.listen(path), "listening"));
  if (process.platform === "win32") {
    isPrivate = true;
    return async () => void server.close();
  }
  // A process that is starting too may have taken it for a dead one's, and removed it.
  isPrivate = await chmod(join(folder, name), 0o600).then(
    () => true,
    () => false,
  );
  return async () => {
    server.close();
    await rm(join(folder, name), { force: true });
  };
}

/** Undefined if nothing listens there. */
export function connectInFolder(folder: string, name: string): Promise<Socket | undefined> {
  return atSocket(folder, name, async (path) => {
    const socket = connect(path);
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      if (["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(errorCode(error))) return undefined;
      throw error;
    }
  });
}

function isHeld(folder: string, lock: string): Promise<boolean> {
  return connectInFolder(folder, lock).then(
    (socket) => socket?.destroy() !== undefined,
    () => true,
  );
}

/**
 * The lock is a socket that listens, so the system lets go of it however its process ends, and no process id
 * is involved. Each process puts up its own before it tries the others: of two that start at once, at most
 * one goes on. Resolves to the function that unlocks.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  if (process.platform === "win32") {
    return listenInFolder(folder, "").catch(() => {
      throw inUse(folder);
    });
  }
  const own = `lock-${randomBytes(6).toString("hex")}`;
  const unlock = await listenInFolder(folder, own);
  for (const other of await readdir(folder)) {
    if (other === own || !LOCK_NAME.test(other)) continue;
    if (await isHeld(folder, other)) {
      await unlock();
      throw inUse(folder);
    }
    await rm(join(folder, other), { force: true });
  }
  // A holder that was killed may have left these.
  for (const left of [EXPORT_SOCKET, IMPORT_DRAFT])
    await rm(join(folder, left), { recursive: true, force: true });
  return unlock;
}
