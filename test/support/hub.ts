import { randomBytes } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { vi } from "vitest";
import { sha256 } from "../../src/core/hash.js";
import { USER_COLUMNS } from "../../src/hub/auth/actor.js";
import { createKey } from "../../src/hub/auth/keys.js";
import { hashPassword, newPassword } from "../../src/hub/auth/passwords.js";
import { DATABASE_FOLDER, lockFolder } from "../../src/hub/db/folder.js";
import { MIGRATIONS } from "../../src/hub/db/migrate.js";
import { openHub } from "../../src/hub/hub.js";
import { newId } from "../../src/hub/ids.js";
import { JOBS } from "../../src/hub/jobs.js";
import { createLog } from "../../src/hub/log.js";
import { type ServeOptions, serveHub } from "../../src/hub/serve.js";
import { forgetSecretKey } from "../../src/hub/vault.js";
import { ROOT, startCommand } from "./command.js";

export type Database = "embedded" | "server";

/** A PostgreSQL server on which tests may create databases. Without it, only the embedded one is tested. */
const SERVER_URL = process.env.TEST_DATABASE_URL;
export const DATABASES: Database[] = SERVER_URL ? ["embedded", "server"] : ["embedded"];
/** For what does not depend on the database: a server is much the quicker to set up. */
export const QUICKEST: Database = SERVER_URL ? "server" : "embedded";

const KEY_ENV = { MCP_VERDICT_SECRET_KEY: "the tests' own encryption key, which is no secret" };
export const silentLog = createLog(() => {}, {});

/** Changes with anything that a migrated database depends on. */
function templateId() {
  const libraries = ["@electric-sql/pglite", "pg-boss"].map((name) =>
    readFileSync(join(ROOT, "node_modules", name, "package.json"), "utf8"),
  );
  return sha256(JSON.stringify([MIGRATIONS, JOBS, KEY_ENV, libraries])).slice(0, 16);
}

/** Creating an embedded database takes seconds, so a migrated one is kept and copied. */
async function template() {
  const cache = join(ROOT, "node_modules/.cache/hub");
  const path = join(cache, templateId());
  if (existsSync(path)) return path;
  mkdirSync(cache, { recursive: true });
  // Test files that start together wait for the first of them.
  const unlock = await vi.waitFor(() => sleep(Math.random() * 50).then(() => lockFolder(cache)), {
    timeout: 120_000,
    interval: 200,
  });
  try {
    if (existsSync(path)) return path;
    const dataDir = mkdtempSync(join(cache, "draft-"));
    await (await openHub({ dataDir, env: KEY_ENV, log: silentLog })).close();
    renameSync(join(dataDir, DATABASE_FOLDER), path);
    rmSync(dataDir, { recursive: true });
    return path;
  } finally {
    await unlock();
  }
}

export async function querySql(url: string | undefined, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

const onServer = (name: string) => Object.assign(new URL(SERVER_URL), { pathname: name }).href;
const newName = () => `hub_test_${randomBytes(6).toString("hex")}`;

/** The name of a migrated database that is kept on the server, to be copied. */
async function serverTemplate() {
  const name = `hub_template_${templateId()}`;
  if ((await querySql(SERVER_URL, `select from pg_database where datname = '${name}'`)).length) return name;
  const draft = newName();
  await querySql(SERVER_URL, `create database ${draft}`);
  const hub = await openHub({ dataDir: "", databaseUrl: onServer(draft), env: KEY_ENV, log: silentLog });
  await forgetSecretKey(hub.db).finally(hub.close);
  // Another test file may have been quicker.
  await querySql(SERVER_URL, `alter database ${draft} rename to ${name}`).catch(() =>
    querySql(SERVER_URL, `drop database ${draft}`),
  );
  return name;
}

/**
 * A data folder and a database on which no hub has started. `env` leads a command to them. On a server, the database
 * is empty unless `migrated`.
 */
export async function freshPlace(database: Database = QUICKEST, { migrated = false } = {}) {
  const dataDir = mkdtempSync(join(tmpdir(), "hub data "));
  const name = newName();
  let databaseUrl: string | undefined;
  if (database === "server") {
    const source = migrated ? await serverTemplate() : "template1";
    await querySql(SERVER_URL, `create database ${name} template ${source}`);
    databaseUrl = onServer(name);
  } else cpSync(await template(), join(dataDir, DATABASE_FOLDER), { recursive: true });
  return {
    dataDir,
    databaseUrl,
    env: { ...KEY_ENV, ...(databaseUrl && { DATABASE_URL: databaseUrl }) },
    /** Has the server end every connection to this database. */
    dropConnections: () =>
      querySql(
        SERVER_URL,
        `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`,
      ),
    async remove() {
      rmSync(dataDir, { recursive: true, force: true });
      if (databaseUrl) await querySql(SERVER_URL, `drop database ${name} with (force)`);
    },
  };
}
export type Place = Awaited<ReturnType<typeof freshPlace>>;

/** Calls a hub with one credential. A path is under `/api/v1` unless it starts with `/api/`. */
export function client(url: string, key?: string) {
  const send = async (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) => {
    const response = await fetch(url + (path.startsWith("/api/") ? path : `/api/v1${path}`), {
      method,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  };
  /** The body of a reply that must be a success. */
  const ok = (method: string) => async (path: string, body?: unknown) => {
    const reply = await send(method, path, body);
    if (reply.status >= 300)
      throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  };
  return {
    key,
    send,
    get: ok("GET"),
    post: ok("POST"),
    put: ok("PUT"),
    patch: ok("PATCH"),
    delete: ok("DELETE"),
  };
}

/** Hashing a password takes 0.2 s, so the users of all test files in one process have the same. */
function sharedPassword() {
  const password = newPassword();
  globalThis.hubTestPassword ??= hashPassword(password).then((passwordHash) => ({ password, passwordHash }));
  return globalThis.hubTestPassword;
}

/** A hub in this process, on a free port and a fresh database. `api` acts as its owner. */
export async function startHub(database: Database = QUICKEST, options: Partial<ServeOptions> = {}) {
  const place = await freshPlace(database, { migrated: true });
  const logs: string[] = [];
  const env = { ...place.env, ...options.env };
  const log = createLog((line) => logs.push(line), env);
  const served = await serveHub({ ...place, host: "127.0.0.1", port: 0, log, ...options, env });
  const api = client(served.url, served.apiKey);
  return {
    ...served,
    place,
    logs,
    api,
    /** For a `cloud` command. */
    env: { MCPJAM_API_URL: served.apiUrl, MCPJAM_API_KEY: served.apiKey },
    /** A new user with that role in a project, and a management key of theirs. */
    async addUser(role: "viewer" | "member" | "admin", projectId = "default") {
      const { password, passwordHash } = await sharedPassword();
      const email = `${role}-${randomBytes(4).toString("hex")}@example.com`;
      const user = await served.hub.db
        .insertInto("users")
        .values({ id: newId("usr"), email, name: email, isAdmin: false, passwordHash })
        .returning(USER_COLUMNS)
        .executeTakeFirstOrThrow();
      await api.put(`/projects/${projectId}/members/${user.id}`, { role });
      const { apiKey } = await createKey(served.hub.db, { userId: user.id, name: role, canManage: true });
      return { user, password, apiKey, api: client(served.url, apiKey) };
    },
    close: () => served.hub.close().finally(place.remove),
  };
}
export type TestHub = Awaited<ReturnType<typeof startHub>>;

/** The built `serve` on a place, once it is ready. `apiKey` comes on the place's first start only. */
export async function serveCommand(
  place: Pick<Place, "dataDir"> & { env: Record<string, string> },
  { env = {}, args = [] }: { env?: Record<string, string>; args?: string[] } = {},
) {
  const { child, done } = startCommand(["serve", "--port", "0", "--data", place.dataDir, ...args], {
    env: { ...place.env, ...env },
  });
  const ready = await new Promise<{ url: string; apiUrl: string; apiKey?: string }>((resolve, reject) => {
    // `done` reads the stream in paused mode, which still announces each chunk.
    child.stdout.once("data", (line) => resolve(JSON.parse(line)));
    done.then(({ stderr }) => reject(new Error(`The hub ended: ${stderr}`)));
  });
  return {
    ...ready,
    child,
    done,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return done;
    },
  };
}
