import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { openPostgres } from "../../src/hub/db/postgres.js";
import { unusable } from "../../src/hub/db/requirements.js";
import { serveHub } from "../../src/hub/serve.js";
import { client, silentLog } from "../support/hub.js";
import { certificate } from "../support/network.js";
import { startPostgres } from "../support/postgres-server.js";

const ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
const RULES = `
local all all trust
hostssl all tls_only 127.0.0.1/32 trust
hostnossl all plain_only 127.0.0.1/32 trust
hostssl all pantry 127.0.0.1/32 cert
hostssl all guarded 127.0.0.1/32 scram-sha-256
hostnossl all pantry,guarded 127.0.0.1/32 trust
host all postgres 127.0.0.1/32 trust
`;

describe.runIf(process.env.TEST_DATABASE_URL)("TLS to a PostgreSQL server", () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=other";
    const other = execFileSync("openssl", request.split(" "), { stdio: "pipe" }).toString();
    server = await startPostgres({ "own.pem": certificate(), "other.pem": other, "pg_hba.conf": RULES });
    for (const name of ["own", "other"]) {
      mkdirSync(join(server.folder, name, ".postgresql"), { recursive: true });
      writeFileSync(
        join(server.folder, name, ".postgresql/root.crt"),
        name === "own" ? certificate() : other,
      );
    }
    for (const role of ["tls_only", "plain_only", "pantry", "guarded"])
      await server.query(`create role ${role} login password 'secret'`);
    await server.set({ ssl_cert_file: "own.pem", ssl_key_file: "own.pem", ssl_ca_file: "own.pem" });
  });
  afterAll(() => server?.stop());
  afterEach(() => void vi.unstubAllEnvs());

  /** Settings in capitals are the environment's. `@` is the server's folder, and `localhost` is not in its certificate. */
  function parse(settings: string) {
    const pairs = [...new URLSearchParams(settings.replaceAll("@", `${server.folder}/`))];
    const inEnv = ([name]: string[]) => name === name.toUpperCase();
    const query = new URLSearchParams(pairs.filter((pair) => !inEnv(pair)));
    return {
      url: `postgres://postgres@127.0.0.1:${server.port}/postgres${query.size ? "?" : ""}${query}`,
      env: { HOME: server.folder, ...Object.fromEntries(pairs.filter(inEnv)) },
    };
  }

  /** "TLS", "plain", or the refusal and its fix. */
  async function hubGets(settings: string) {
    const { url, env } = parse(settings);
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    try {
      const driver = openPostgres(url, silentLog);
      onTestFinished(driver.close);
      const { script, release } = await driver.connect();
      return (await script(ENCRYPTED).finally(release)).rows[0].ssl ? "TLS" : "plain";
    } catch (error) {
      const { message, fix } = unusable(error, { databaseUrl: url, dataDir: "" });
      return `${message} ${fix}`;
    }
  }

  function psqlGets(settings: string) {
    const { url, env } = parse(settings);
    const { stdout } = spawnSync(join(server.bin, "psql"), ["-XAtwc", ENCRYPTED, url], { env });
    return { t: "TLS", f: "plain" }[stdout.toString().trim()] ?? "refused";
  }

  async function expectAsPsql(settings: string, expected: string | RegExp) {
    expect(await hubGets(settings)).toMatch(expected);
    expect(psqlGets(settings)).toBe(expected instanceof RegExp ? "refused" : expected);
  }

  describe("that offers it", () => {
    beforeAll(() => server.set({ ssl: "on" }));

    test.each([
      ["", "TLS"],
      ["sslmode=disable", "plain"],
      ["sslmode=allow", "plain"],
      ["sslmode=allow&user=tls_only", "TLS"],
      ["sslmode=prefer", "TLS"],
      ["user=plain_only", "plain"],
      ["sslmode=require", "TLS"],
      ["sslmode=require&user=plain_only", /pg_hba.conf/],
      ["sslmode=require&sslrootcert=@other.pem", /self.signed.*sslrootcert=FILE/],
      ["sslmode=require&HOME=@other", /self.signed/],
      ["sslmode=verify-ca", /needs the certificate.*PGSSLROOTCERT/],
      ["sslmode=verify-ca&sslrootcert=@own.pem&host=localhost", "TLS"],
      ["sslmode=verify-ca&sslrootcert=@other.pem", /self.signed/],
      ["sslmode=verify-full", /self.signed/],
      ["sslmode=verify-full&sslrootcert=@own.pem", "TLS"],
      ["sslmode=verify-full&HOME=@own", "TLS"],
      ["sslmode=verify-full&sslrootcert=@own.pem&host=localhost", /altnames.*a host that/],
      ["sslmode=verify_full", /is no sslmode.*verify-full/],
      ["PGSSLMODE=disable", "plain"],
      ["PGSSLMODE=require", "TLS"],
      ["PGSSLMODE=disable&sslmode=require", "TLS"],
      ["PGSSLMODE=verify-full&PGSSLROOTCERT=@own.pem", "TLS"],
      ["PGSSLMODE=verify-full&PGSSLROOTCERT=@other.pem", /self.signed/],
      ["sslmode=verify-ca&PGSSLROOTCERT=@other.pem&sslrootcert=@own.pem", "TLS"],
      ["user=pantry&sslcert=@own.pem&PGSSLKEY=@own.pem", "TLS"],
      ["sslmode=verify-full&host=@", "plain"],
      ["sslMode=verify-full", /no TLS setting "sslMode".*sslmode/],
      ["ssl_min_protocol_version=TLSv1.3&sslsni=1", "TLS"],
    ])("%j gives %s, as in psql", expectAsPsql);

    test.each([
      ["PGSSLROOTCERT=@other.pem", /self.signed/],
      ["HOME=@other", "TLS"],
      ["user=pantry", /valid client certificate/],
      ["user=guarded&password=wrong", /password authentication failed/],
      ["sslmode=require&sslrootcert=@missing.pem", /Cannot read the database's sslrootcert/],
      ["sslrootcert=system&sslmode=require", /self.signed/],
      ["PGSSLROOTCERT=system&sslmode=disable", /Remove one/],
      ["channel_binding=require", /self.signed/],
      ["PGCHANNELBINDING=require&sslmode=require&sslrootcert=@own.pem", "TLS"],
      ["ssl=true", /self.signed/],
      ["ssl=no-verify", "TLS"],
    ])("%j gives %s, and never plain text", async (settings, expected) => {
      expect(await hubGets(settings)).toMatch(expected);
    });

    test("every connection of a hub at work is encrypted", async () => {
      await server.query("create database hub");
      const { hub, url, apiKey } = await serveHub({
        ...{ host: "127.0.0.1", port: 0, env: {}, log: silentLog, dataDir: join(server.folder, "hub") },
        databaseUrl: `postgres://postgres@127.0.0.1:${server.port}/hub`,
      });
      onTestFinished(hub.close);
      await Promise.all(Array.from({ length: 20 }, () => client(url, apiKey).get("/projects")));
      const all = await server.query(
        "select ssl from pg_stat_ssl join pg_stat_activity using (pid) where datname = 'hub'",
      );
      expect(all.length).toBeGreaterThan(1);
      expect(all.filter(({ ssl }) => !ssl)).toEqual([]);
    });
  });

  test("a handshake that fails is not followed by plain text", async () => {
    const versions = { ssl_min_protocol_version: "TLSv1", ssl_max_protocol_version: "TLSv1.1" };
    await server.set({ ssl: "on", ...versions });
    onTestFinished(() => server.set({ ssl_min_protocol_version: "TLSv1.2", ssl_max_protocol_version: "" }));
    expect(await hubGets("")).toMatch(/The TLS handshake failed/);
  });

  describe("that has none", () => {
    beforeAll(() => server.set({ ssl: "off" }));

    test.each([
      ["", "plain"],
      ["sslmode=prefer&PGSSLROOTCERT=@own.pem", "plain"],
      ["user=tls_only", /pg_hba.conf/],
      ["sslmode=allow&user=tls_only", /pg_hba.conf/],
      ["sslmode=require", /does not support SSL.*Turn TLS on/],
      ["PGSSLMODE=verify-full", /does not support SSL/],
      ["PGCHANNELBINDING=require", /does not support SSL/],
    ])("%j gives %s, as in psql", expectAsPsql);

    test("an address that names a certificate is refused", async () => {
      expect(await hubGets("sslrootcert=@own.pem")).toMatch("does not support SSL");
    });

    test("a crowd gets 10 connections, and once the server has TLS, new ones use it", async () => {
      const driver = openPostgres(parse("").url, silentLog);
      onTestFinished(driver.close);
      const ask = async () => {
        const { script, release } = await driver.connect();
        return (await script(ENCRYPTED.replace("ssl", "pid, ssl")).finally(release)).rows[0];
      };
      const pids = new Set((await Promise.all(Array.from({ length: 30 }, ask))).map(({ pid }) => pid));
      expect(pids.size).toBeLessThanOrEqual(10);
      await server.set({ ssl: "on" });
      await server.query(`select pg_terminate_backend(pid) from unnest(array[${[...pids]}]) pid`);
      await expect.poll(ask, { timeout: 20_000 }).toMatchObject({ ssl: true });
    });
  });
});
