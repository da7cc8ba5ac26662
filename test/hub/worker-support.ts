import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { isLive } from "../../src/cloud/wire/runs.js";
import { startCommand } from "../support/command.js";
import { obedient } from "../support/engine.js";
import { type client, type Database, QUICKEST, startHub } from "../support/hub.js";
import { READ_ONLY, startMcpServer, type TestTool } from "../support/mcp-server.js";
import { type Script, startModelApi } from "../support/model-api.js";
import { answers, prompt, testCase } from "../support/suite.js";

export const P = "/projects/default";
export const SOON = { timeout: 20_000, interval: 20 };
type Api = ReturnType<typeof client>;

/** A case that writes its own id, or reads it. */
export const writes = (id: string) => testCase(id, [prompt(`put {"id":"${id}"}`), answers("stored")]);
export const reads = (id: string, expected = "found") =>
  testCase(id, [prompt(`get {"id":"${id}"}`), answers(expected)]);

/** A server that logs its writes, and a model. `hold` keeps the next call of that description unanswered. */
export async function startBackends(tools: TestTool[] = [], widgets?: Record<string, object>) {
  const holds = new Map<string, { arrive(): void; released: Promise<void> }>();
  async function pass(what: string) {
    const held = holds.get(what);
    holds.delete(what);
    held?.arrive();
    await held?.released;
  }
  const script: Script = async (view) => {
    if (view.tools.length === 0) {
      await pass("judge");
      return { text: '{"score": 1, "reason": "Done."}' };
    }
    await pass(`model ${view.step} ${view.prompt}`);
    return obedient(view);
  };
  const [server, model] = await Promise.all([
    startMcpServer(
      [
        { name: "put", run: ({ id }) => pass(`put ${id}`).then(() => "stored") },
        { name: "get", ...READ_ONLY, run: ({ id }) => pass(`get ${id}`).then(() => "found") },
        ...tools,
      ],
      widgets,
    ),
    startModelApi(script),
  ]);
  onTestFinished(async () => void (await Promise.all([server.close(), model.close()])));
  return {
    server,
    model,
    written: () => server.calls.filter(({ name }) => name === "put").map(({ args }) => args.id),
    hold(what: string) {
      let [arrive, release] = [() => {}, () => {}];
      const arrived = new Promise<void>((resolve) => {
        arrive = resolve;
      });
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      holds.set(what, { arrive, released });
      onTestFinished(release);
      return { arrived, release };
    },
  };
}

export async function store(api: Api, source: string) {
  return (await api.post(`${P}/eval-suites/from-file`, { source })).suite.id;
}

export async function register(api: Api, url: string, name = "jars", more = {}) {
  return (await api.post(`${P}/servers`, { name, url, ...more })).id;
}

/** The run's path. */
export async function launch(api: Api, source: string, options = {}) {
  const { runId } = await api.post(`${P}/eval-runs`, { suiteId: await store(api, source), ...options });
  return `${P}/eval-runs/${runId}`;
}

/** The run once it has ended. The hub may be without its database for a moment. */
export async function ended(api: Api, path: string) {
  const deadline = Date.now() + SOON.timeout;
  // Asking takes processor time too, so a long run is asked about less often.
  for (let pause = SOON.interval; ; pause = Math.min(1.3 * pause, 250)) {
    const reply = await api.send("GET", path);
    if (reply.status === 200 && !isLive(reply.body.status)) return reply.body;
    expect(Date.now(), `${path} has not ended: ${JSON.stringify(reply.body)}`).toBeLessThan(deadline);
    await sleep(pause);
  }
}

export function untilPassed(api: Api, path: string, count: number) {
  return expect.poll(async () => (await api.get(path)).summary.passed, SOON).toBe(count);
}

/** Each iteration's result, or its status if it was not measured. */
export async function outcomes(api: Api, path: string) {
  return (await api.get(`${path}/iterations`)).items.map(({ result, status }) => result ?? `(${status})`);
}

/** A hub in this process on which the backends' MCP server is registered. */
export async function hubFor(
  { server, model }: Awaited<ReturnType<typeof startBackends>>,
  database: Database = QUICKEST,
  options: Parameters<typeof startHub>[1] = {},
) {
  const hub = await startHub(database, { ...options, env: { ...model.env, ...options.env } });
  onTestFinished(hub.close);
  await register(hub.api, server.url);
  return hub;
}

/** The built `worker`, once it is ready. */
export async function workerCommand(env: Record<string, string>) {
  const worker = startCommand(["worker"], { env });
  onTestFinished(() => void worker.child.kill("SIGKILL"));
  let log = "";
  worker.child.stderr.on("data", (text) => {
    log += text;
  });
  await Promise.race([once(worker.child.stdout, "data"), worker.done]);
  expect(worker.child.exitCode, log).toBeNull();
  return { ...worker, gaveUp: () => expect.poll(() => log, SOON).toContain('"outcome":"lost"') };
}

/** Another way to a server on loopback, whose connections can be dropped or made to go silent. */
export async function relayTo(address: string) {
  const { hostname, port } = new URL(address);
  const sockets: Socket[] = [];
  const silent = new Set<Socket>();
  let silencing = false;
  let refusing = false;
  const relay = createServer((near) => {
    if (refusing) return void near.destroy();
    const far = connect(Number(port), hostname);
    sockets.push(near, far);
    if (silencing) silent.add(near);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("error", () => {}).on("data", (bytes) => silent.has(near) || to.write(bytes));
      from.on("end", () => silent.has(near) || to.end());
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  function drop() {
    for (const socket of sockets.splice(0)) socket.destroy();
  }
  onTestFinished(() => {
    relay.close();
    drop();
  });
  return {
    url: Object.assign(new URL(address), { host: `127.0.0.1:${relay.address().port}` }).href,
    drop,
    /** As a server that is down does. */
    refuse(on: boolean) {
      refusing = on;
      if (on) drop();
    },
    silence() {
      silencing = true;
      for (const socket of sockets) silent.add(socket);
    },
    /** The silent connections stay so, as when a firewall has forgotten them. */
    admitNew() {
      silencing = false;
    },
  };
}
