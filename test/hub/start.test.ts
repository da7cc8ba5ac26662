import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { lockFolder, makePrivateFolder } from "../../src/hub/db/folder.js";
import { MIGRATIONS, migrate } from "../../src/hub/db/migrate.js";
import { openDatabase } from "../../src/hub/hub.js";
import { serveHub } from "../../src/hub/serve.js";
import { forgetSecretKey, openVault } from "../../src/hub/vault.js";
import { command, workspace } from "../support/command.js";
import { client, DATABASES, freshPlace, serveCommand, silentLog, startHub } from "../support/hub.js";

async function placeForTest(database?) {
  const place = await freshPlace(database);
  onTestFinished(place.remove);
  return place;
}

async function served(place) {
  const hub = await serveCommand(place);
  onTestFinished(() => hub.stop("SIGKILL"));
  return hub;
}

test.each(DATABASES)(
  "the command on the %s database: first start, kill -9, a new key, a clean stop",
  async (database) => {
    const place =
      database === "embedded" ? { dataDir: join(workspace(), "hub"), env: {} } : await placeForTest(database);
    const run = (...args) => command([...args, "--data", place.dataDir], { env: place.env });
    const first = await served(place);
    expect(first).toMatchObject({ apiUrl: `${first.url}/api/v1`, apiKey: expect.stringMatching(/^sk_/) });
    if (database === "embedded") {
      const second = await run("serve", "--port", "0");
      expect([second.code, second.error().code]).toEqual([1, "HUB_DATA_IN_USE"]);
      const modeOf = (name) => statSync(join(place.dataDir, name)).mode & 0o777;
      expect([modeOf("."), modeOf("hub-db"), modeOf("secret.key")]).toEqual([0o700, 0o700, 0o600]);
    }
    await client(first.url, first.apiKey).post("/projects", { name: "Acknowledged" });
    expect((await first.stop("SIGKILL")).stderr).not.toContain(first.apiKey);

    const { apiKey } = (await run("hub", "new-key", "--revoke-others")).json();
    const { email, password } = (await run("hub", "reset-password")).json();
    const again = await served(place);
    expect(again.apiKey).toBeUndefined();
    expect((await client(again.url, apiKey).get("/projects")).items).toMatchObject([
      { name: "Default" },
      { name: "Acknowledged" },
    ]);
    expect((await client(again.url, first.apiKey).send("GET", "/me")).status).toBe(401);
    const form = { method: "POST", body: new URLSearchParams({ email, password }), redirect: "manual" };
    expect((await fetch(`${again.url}/sign-in`, form)).status).toBe(303);

    const { code, stderr } = await again.stop();
    const log = stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([code, log.at(-1).event, log.filter(({ level }) => level !== "info")]).toEqual([0, "stopped", []]);
  },
  120_000,
);

test("an embedded database that cannot write its log ends the hub, says why, and loses nothing", async () => {
  const place = await placeForTest("embedded");
  const log = join(place.dataDir, "hub-db", "pg_wal");
  const first = await served(place);
  const api = client(first.url, first.apiKey);
  await api.post("/projects", { name: "Acknowledged" });
  // As on a full disk, the log's next file cannot be made. One holds 16 MB.
  mkdirSync(join(log, "xlogtemp.42"));
  const upload = async () => {
    for (let round = 0; round < 20; round++) {
      const results = Array.from({ length: 30 }, () => ({
        ...{ caseTitle: "a", passed: false },
        trace: randomBytes(60_000).toString("base64").replace(/.{12}/g, "$& "),
      }));
      await api.post("/projects/default/eval-ingest/report", { suiteName: "Large", results });
    }
  };
  await expect(upload()).rejects.toThrow("fetch failed");
  const { code, stderr } = await first.stop();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/database\.stopped.*pg_wal/)]);

  rmSync(join(log, "xlogtemp.42"), { recursive: true });
  renameSync(log, `${log}.away`);
  await expect(openDatabase({ ...place, log: silentLog })).rejects.toThrow("pg_wal");
  renameSync(`${log}.away`, log);
  const again = await served(place);
  expect((await client(again.url, first.apiKey).get("/projects")).items).toHaveLength(2);
}, 120_000);

test("a folder is made private, unless it holds other things", async () => {
  const folders = [workspace(), workspace({ "README.md": "Mine." })];
  for (const folder of folders) chmodSync(folder, 0o755);
  await Promise.all(folders.map(makePrivateFolder));
  expect(folders.map((folder) => statSync(folder).mode & 0o777)).toEqual([0o700, 0o755]);
});

test("a folder has one holder at a time, however long its path", async () => {
  const folder = join(workspace(), "long ".repeat(30));
  mkdirSync(folder);
  const unlock = await lockFolder(folder);
  await expect(lockFolder(folder)).rejects.toThrow("Another process");
  await unlock();
  const racers = await Promise.allSettled([lockFolder(folder), lockFolder(folder), lockFolder(folder)]);
  const holders = racers.filter(({ status }) => status === "fulfilled");
  expect(holders.length).toBeLessThan(2);
  await holders[0]?.value();
  await (await lockFolder(folder))();
});

test("a newer database and a wrong key are refused by name, and a failed migration leaves nothing", async () => {
  const { dataDir, databaseUrl } = await placeForTest();
  const { db, driver } = await openDatabase({ dataDir, databaseUrl, env: {}, log: silentLog });
  onTestFinished(driver.close);
  await expect(
    migrate(driver, { ...MIGRATIONS, "998-a": "create table a ()", "999-b": "nonsense" }),
  ).rejects.toThrow("syntax");
  await migrate(driver, { ...MIGRATIONS, "998-a": "create table a ()" });
  await expect(migrate(driver)).rejects.toThrow(/upgraded by mcp-verdict .*998-a/);

  await forgetSecretKey(db);
  const sealed = (await openVault(db, dataDir, {})).seal({ token: "hush" }, "one");
  const key = readFileSync(join(dataDir, "secret.key"), "utf8");
  rmSync(join(dataDir, "secret.key"));
  await expect(openVault(db, dataDir, {})).rejects.toThrow(/there is no .*secret\.key/);
  await expect(openVault(db, dataDir, { MCP_VERDICT_SECRET_KEY: "x".repeat(32) })).rejects.toThrow(
    "The key in MCP_VERDICT_SECRET_KEY is not",
  );
  const vault = await openVault(db, dataDir, { MCP_VERDICT_SECRET_KEY: key });
  expect(vault.open(sealed, "one")).toEqual({ token: "hush" });
  expect(() => vault.open(sealed, "another")).toThrow();
});

describe.runIf(DATABASES.includes("server"))("on a PostgreSQL server", () => {
  test("several first starts at once make one owner, and a start that cannot listen makes none", async () => {
    const [place, other] = [await placeForTest("server"), await placeForTest("server")];
    const start = (where, port = 0) => serveHub({ ...where, host: "127.0.0.1", port, log: silentLog });
    const hubs = await Promise.all([start(place), start(place), start(place), start(place)]);
    onTestFinished(() => Promise.all(hubs.map(({ hub }) => hub.close())));
    expect(hubs.filter(({ apiKey }) => apiKey)).toHaveLength(1);

    await expect(start(other, Number(new URL(hubs[0].url).port))).rejects.toThrow("the port is in use");
    hubs.push(await start(other));
    expect(hubs.at(-1).apiKey).toMatch(/^sk_/);
  });

  test("the hub outlives its connections, idle or in a transaction", async () => {
    const { hub, api, place, close } = await startHub("server");
    onTestFinished(close);
    const cutOff = hub.db.transaction().execute(async (trx) => {
      await trx.insertInto("projects").values({ id: "lost", name: "Lost" }).execute();
      await api.get("/me");
      await place.dropConnections();
      await sql`select 1`.execute(trx);
    });
    await expect(cutOff).rejects.toThrow();
    expect((await api.get("/projects")).items).toMatchObject([{ name: "Default" }]);
  });
});
