import fs from "node:fs";
import { open } from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { sql } from "kysely";
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { noteFirstKeyShown, offerFirstKey } from "../../src/hub/auth/owner.js";
import { GroupFlush } from "../../src/hub/db/flush.js";
import { serveHub } from "../../src/hub/serve.js";
import { vacuumChanged } from "../../src/hub/tidy.js";
import { openVault } from "../../src/hub/vault.js";
import { client, DATABASES, freshPlace, querySql, silentLog, startHub } from "../support/hub.js";

// These stand between the database and the disk, to see what a power cut would take at each moment.
const real = { ...fs };
const inode = (path) => real.statSync(path).ino;
const inodeOf = (fd) => real.fstatSync(fd).ino;
const filesIn = (folder) => real.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const noSpace = () => Object.assign(new Error("No space"), { code: "ENOSPC" });

function replace(name, implementation) {
  vi.spyOn(fs, name).mockImplementation(implementation);
  syncBuiltinESMExports();
}

function restore() {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
}

/** Notes the files that are written and not yet flushed. With `hold`, background flushes wait for `letGo`. */
function watchDisk({ hold = false } = {}) {
  const logFiles = new Set(filesIn(join(folder, "pg_wal")).map(inode));
  const disk = {
    unflushed: new Set(),
    held: [],
    flushes: 0,
    logWrites: 0,
    aheadOfLog: 0,
    logIsBehind: () => [...logFiles].some((file) => disk.unflushed.has(file)),
    letGo() {
      hold = false;
      for (const flush of disk.held.splice(0)) flush();
    },
  };
  replace("writeSync", (fd, bytes, offset, length, position) => {
    if (logFiles.has(inodeOf(fd))) disk.logWrites++;
    else if (disk.logIsBehind() && bytes.subarray(offset, offset + length).some(Boolean)) disk.aheadOfLog++;
    disk.unflushed.add(inodeOf(fd));
    return real.writeSync(fd, bytes, offset, length, position);
  });
  for (const name of ["fsyncSync", "fdatasyncSync"])
    replace(name, (fd) => disk.unflushed.delete(inodeOf(fd)));
  replace("fdatasync", (fd, done) => {
    const covered = disk.logWrites;
    const flush = () => {
      if (covered === disk.logWrites) disk.unflushed.delete(inodeOf(fd));
      done(null);
    };
    disk.flushes++;
    if (hold) disk.held.push(flush);
    else setTimeout(flush, 20);
  });
  onTestFinished(disk.letGo);
  return disk;
}

/** `missed` gives those of some files and folders that `work` did not flush whole. */
async function flushesOf(work) {
  const handle = await open(import.meta.filename);
  await handle.close();
  const flushed = new Set();
  const spy = vi.spyOn(Object.getPrototypeOf(handle), "sync").mockImplementation(async function () {
    flushed.add(inodeOf(this.fd));
  });
  const result = await work().finally(() => spy.mockRestore());
  return { result, missed: (paths) => paths.filter((path) => !flushed.has(inode(path))) };
}

const place = await freshPlace("embedded");
const folder = join(place.dataDir, "hub-db");
// PostgreSQL makes its caches and statistics anew.
const copied = filesIn(folder).filter((path) => !/pg_internal\.init|pgstat\.stat/.test(path));
// As a power cut leaves it.
real.writeFileSync(join(folder, "postmaster.pid"), "");
const start = await flushesOf(() =>
  serveHub({ ...place, host: "127.0.0.1", port: 0, log: silentLog, runs: 0 }),
);
const { hub, url, apiKey } = start.result;
const api = client(url, apiKey);
const run = (text) => sql.raw(text).execute(hub.db);
await run("create table notes (text text)");

afterEach(restore);
afterAll(() => hub.close().finally(place.remove));

describe("against a power cut", () => {
  test("a folder that was copied, or never flushed, is flushed at the start", () => {
    expect(start.missed([...copied, folder, place.dataDir, dirname(place.dataDir)])).toEqual([]);
  });

  test("a first key that may never have been printed is followed by another, until one is shown or used", async () => {
    const nextStart = () => run("update api_keys set created_at = 0").then(() => offerFirstKey(hub.db));
    expect(await offerFirstKey(hub.db)).toBeUndefined();
    const second = await nextStart();
    expect((await client(url, second).get("/me")).user).toEqual((await api.get("/me")).user);
    expect(await nextStart()).toBeUndefined();
    await run("update api_keys set last_used_at = null");
    expect(await nextStart()).toMatch(/^sk_/);
    await noteFirstKeyShown(hub.db);
    expect(await nextStart()).toBeUndefined();
  });

  test("a write is on disk before its reply", async () => {
    const disk = watchDisk();
    await api.post("/projects", { name: "Kept" });
    expect([disk.logWrites > 0, disk.logIsBehind()]).toEqual([true, false]);
  });

  test("an upload of a whole run is one commit, so it waits for one flush", async () => {
    const disk = watchDisk();
    const results = [{ caseTitle: "a", passed: true }];
    const { suiteId } = await api.post("/projects/default/eval-ingest/report", { suiteName: "a", results });
    const versions = await run(`select suites.xmin = runs.xmin as together, cases
      from suites join runs on suite_id = suites.id where suites.id = '${suiteId}'`);
    expect([versions.rows, disk.logIsBehind()]).toEqual([[{ together: true, cases: 1 }], false]);
  });

  test("no writer or reader goes on before the flush, and those who wait share the next", async () => {
    const disk = watchDisk({ hold: true });
    let answered = 0;
    const statements = [...Array(10).fill("insert into notes values ('a')"), "select * from notes"];
    const waiting = statements.map((text) => run(text).finally(() => answered++));
    const last = hub.db.transaction().execute(async (trx) => {
      // It is last in line, so all the others have run.
      const { rows } = await sql`select * from notes`.execute(trx);
      const seen = { rows: rows.length, answered, flushes: disk.flushes };
      disk.letGo();
      return seen;
    });
    expect(await last).toEqual({ rows: 10, answered: 0, flushes: 1 });
    await Promise.all(waiting);
    expect(disk.flushes).toBe(2);
  });

  test("a checkpoint writes no page before its log, and flushes all that it writes", async () => {
    const disk = watchDisk({ hold: true });
    const both = Promise.all([run("insert into notes values ('b')"), run("checkpoint")]);
    await hub.db.transaction().execute(async () => disk.letGo());
    await both;
    const left = filesIn(folder).filter((path) => disk.unflushed.has(inode(path)));
    // Recovery clears `pg_subtrans`, so PostgreSQL never flushes it.
    expect(left.filter((path) => !path.includes("pg_subtrans"))).toEqual([]);
    expect([disk.logWrites > 0, disk.aheadOfLog]).toEqual([true, 0]);
  });

  test("a new key file and its name are on disk before the database depends on them", async () => {
    const dataDir = join(place.dataDir, "new", "folder");
    await run("delete from settings where name = 'secretKeyCheck'");
    const { missed } = await flushesOf(() => openVault(hub.db, dataDir, {}));
    expect(missed([join(dataDir, "secret.key"), dataDir, dirname(dataDir), place.dataDir])).toEqual([]);
  });

  test("a flush that failed is not tried again, since a second one would report success", async () => {
    const log = new GroupFlush((error) => {
      throw error;
    });
    replace("fdatasync", (_, done) => done(new Error("EIO")));
    log.add(join(folder, "PG_VERSION"));
    await expect(log.flushed()).rejects.toThrow("EIO");
    restore();
    await expect(log.flushed()).rejects.toThrow("EIO");
  });

  test("the log is checkpointed as it grows", async () => {
    const checkpointed = async () => (await run("select redo_wal_file from pg_control_checkpoint()")).rows;
    const before = await checkpointed();
    for (let file = 0; file < 9; file++) {
      await run("insert into notes values ('c')");
      await run("select pg_switch_wal()");
    }
    expect(await checkpointed()).not.toEqual(before);
  });
});

test("tidying leaves alone the tables that have not changed", async () => {
  await run("insert into notes values ('d')");
  await vacuumChanged(hub.db);
  await vacuumChanged(hub.db);
  const { rows } = await run("select vacuum_count from pg_stat_all_tables where relname = 'notes'");
  expect(rows).toEqual([{ vacuumCount: 1 }]);
});

describe("/health", () => {
  const clock = performance.now.bind(performance);
  let skipped = 0;
  /** As it is once the last answer has gone stale. */
  async function health(at = url) {
    skipped += 1000;
    const now = vi.spyOn(performance, "now").mockImplementation(() => clock() + skipped);
    const response = await fetch(`${at}/health`).finally(() => now.mockRestore());
    const { status, message } = await response.json();
    return `${response.status} ${status ?? message}`;
  }

  test("on a disk that is nearly full, tables stop growing and reads go on, until there is space", async () => {
    const grow = () => run("insert into notes select 'row' from generate_series(1, 1000)");
    await run("create table unread (number int)");
    await run("insert into unread select generate_series(1, 1000)");
    replace("statfsSync", (path) => ({ ...real.statfsSync(path), bavail: 100 }));
    // The first read notes, in a new file, that its pages are visible to all.
    expect((await run("select * from unread")).rows).toHaveLength(1000);
    expect(await health()).toMatch(/^503 .* is full/);
    await expect(grow()).rejects.toMatchObject({ code: "53100" });
    expect((await api.send("GET", "/projects")).status).toBe(200);
    restore();
    expect(await health()).toBe("200 ok");
    await grow();
  });

  test("finds a quota, which the disk's free space does not show", async () => {
    const existing = new Set(filesIn(folder).map(inode));
    replace("writeSync", (fd, ...rest) => {
      if (!existing.has(inodeOf(fd))) throw noSpace();
      return real.writeSync(fd, ...rest);
    });
    expect(await health()).toMatch(/^503 .* is full/);
    restore();
    expect(await health()).toBe("200 ok");
  });

  test.runIf(DATABASES.includes("server"))("follows a server that turns read-only, and back", async () => {
    const served = await startHub("server", { runs: 0 });
    onTestFinished(served.close);
    const name = new URL(served.place.databaseUrl).pathname.slice(1);
    for (const [readOnly, expected] of [
      [true, /^503 .* is read-only/],
      [false, /^200 ok/],
    ] as const) {
      const change = `alter database ${name} set default_transaction_read_only = ${readOnly}`;
      await querySql(process.env.TEST_DATABASE_URL, change);
      await served.place.dropConnections();
      await expect.poll(() => health(served.url), { timeout: 20_000 }).toMatch(expected);
      expect((await served.api.send("GET", "/projects")).status).toBe(200);
    }
    expect(served.logs.join("")).toMatch(/health\.failed.*read-only.*health\.restored/s);
  });
});
