import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { messageOf } from "../../core/errors.js";
import { fromJson } from "../../core/exact-json.js";
import type { Log } from "../log.js";
import { Disk, START_PARAMS } from "./disk.js";
import { BIGINT_TYPE, JSON_TYPE, type SqlConnection, type SqlDriver } from "./driver.js";
import { flushNames, flushTree } from "./flush.js";
import { DATABASE_FOLDER, lockFolder, makePrivateFolder } from "./folder.js";
import { checkFolderMajor } from "./folder-version.js";
import { Statements } from "./statements.js";

const MAX_WAIT_MS = 60_000;

/** Made beside its place and then moved, so that a start that is cut off leaves no half of a database. */
async function create(path: string): Promise<void> {
  const draft = `${path}.new`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  // Creating takes more memory than anything else that the hub does. `START_PARAMS` raises this again.
  await (await PGlite.create(draft, { initDbStartParams: ["-c", "shared_buffers=8MB"] })).close();
  await flushTree(draft);
  await rename(draft, path);
}

async function prepare(folder: string, path: string): Promise<void> {
  if (existsSync(path)) {
    // The folder's lock does its job, and PostgreSQL refuses to start on one that a power cut left empty.
    await rm(join(path, "postmaster.pid"), { force: true });
    // It may have just been copied here, or written by a release that did not flush.
    await flushTree(path);
  } else await create(path);
  await flushNames(folder);
}

/** The process ends, as a server would, and the next start recovers from the log. */
function giveUp(log: Log, cause: string | undefined): never {
  log.error("database.stopped", {
    cause,
    fix: "Check that the data folder's disk works and has free space, and start the hub again.",
  });
  process.exit(1);
}

/**
 * Where PostgreSQL gives up, as when its log has no space, PGlite goes on calling it in a loop that never yields,
 * not even to a signal.
 */
async function start(path: string, disk: Disk, log: Log): Promise<PGlite> {
  let cause: string | undefined;
  let started = false;
  const onStderr = (line: string): boolean => {
    cause = /\b(?:PANIC|FATAL): +(.*)/.exec(line)?.[1] ?? cause;
    return false;
  };
  const onAbort = (): void => {
    if (started) giveUp(log, cause);
  };
  const watch: Extension = {
    name: "watch",
    setup: async (_, options) => ({ emscriptenOpts: { ...options, onAbort } }),
  };
  const options = {
    parsers: { [BIGINT_TYPE]: Number, [JSON_TYPE]: (text: string) => fromJson(text) },
    extensions: { watch, disk: disk.extension },
    startParams: START_PARAMS,
    onStderr,
  };
  // Its own error says only that it aborted.
  const pglite = await PGlite.create(path, options).catch((error: unknown) => {
    throw cause ? new Error(cause) : error;
  });
  started = true;
  return pglite;
}

/** PGlite is one session, so its users take turns: a transaction holds the turn until it ends. */
function turns(): () => Promise<() => void> {
  let last: Promise<unknown> = Promise.resolve();
  return () =>
    new Promise((granted, refused) => {
      let waiting = true;
      const timer = setTimeout(() => {
        waiting = false;
        refused(new Error("The database stayed busy. Does a transaction wait for a query made outside it?"));
      }, MAX_WAIT_MS);
      last = last.then(async () => {
        // Queries never leave the thread, so a row of them would keep sockets and timers waiting.
        await setImmediate();
        clearTimeout(timer);
        if (waiting) await new Promise<void>((release) => granted(release));
      });
    });
}

function driverOf(pglite: PGlite, disk: Disk, log: Log, unlock: () => Promise<void>): SqlDriver {
  const takeTurn = turns();
  const statements = new Statements(pglite);

  async function checkpoint(): Promise<void> {
    const release = await takeTurn();
    await pglite.exec("checkpoint").finally(release);
  }

  function connect(): SqlConnection {
    let turn: Promise<() => void> | undefined;
    const release = (): void => {
      turn?.then((end) => end()).catch(() => {});
      turn = undefined;
    };

    /**
     * Outside a transaction, a result waits until all commits so far are on disk, its own and those that it may
     * have read. Others have their turn meanwhile, and their commits share the next flush.
     */
    async function durably<T>(statement: () => Promise<T>): Promise<T> {
      turn ??= takeTurn();
      await turn;
      try {
        return await statement();
      } finally {
        if (pglite.closed || !pglite.isInTransaction()) {
          release();
          if (disk.claimCheckpoint())
            checkpoint().catch((error) => log.warn("checkpoint.failed", { message: messageOf(error) }));
          await disk.flushed();
        }
      }
    }

    return {
      release,
      query: (text, values) => durably(() => statements.query(text, values)),
      script: (text) => durably(() => statements.script(text)),
    };
  }

  return {
    kind: "embedded",
    connect: async () => connect(),
    hasSpace: () => disk.hasSpace(),
    async close() {
      const release = await takeTurn();
      await pglite.close().finally(release);
      await disk.flushed();
      await unlock();
    },
  };
}

export async function openEmbedded(folder: string, log: Log): Promise<SqlDriver> {
  checkFolderMajor(folder);
  await makePrivateFolder(folder);
  const unlock = await lockFolder(folder);
  const path = resolve(folder, DATABASE_FOLDER);
  const disk = new Disk(path, (error) => giveUp(log, `could not flush the log: ${messageOf(error)}`));
  try {
    await prepare(folder, path);
    return driverOf(await start(path, disk, log), disk, log, unlock);
  } catch (error) {
    await unlock();
    throw error;
  }
}
