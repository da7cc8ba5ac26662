// A PostgreSQL server of a test's own, for settings that the shared one must not have.
import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { querySql } from "./hub.js";

/** Uses the programs of the server at `TEST_DATABASE_URL`. `files` are put in its folder, for its settings to name. */
export async function startPostgres(files: Record<string, string>) {
  const where = "select setting as bin from pg_config where name = 'BINDIR'";
  const [{ bin }] = await querySql(process.env.TEST_DATABASE_URL, where);
  const folder = mkdtempSync(join(tmpdir(), "postgres-"));
  // PostgreSQL refuses to run as root.
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  const owner = process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
  const own = (path: string) => owner && chownSync(path, owner.uid, owner.gid);
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(bin, program), ["-D", folder, ...args], { ...owner, cwd: folder, stdio: "pipe" });
  own(folder);
  run("initdb", ..."-U postgres -A trust -E UTF8 --locale C --no-sync".split(" "));
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    own(join(folder, name));
  }
  const port = await freePort();
  run("pg_ctl", "start", "-w", "-l", "log", "-o", `-h 127.0.0.1 -p ${port} -k ${folder} -c fsync=off`);
  const socketUrl = `postgres://postgres@/postgres?host=${folder}&port=${port}`;
  const query = (text: string) => querySql(socketUrl, text);
  return {
    bin,
    folder,
    port,
    socketUrl,
    query,
    /** Resolves once new connections get these settings. */
    async set(settings: Record<string, string>) {
      const loadedAt = async () => (await query("select pg_conf_load_time()::text as at"))[0].at;
      const before = await loadedAt();
      for (const [name, value] of Object.entries(settings))
        await query(`alter system set ${name} = '${value}'`);
      await query("select pg_reload_conf()");
      await vi.waitUntil(async () => (await loadedAt()) !== before, { timeout: 20_000 });
    },
    stop() {
      run("pg_ctl", "stop", "-m", "immediate");
      rmSync(folder, { recursive: true });
    },
  };
}
