import { fstatSync, fsyncSync } from "node:fs";
import { join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { GroupFlush, isUnflushable } from "./flush.js";
import { readFreeBytes } from "./folder.js";

const { PGDATA } = PGlite.paths;
const LOG_FILE = /\/pg_wal\/[\dA-F]{24}$/;
const TABLE_FILE = /\/base\/\d+\//;
/** A table's small maps of visible pages and of free space. A mere read can extend them. */
const MAP_FILE = /_(?:vm|fsm)$/;
/** Of 16 MB each. This bounds the log's size, and the time that a start after a crash takes. */
const LOG_FILES_PER_CHECKPOINT = 8;
/** Tables may not grow into this. A table without space fails one write, but a log without space ends the hub. */
const RESERVED_BYTES = 48 * 2 ** 20;

const SETTINGS = [
  // Emscripten's `fdatasync` does nothing, and cannot be replaced.
  "wal_sync_method=fsync",
  // Its `fallocate` takes no space, so a full disk would show only when the page is written.
  "file_extend_method=write_zeros",
  // With any, a checkpoint makes a new file, and on a full disk ends the hub.
  "max_active_replication_origins=0",
  `max_wal_size=${LOG_FILES_PER_CHECKPOINT * 16 * 2}MB`,
  // PostgreSQL's default. The database is created with less.
  "shared_buffers=128MB",
];

/** PGlite's own, without the `-F` that turns flushing off. */
export const START_PARAMS: string[] = [
  ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
  ...SETTINGS.flatMap((setting) => ["-c", setting]),
];

interface Stream {
  path: string;
  /** Node's descriptor. */
  nfd: number;
  node: { isFolder: boolean };
}

/** What is used here of the file system through which Emscripten reaches the disk. */
interface NodeFs {
  /** Turns Node's errors into error numbers. */
  tryFSOperation<T>(operation: () => T): T;
  node_ops: Record<"setattr" | "rename" | "unlink" | "rmdir", (...args: unknown[]) => unknown>;
  stream_ops: {
    setattr(...args: unknown[]): unknown;
    write(stream: Stream, heap: Int8Array, offset: number, length: number, position: number): number;
    fsync?(stream: Stream): number;
  };
}

/**
 * The embedded database's files. PGlite never flushes them, so this gives PostgreSQL a real `fsync`. That of the
 * log is put off, so that commits can share it. Two rules make this safe: no result is given out before
 * `flushed()` resolves, and no other file changes before the log is on disk.
 */
export class Disk {
  readonly #log: GroupFlush;
  readonly #logFiles = new Set<string>();
  #reserving = false;

  constructor(
    private readonly folder: string,
    fail: (error: unknown) => never,
  ) {
    this.#log = new GroupFlush(fail);
  }

  get extension(): Extension {
    const attach = ({ NODEFS }: { NODEFS: unknown }): void => this.#attach(NODEFS as NodeFs);
    return {
      name: "disk",
      setup: async (_, options) => ({
        emscriptenOpts: { ...options, preRun: [...options.preRun, attach] },
        // Recovery may use the reserve.
        init: async () => {
          this.#reserving = true;
        },
      }),
    };
  }

  /** Resolves when every commit so far is on disk. */
  flushed(): Promise<void> {
    return this.#log.flushed();
  }

  /** True once for each checkpoint that the log's growth calls for. PGlite makes none of its own accord. */
  claimCheckpoint(): boolean {
    const due = this.#logFiles.size > LOG_FILES_PER_CHECKPOINT;
    if (due) this.#logFiles.clear();
    return due;
  }

  /** Whether tables may grow. */
  hasSpace(): boolean {
    return readFreeBytes(this.folder) >= RESERVED_BYTES;
  }

  #attach({ node_ops: nodes, stream_ops: streams, tryFSOperation }: NodeFs): void {
    const afterLog =
      (operation: (...args: unknown[]) => unknown) =>
      (...args: unknown[]): unknown => {
        this.#log.flushNow();
        return operation(...args);
      };
    for (const name of ["setattr", "rename", "unlink", "rmdir"] as const) nodes[name] = afterLog(nodes[name]);
    streams.setattr = afterLog(streams.setattr);

    const { write } = streams;
    streams.write = (stream, heap, offset, length, position) => {
      tryFSOperation(() => this.#beforeWrite(stream, heap.subarray(offset, offset + length), position));
      return write(stream, heap, offset, length, position);
    };
    streams.fsync = (stream) => {
      tryFSOperation(() => this.#flush(stream));
      return 0;
    };
  }

  #beforeWrite({ path, nfd }: Stream, bytes: Int8Array, position: number): void {
    if (LOG_FILE.test(path)) {
      this.#logFiles.add(path);
      return;
    }
    // A table grows by empty pages, which depend on nothing in the log.
    const grows = TABLE_FILE.test(path) && isEmpty(bytes) && position >= fstatSync(nfd).size;
    if (!grows) this.#log.flushNow();
    else if (this.#reserving && !MAP_FILE.test(path) && !this.hasSpace())
      throw Object.assign(new Error("The disk is full."), { code: "ENOSPC" });
  }

  #flush({ path, nfd, node }: Stream): void {
    if (LOG_FILE.test(path)) {
      this.#log.add(join(this.folder, path.slice(PGDATA.length)));
      return;
    }
    this.#log.flushNow();
    try {
      fsyncSync(nfd);
    } catch (error) {
      if (!node.isFolder || !isUnflushable(error)) throw error;
    }
  }
}

function isEmpty({ buffer, byteOffset, length }: Int8Array): boolean {
  return Buffer.from(buffer, byteOffset, length).equals(Buffer.alloc(length));
}
