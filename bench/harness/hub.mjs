// What the hub's workloads share: a PostgreSQL server, a hub, workers and MCP servers, all on loopback.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { KEY, READ_TOOLS, resultOf } from "../stand-ins/script.mjs";

const POSTGRES = "/usr/lib/postgresql";
export const P = "/projects/default";

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** A GET, or with a body a POST, to a hub. */
export function callerOf({ apiUrl, apiKey }) {
  return async (path, body) => {
    const init = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(apiUrl + path, { ...init, headers: { authorization: `Bearer ${apiKey}` } });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json();
  };
}

/** Starts things for one measurement, and stops them all after it. */
export class Stage {
  #stops = [];

  static async use(bench, work) {
    const stage = new Stage(bench);
    try {
      return await work(stage);
    } finally {
      await stage.stop();
    }
  }

  async stop() {
    for (const stop of this.#stops.toReversed()) await stop();
  }

  constructor(bench) {
    this.cli = join(bench.product, "dist/cli.js");
    this.folder = mkdtempSync(join(bench.scratch, "hub-"));
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: bench.api.url,
      MCP_VERDICT_SECRET_KEY: randomUUID(),
    };
  }

  /** Puts what is started from now on onto PostgreSQL. */
  async postgres() {
    this.env.DATABASE_URL = await this.startPostgres();
  }

  /** With PostgreSQL's own settings, so a commit waits for the disk. Gives its URL. */
  async startPostgres() {
    if (!existsSync(POSTGRES)) throw new Error("This workload needs PostgreSQL: apt install postgresql.");
    const bin = join(POSTGRES, String(Math.max(...readdirSync(POSTGRES).map(Number))), "bin");
    const cwd = mkdtempSync(join(tmpdir(), "mcp-verdict-postgres-"));
    // PostgreSQL refuses to run as root.
    const asOwner = process.getuid() === 0 ? ["runuser", "-u", "postgres", "--"] : [];
    if (asOwner.length > 0) execFileSync("chown", ["postgres", cwd]);
    const pg = (name, ...args) =>
      execFileSync("env", [...asOwner, join(bin, name), "-D", "db", ...args], { cwd });
    const [probe, password] = [createServer(), randomUUID()];
    const port = await listen(probe);
    await once(probe.close(), "close");
    writeFileSync(join(cwd, "password"), password);
    pg("initdb", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync");
    pg("pg_ctl", "start", "-w", "-l", "log", "-o", `-h 127.0.0.1 -p ${port} -k ''`);
    this.#stops.push(() => {
      pg("pg_ctl", "stop", "-m", "immediate");
      rmSync(cwd, { recursive: true });
    });
    return `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  }

  /** `serve` or `worker`, once it is ready, with what it printed. */
  async start(...args) {
    const options = { env: this.env, stdio: ["ignore", "pipe", "inherit"] };
    const child = spawn(process.execPath, [this.cli, ...args, "--data", this.folder, "--quiet"], options);
    const exited = once(child, "exit");
    const stop = () => child.kill() && exited;
    this.#stops.push(stop);
    const [line] = await Promise.race([once(child.stdout, "data"), exited]);
    if (child.exitCode !== null) throw new Error(`${args[0]} ended with ${child.exitCode}.`);
    return { ...JSON.parse(line), pid: child.pid, stop };
  }

  /** The caller of a new hub. */
  async hub(...flags) {
    return callerOf(await this.start("serve", "--port", "0", ...flags));
  }

  /** The URL of a new server with the stand-in's tools. `onCall` hears of each call. */
  async server(onCall = () => {}) {
    const state = new Map();
    const names = [
      ...Array.from({ length: READ_TOOLS }, (_, at) => `look_up_${at}`),
      "get_value",
      "put_value",
    ];
    const tools = names.map((name) => ({
      name,
      inputSchema: { type: "object" },
      annotations: { readOnlyHint: name !== "put_value" },
    }));
    const handler = createMcpHandler(() => {
      const server = new Server({ name: "inventory", version: "1.0.0" }, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/list", () => ({ tools }));
      server.setRequestHandler("tools/call", ({ params }) => {
        onCall(params);
        return { content: [{ type: "text", text: resultOf(params, state) }] };
      });
      return server;
    });
    const http = createServer(toNodeHandler(handler));
    this.#stops.push(() => http.close().closeAllConnections());
    return `http://127.0.0.1:${await listen(http)}/mcp`;
  }
}

/** Launches runs and waits for them. Throws unless every iteration passed. */
export async function runAll(hub, launches) {
  const receipts = await Promise.all(launches.map((body) => hub(`${P}/eval-runs`, body)));
  for (const { runId } of receipts) {
    const read = () => hub(`${P}/eval-runs/${runId}`);
    let run = await read();
    while (!run.completedAt) run = await sleep(50).then(read);
    if (run.result !== "passed" || run.summary.passed !== run.summary.planned)
      throw new Error(`A hosted run did not do the job: ${JSON.stringify(run.error ?? run.summary)}`);
  }
  return receipts;
}

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}
