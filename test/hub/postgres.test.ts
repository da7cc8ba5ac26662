import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectRepo } from "../../src/hub/github/repos.js";
import { openHub } from "../../src/hub/hub.js";
import { startWorker } from "../../src/hub/worker/worker.js";
import { PAGES } from "../docs/manual.js";
import { DATABASES, freshPlace, querySql, silentLog, startHub } from "../support/hub.js";
import { suite } from "../support/suite.js";
import { ended, hubFor, launch, P, reads, relayTo, SOON, startBackends, store } from "./worker-support.js";

const SERVER = process.env.TEST_DATABASE_URL;
/** It does not compress, so an index must hold all of it. */
const noise = (length: number) => randomBytes(length).toString("base64url");

test("a password that breaks the address is named as the cause, and not shown", async () => {
  const databaseUrl = "postgres://hub:hush#1/2@127.0.0.1:1/hub";
  const error = await openHub({ dataDir: "", databaseUrl, env: {}, log: silentLog }).catch((each) => each);
  expect(error.message).toContain("Percent-encode");
  expect(error.message).not.toContain("hush");
});

test.each(DATABASES)("on the %s database, a value that it cannot hold is a 400", async (database) => {
  const { api } = await hubFor(await startBackends(), database);
  const suiteId = await store(api, suite([reads("a")], { model: `openai/${noise(3000)}` }));
  expect(await api.send("POST", `${P}/eval-runs`, { suiteId })).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining("too long") },
  });
  const path = await launch(api, suite([reads("a")]));
  await ended(api, path);
  expect((await api.send("GET", `${path}/decision-summary?cursor=${2 ** 31}`)).status).toBe(400);
});

describe.runIf(SERVER)("on a PostgreSQL server", () => {
  async function emptyDatabase() {
    const place = await freshPlace("server");
    onTestFinished(place.remove);
    const url = new URL(place.databaseUrl);
    const open = async (databaseUrl = url.href) =>
      (await openHub({ ...place, databaseUrl, log: silentLog })).close();
    return { url, name: url.pathname.slice(1), open };
  }

  test("the manual's statements make a database on which the hub starts", async () => {
    const name = `hub_${randomBytes(6).toString("hex")}`;
    const { blocks, spans } = PAGES.find(({ path }) => path === "docs/hub-operation.md");
    const own = (text: string) => text.replace(/\bhub\b/g, name);
    const statements = own(blocks.find(({ lang }) => lang === "sql").text).replace("…", "secret");
    onTestFinished(async () => {
      await querySql(SERVER, `drop database if exists ${name} with (force)`);
      await querySql(SERVER, `drop role if exists ${name}`);
    });
    for (const statement of statements.split("\n")) await querySql(SERVER, statement);
    const databaseUrl = own(spans.find((span) => span.startsWith("postgres://")))
      .replace("PASSWORD", "secret")
      .replace("HOST", new URL(SERVER).host);
    const place = await freshPlace("server");
    onTestFinished(place.remove);
    const hub = await openHub({ ...place, databaseUrl, log: silentLog });
    const owners = sql`select distinct tableowner from pg_tables where tablename in ('runs', 'job')`;
    const { rows } = await owners.execute(hub.db).finally(() => hub.close());
    expect(rows).toEqual([{ tableowner: name }]);
  });

  test("a role is told which grants it lacks, and they are enough", async () => {
    const role = `hub role ${noise(6)}`;
    await querySql(SERVER, `create role "${role}" login password 'secret'`);
    onTestFinished(() => querySql(SERVER, `drop role "${role}"`));
    const { url, name, open } = await emptyDatabase();
    await querySql(url.href, "revoke create on schema public from public");
    const asRole = Object.assign(new URL(url), { username: role, password: "secret" }).href;
    const grants = `GRANT CREATE ON DATABASE ${name} TO "${role}"; GRANT USAGE, CREATE ON SCHEMA public TO "${role}";`;
    await expect(open(asRole)).rejects.toThrow(grants);
    await querySql(url.href, grants);
    await open(asRole);
  });

  test("a database that could not hold all text is refused", async () => {
    const { name, open } = await emptyDatabase();
    await querySql(SERVER, `drop database ${name}`);
    await querySql(SERVER, `create database ${name} encoding 'LATIN1' template template0 locale 'C'`);
    await expect(open()).rejects.toThrow("LATIN1");
  });

  test.each([
    ["default_transaction_isolation = 'repeatable read'", "isolation level is repeatable read"],
    ["default_transaction_read_only = on", "is read-only"],
  ])("a database with %s is refused", async (setting, cause) => {
    const { name, open } = await emptyDatabase();
    await querySql(SERVER, `alter database ${name} set ${setting}`);
    await expect(open()).rejects.toThrow(cause);
  });

  test("another program's tables are named, and its job queue is left alone", async () => {
    const { url, open } = await emptyDatabase();
    await querySql(url.href, "create table users (); create schema pgboss; create table pgboss.version ()");
    await expect(open()).rejects.toThrow(/"users" already exists.*another program/);
    await querySql(url.href, "drop table users");
    await open();
  });

  test("a repository is found again where the lower case of I is not i", async () => {
    const { hub, api, close } = await startHub("server");
    onTestFinished(close);
    await sql`alter table check_repos alter repo type text collate "tr-x-icu"`.execute(hub.db);
    const { suite: stored } = await api.post(`${P}/eval-suites/from-file`, { source: suite([reads("a")]) });
    const connection = {
      ...{ projectId: stored.projectId, suiteId: stored.id, createdBy: (await api.get("/me")).id },
      ...{ repo: "example/API", outagePolicy: "fail_open", origin: "" },
    };
    const connect = async () => (await connectRepo(hub.db, connection, "a")).created;
    expect([await connect(), await connect()]).toEqual([true, false]);
  });

  test("only transactions have a time limit, since a pooler shares sessions", async () => {
    const { hub, close } = await startHub("server");
    onTestFinished(close);
    const limit = async (db) =>
      Object.values((await sql`show idle_in_transaction_session_timeout`.execute(db)).rows[0]);
    expect([await hub.db.transaction().execute(limit), await limit(hub.db)]).toEqual([["1min"], ["0"]]);
  });

  test("an upload that is repeated while its run is being waived deadlocks with nothing", async () => {
    const { hub, api, close } = await startHub("server");
    onTestFinished(close);
    const body = { suiteName: "a", externalRunId: "a", results: [{ caseTitle: "a", passed: false }] };
    const { runId, suiteId } = await api.post(`${P}/eval-ingest/report`, body);
    const waiting = sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
    let repeated: ReturnType<typeof api.send>;
    await hub.db.transaction().execute(async (trx) => {
      await trx.selectFrom("runs").select("id").where("id", "=", runId).forUpdate().execute();
      repeated = api.send("POST", `${P}/eval-ingest/report`, body);
      await expect.poll(async () => (await waiting.execute(hub.db)).rows, SOON).toHaveLength(1);
      // What the foreign key of a new waiver asks for.
      await trx.selectFrom("suites").select("id").where("id", "=", suiteId).forKeyShare().noWait().execute();
    });
    expect((await repeated).body).toMatchObject({ reused: true });
  });

  test("a worker whose network goes silent takes runs again on new connections", async () => {
    const w = await startBackends();
    const { api, place } = await hubFor(w, "server", { runs: 0 });
    const relay = await relayTo(place.databaseUrl);
    const warned = [];
    const hub = await openHub({
      ...place,
      databaseUrl: `${relay.url}?query_timeout=3000`,
      env: { ...place.env, ...w.model.env },
      log: { ...silentLog, warn: (event) => warned.push(event) },
    });
    onTestFinished(hub.close);
    await startWorker(hub, 1);
    const cutOff = hub.db.transaction().execute(async (trx) => {
      relay.silence();
      await sql`select 1`.execute(trx);
    });
    await expect(cutOff).rejects.toThrow();
    expect(warned).toContain("database.lost");
    relay.admitNew();
    expect((await ended(api, await launch(api, suite([reads("a")])))).result).toBe("passed");
  });

  test("a job may end while the database is away, and later jobs are taken", async () => {
    const place = await freshPlace("server");
    onTestFinished(place.remove);
    const relay = await relayTo(place.databaseUrl);
    const warned = [];
    const log = { ...silentLog, warn: (event) => warned.push(event) };
    const { db, queue, close } = await openHub({ ...place, databaseUrl: relay.url, log });
    onTestFinished(close);
    const job = { name: "test", retries: 0, retryDelaySeconds: 0, timeLimitSeconds: 60 };
    await queue.start([job]);
    const seen = [];
    queue.work(job, async ({ id }) => {
      if (seen.push(id) === 1) relay.refuse(true);
    });
    await queue.send(db, job, { id: "first" }).catch(() => {});
    await expect.poll(() => warned, SOON).toContain("queue.error");
    relay.refuse(false);
    await queue.send(db, job, { id: "second" });
    await expect.poll(() => seen, SOON).toEqual(["first", "second"]);
  });
});
