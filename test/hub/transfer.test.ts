import { spawnSync } from "node:child_process";
import { chownSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openDriver, queryBuilder } from "../../src/hub/db/database.js";
import type { SqlDriver } from "../../src/hub/db/driver.js";
import { MIGRATIONS, migrate } from "../../src/hub/db/migrate.js";
import { serveHub } from "../../src/hub/serve.js";
import { serverConfig } from "../../src/hub/store/servers.js";
import { exportHub } from "../../src/hub/transfer/export.js";
import { joinLines } from "../../src/hub/transfer/format.js";
import { readHeldSnapshot } from "../../src/hub/transfer/held-snapshot.js";
import { importHub, importIntoDatabase } from "../../src/hub/transfer/import.js";
import { checkExportKey } from "../../src/hub/transfer/key.js";
import { openExportFile } from "../../src/hub/transfer/read-file.js";
import { answerExports, askRunningHub } from "../../src/hub/transfer/running-hub.js";
import { readSnapshot } from "../../src/hub/transfer/snapshot.js";
import { writeExportFile } from "../../src/hub/transfer/write-file.js";
import { ownerMark } from "../../src/servers/scratch/leftovers.js";
import { command, ROOT, workspace } from "../support/command.js";
import { client, freshPlace, silentLog as log, type Place, startHub, type TestHub } from "../support/hub.js";
import { AWKWARD, realReport, seedRun } from "./seed.js";
import { P, register, SOON } from "./worker-support.js";

const VERSION_1 = join(ROOT, "test/released/hub/version-1.export.gz");
const TABLES = "select tablename from pg_tables where schemaname = 'public' order by tablename";
const SEQUENCES = "select sequencename, last_value from pg_sequences where schemaname = 'public' order by 1";

// From a running embedded hub, into a server if there is one.
let source: TestHub;
let report: object;
let place: Place;
let target: SqlDriver;
/** An export of `source` while nothing was under way. */
let packed: Buffer;

async function onTarget(text) {
  const { script, release } = await target.connect();
  return (await script(text).finally(release)).rows;
}
const onSource = async (text) => (await sql.raw(text).execute(source.hub.db)).rows;
const emptyTarget = () => onTarget("drop schema public cascade; create schema public");

function fileOf(bytes) {
  return join(workspace({ "hub.gz": bytes }), "hub.gz");
}

async function exported(path = join(workspace(), "hub.gz"), more = {}) {
  await exportHub(path, { ...source.place, log, ...more });
  return path;
}

async function imported(path, more = {}) {
  const file = await openExportFile(path);
  return importIntoDatabase(target, file, { ...place, log, ...more }).finally(file.close);
}

/** A digest of each table, by the database's own list of them. */
async function contents(select) {
  const digests = (await select(TABLES)).map(
    ({ tablename }) =>
      `select '${tablename}' as name, md5(string_agg(t::text, '' order by t::text collate "C")) from ${tablename} t`,
  );
  const sequences = (await select(SEQUENCES)).map((row) => Object.values(row).join());
  return { tables: await select(`${digests.join(" union all ")} order by 1`), sequences };
}

/** The export with its lines changed, and the right checksum. */
function edited(change) {
  const [first, ...rest] = gunzipSync(packed).toString().trimEnd().split("\n");
  const header = JSON.parse(first);
  change(header, rest);
  return gzipSync(`${[JSON.stringify(header), ...rest].join("\n")}\n`);
}

beforeAll(async () => {
  [source, report, place] = await Promise.all([
    startHub("embedded", { runs: 0 }),
    realReport(),
    freshPlace(),
  ]);
  target = await openDriver(place, log);
  await register(source.api, "http://127.0.0.1:9/mcp", "jars", { headers: { "x-token": "hush-hush" } });
  const { path } = await seedRun(source, report, { notes: AWKWARD });
  await source.api.post(`${path}/gate-waivers`, { reason: "Known", expiresAt: Date.now() + 3_600_000 });
  await source.api.delete((await seedRun(source, report)).path);
  await onSource(
    `update run_details set options = '{"id":  9007199254740993123, "id": 1.50}', progress = 'null';`,
  );
  await onSource("update runs set cost_usd = 0.1::float8 + 0.2, branch = ''");
  await onSource("update transcripts set screenshot = repeat(md5(iteration_id), 40000)");
  const file = join(source.place.dataDir, "first.gz");
  packed = readFileSync(await exported(file));
}, 120_000);

afterAll(async () => {
  await target.close();
  await Promise.all([source.close(), place.remove()]);
});

describe("an export", () => {
  test("names every table, and no byte or sequence differs after the import", async () => {
    await emptyTarget();
    const progress = [];
    const { header } = await imported(await exported(), { onProgress: (...each) => progress.push(each) });
    expect(header.tables.map(({ name }) => name).sort()).toEqual(
      (await onSource(TABLES)).map(({ tablename }) => tablename).sort(),
    );
    const [before, after] = [await contents(onSource), await contents(onTarget)];
    expect(after.tables).toEqual(expect.arrayContaining(before.tables));
    expect(after.sequences.sort()).toEqual(before.sequences.sort());
    expect(await queryBuilder(target).selectFrom("runs").select("notes").execute()).toEqual([
      { notes: AWKWARD },
    ]);
    expect(progress.at(-1)[0]).toBe(progress.at(-1)[1]);
    const keys =
      "select count(*)::int from pg_constraint where contype = 'f' and connamespace = 'public'::regnamespace";
    expect(await onTarget(keys)).toEqual(await onSource(keys));

    await expect(imported(fileOf(packed))).rejects.toThrow("There is a hub at DATABASE_URL already");
    await expect(importHub(fileOf(packed), { ...source.place, log })).rejects.toThrow(
      "Give --data a new folder",
    );
    expect(await contents(onTarget)).toEqual(after);
  });

  test("is private, holds no key, and replaces only another export", async () => {
    const folder = workspace({
      "old.gz": packed,
      empty: "",
      "notes.txt": "Mine.",
      "other.gz": gzipSync("Mine."),
    });
    for (const name of ["old.gz", "empty", "new/hub.gz"]) {
      const path = await exported(join(folder, name));
      expect(statSync(path).mode & 0o777).toBe(0o600);
      expect(gunzipSync(readFileSync(path)).toString()).not.toMatch(/own encryption key|hush-hush/);
    }
    for (const name of ["notes.txt", "other.gz", "new"])
      await expect(exported(join(folder, name))).rejects.toThrow("is not an export");
    expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("Mine.");
    expect(statSync(join(source.place.dataDir, "export.sock")).mode & 0o777).toBe(0o600);
  });

  test("removes the draft of a killed export to its file, and no other", async () => {
    const gone = ownerMark().replace(/\d+-$/, `${spawnSync("true").pid}-`);
    const elsewhere = gone.replace(/-\w{6}-(?=\d+-$)/, "-others-");
    const kept = [`hub.gz.${ownerMark()}`, `hub.gz.${elsewhere}`, `other.gz.${gone}`].map(
      (start) => `${start}0a.partial`,
    );
    const folder = workspace(
      Object.fromEntries([...kept, `hub.gz.${gone}0a.partial`].map((name) => [name, ""])),
    );
    await exported(join(folder, "hub.gz"));
    expect(readdirSync(folder).sort()).toEqual(["hub.gz", ...kept].sort());
  });

  test("holds no sign-in and no form's receipt", async () => {
    await onSource(
      `insert into tokens select 'a-session', 'session', 'l', id, null, null, 1e15 from users limit 1`,
    );
    await onSource(`insert into form_receipts (id, user_id) select 'a-receipt', id from users limit 1`);
    const path = await exported();
    expect(gunzipSync(readFileSync(path)).toString()).not.toMatch(/a-session|a-receipt/);
    await emptyTarget();
    await imported(path);
    expect(await onTarget("select from tokens")).toEqual([]);
  });

  test("by a user who may not read the sequences is refused, since its hub would number from 1 again", async () => {
    await emptyTarget();
    await migrate(target);
    const connection = await target.connect();
    // A role that every server has, and that can read no table of its own accord.
    await connection.script(`grant usage on schema public to pg_monitor;
      grant select on all tables in schema public to pg_monitor; set role pg_monitor`);
    onTestFinished(() => connection.script("reset role").then(connection.release));
    await expect(readSnapshot(connection).next()).rejects.toThrow("permission denied for sequence");
  });

  test("never guesses between a folder's hub and a server's", async () => {
    const args = ["hub", "export", join(workspace(), "hub.gz"), "--data", source.place.dataDir];
    const refused = await command(args, { env: { DATABASE_URL: "postgres://hub@127.0.0.1:9/hub" } });
    expect(refused.error().message).toMatch("DATABASE_URL names another");
  });

  test.runIf(process.geteuid?.() === 0)(
    "by root leaves no files of root's in another user's hub",
    async () => {
      const dataDir = workspace({ "hub-db/PG_VERSION": "19" });
      chownSync(join(dataDir, "hub-db"), 65534, 65534);
      await expect(exported(undefined, { dataDir })).rejects.toThrow("sudo -u '#65534'");
    },
  );

  test("that is stopped leaves the earlier file, and no cursor in the hub", async () => {
    const path = fileOf(packed);
    const stop = new AbortController();
    await expect(exported(path, { signal: stop.signal, onProgress: () => stop.abort() })).rejects.toThrow(
      "abort",
    );
    expect([readdirSync(join(path, "..")), readFileSync(path).equals(packed)]).toEqual([["hub.gz"], true]);
    await expect.poll(() => onSource("select name from pg_cursors where is_holdable"), SOON).toEqual([]);
  });

  test("is of one moment, while the hub goes on writing", async () => {
    const batches = await askRunningHub(source.place.dataDir);
    const lines = [...(await batches.next()).value];
    // The screenshots fill the socket, so the users, who come after them, have not been fetched.
    await source.api.post("/users", { email: "late@example.com" });
    for await (const batch of batches) lines.push(...batch);
    expect(lines.filter((line) => /owner@localhost|late@example/.test(line))).toEqual([
      expect.stringContaining("owner@localhost"),
    ]);
  });

  test("of a running hub is refused before its copy can fill the disk", async () => {
    await emptyTarget();
    await migrate(target);
    await expect(readHeldSnapshot(target, 2 ** 20).next()).rejects.toThrow(/needs 101 MB free .* has 1$/);
    expect(await onTarget("select name from pg_cursors where is_holdable")).toEqual([]);
  });

  test("whose reader leaves before its cursors are closed does not keep the hub from stopping", async () => {
    await migrate(target);
    const folder = workspace();
    const slow = { ...target, connect: () => setTimeout(20).then(target.connect) };
    const events = [];
    const stop = await answerExports(slow, folder, { ...log, info: (event) => events.push(event) });
    for await (const lines of await askRunningHub(folder)) expect(lines).not.toEqual([]);
    await expect.poll(() => events, SOON).toEqual(["exported"]);
    await stop();
    expect(await askRunningHub(folder)).toBeUndefined();
  });

  test("of an older schema comes in through the migrations, without another program's table", async () => {
    await emptyTarget();
    await migrate(target, Object.fromEntries(Object.entries(MIGRATIONS).slice(0, 1)));
    await onTarget(`create table guests (name text); insert into guests values ('Ada');
      insert into projects (id, name) values ('p', 'Old'); insert into suites (id, project_id, name) values ('s', 'p', 'S')`);
    const path = join(workspace(), "old.gz");
    const connection = await target.connect();
    await writeExportFile(path, joinLines(readSnapshot(connection))).finally(connection.release);
    await emptyTarget();
    await imported(path);
    expect(await onTarget("select id, tables from suites")).toEqual([{ id: "s", tables: {} }]);
    expect(await onTarget("select from hub_migrations")).toHaveLength(Object.keys(MIGRATIONS).length);
    expect(await onTarget(TABLES)).not.toContainEqual({ tablename: "guests" });
  });
});

describe("an import", () => {
  const flipped = (at) => packed.map((byte, index) => (index === at ? ~byte : byte));
  const rowsOf = (header) => header.tables.find(({ name }) => name === "users");

  test.each([
    ["another file", () => Buffer.from("Mine."), "is not an export"],
    ["an empty file", () => Buffer.alloc(0), /is not an export|is cut short/],
    ["half a file", () => packed.subarray(0, packed.length / 2), "is cut short"],
    ["a file without its last byte", () => packed.subarray(0, -1), "is cut short"],
    ["a changed byte", () => flipped(packed.length - 200), /is damaged|is cut short/],
    ["a wrong checksum", () => flipped(packed.length - 6), "is damaged"],
    ["no last line", () => edited((_, rows) => rows.pop()), "does not end"],
    ["too few rows", () => edited((header) => rowsOf(header).rows++), "lacks rows"],
    ["an unknown column", () => edited((header) => rowsOf(header).columns.push("x")), "has a table users"],
    ["a missing table", () => edited((header) => header.tables.shift()), "lacks the table api_keys"],
    [
      "a newer format",
      () => edited((header) => Object.assign(header, { version: 2, release: "9.0.0" })),
      "9.0.0 (format version 2)",
    ],
    [
      "a newer schema",
      () => edited(({ migrations }) => migrations.push({ name: "999-next", release: "9.0.0" })),
      "9.0.0 (migration 999-next)",
    ],
  ])("refuses %s, and leaves nothing", async (_, bytes, message) => {
    await emptyTarget();
    await expect(imported(fileOf(bytes()))).rejects.toThrow(message);
    expect(await onTarget(TABLES)).toEqual([]);
  });

  test("checks the key before it makes anything, and copies one from a file", async () => {
    const { MCP_VERDICT_SECRET_KEY: key } = place.env;
    const folder = workspace({
      right: `${key}\n`,
      wrong: "x".repeat(32),
      "used/secret.key": "x".repeat(32),
      "hub/hub-db/PG_VERSION": "19",
    });
    const options = { dataDir: join(folder, "new"), env: {}, log };
    for (const [more, message] of [
      [{}, /--key-file .* MCP_VERDICT_SECRET_KEY.* --reset-secret/],
      [{ env: { MCP_VERDICT_SECRET_KEY: "x".repeat(32) } }, "The key in MCP_VERDICT_SECRET_KEY is not"],
      [{ keyFile: join(folder, "wrong") }, "wrong is not that of the exported hub"],
      [
        { keyFile: join(folder, "right"), dataDir: join(folder, "used") },
        /secret.key is not that of.*Give --data a new folder/,
      ],
      [{ dataDir: join(folder, "hub") }, "There is a hub in"],
    ])
      await expect(importHub(fileOf(packed), { ...options, ...more })).rejects.toThrow(message);
    expect(existsSync(options.dataDir)).toBe(false);

    const { header, close } = await openExportFile(fileOf(packed));
    await close();
    await checkExportKey(header, { ...options, keyFile: join(folder, "right") })();
    const copy = join(options.dataDir, "secret.key");
    expect([readFileSync(copy, "utf8"), statSync(copy).mode & 0o777]).toEqual([`${key}\n`, 0o600]);
  });

  test("ends the runs, gradings and checks that were under way, and can go without the key", async () => {
    const [queued, running, cancelled] = [
      await seedRun(source, report, { finish: false, commitSha: "a".repeat(40) }),
      await seedRun(source, report),
      await seedRun(source, report, { finish: false, cancelRequestedAt: 1 }),
    ];
    const { projectId, suiteId, createdBy } = queued;
    const { db } = source.hub;
    const held = { status: "running", result: null, claim: 1, claimedBy: "w", claimExpiresAt: 2 ** 50 };
    await db.updateTable("runs").set(held).where("id", "=", running.id).execute();
    await db
      .insertInto("judgements")
      .values({
        id: "j",
        runId: running.id,
        options: "{}",
        modelUsed: "m",
        threshold: 1,
        requestedBy: createdBy,
        claimExpiresAt: 2 ** 50,
      })
      .execute();
    await db
      .insertInto("checkRepos")
      .values({
        id: "r",
        projectId,
        suiteId,
        createdBy,
        repo: "a/b",
        checkName: "c",
        outagePolicy: "fail_closed",
        origin: "",
      })
      .execute();
    await db
      .insertInto("checks")
      .values({ id: "waived", repoId: "r", commitSha: "b", name: "c", delivery: "published", dueAt: 2 ** 50 })
      .execute();

    await emptyTarget();
    const { ended, removedServers } = await imported(await exported(), { resetSecret: true });
    expect([ended, removedServers]).toEqual([{ runs: 3, gradings: 1, checks: 1 }, ["jars"]]);
    const error = expect.objectContaining({ code: "HUB_IMPORTED" });
    expect(
      await onTarget(
        "select id, status, result, passed, failed, unmeasured, error from runs order by seq offset 1",
      ),
    ).toEqual([
      { id: queued.id, status: "failed", result: null, passed: 0, failed: 0, unmeasured: 4, error },
      { id: running.id, status: "failed", result: null, passed: 2, failed: 2, unmeasured: 0, error },
      { id: cancelled.id, status: "cancelled", result: null, passed: 0, failed: 0, unmeasured: 4, error },
    ]);
    const [{ report: soFar }] = await onTarget(
      `select report from run_details where run_id = '${running.id}'`,
    );
    expect(soFar.metadata.issues).toEqual([error]);
    expect(await onTarget("select status from judgements")).toEqual([{ status: "failed" }]);
    expect(await onTarget("select delivery, due_at from checks order by 1")).toEqual([
      { delivery: "published", due_at: 2 ** 50 },
      { delivery: "refused", due_at: null },
    ]);
    expect(await onTarget("select from settings where name = 'secretKeyCheck'")).toEqual([]);
  });

  // The file is an export of the hub that released.test.ts opens.
  test("of format version 1 gives a hub that answers as the exported one did", async () => {
    await emptyTarget();
    await imported(VERSION_1);
    await target.close();
    target = { close() {} };
    const { hub, url } = await serveHub({ ...place, host: "127.0.0.1", port: 0, log, runs: 0 });
    onTestFinished(hub.close);
    const { apiKey, replies } = JSON.parse(readFileSync(join(VERSION_1, "../replies.json"), "utf8"));
    const api = client(url, apiKey);
    for (const [path, reply] of Object.entries(replies))
      expect(await api.get(path), path).toMatchObject(reply);
    const [server] = replies[`${P}/servers`].items;
    expect(await serverConfig(hub, server.id)).toMatchObject({ url: server.url });
  });
});
