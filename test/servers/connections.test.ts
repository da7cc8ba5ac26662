import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import * as z from "zod";
import { HubClient } from "../../src/cloud/client.js";
import { Redactor } from "../../src/core/redact.js";
import { ApiEndpoint } from "../../src/models/transport/endpoint.js";
import { broken, doctor } from "../checks/doctor/support.js";
import { check } from "../checks/protocol/support.js";
import { startProxy, startRelay, useProxy } from "../support/network.js";
import { call, connect, httpPantry, json, listen, refusal, said } from "./support.js";

const roundTripMs = 80;
const TOOLS = [{ name: "echo" }, { name: "look", annotations: { readOnlyHint: true } }];

function pantry(intercept = (_exchange) => false as unknown) {
  return httpPantry((exchange) => {
    const { message, response } = exchange;
    if (message.method !== "tools/list") return intercept(exchange);
    return json(response, 200, { jsonrpc: "2.0", id: message.id, result: { tools: TOOLS } });
  });
}

/** Clients that each send three requests, timed to be on their way just as the server closes. */
function inTheGap<T>(idleMs: number, open: () => Promise<() => Promise<T>>): Promise<T[]> {
  const lanes = [20, 40, 60].map(async (early) => {
    const send = await open();
    const answers = [await send()];
    for (const _ of [1, 2]) answers.push(await sleep(idleMs - early).then(send));
    return answers;
  });
  return Promise.all(lanes).then((all) => all.flat());
}

test.for([
  ["echo", 1000],
  ["echo", 150],
  ["look", 150],
])("no call of %s is lost or made twice if idle connections close after %i ms", async ([tool, idleMs]) => {
  // The server's own Keep-Alive header promises 5 s.
  const { origin, count } = await pantry();
  const relay = await startRelay(origin, { roundTripMs, idleMs });
  const kinds = await inTheGap(idleMs, async () => {
    const server = await connect({ url: `${relay.url}/mcp` });
    return async () => (await call(server, tool)).outcome.kind;
  });
  expect([kinds, count("tools/call")]).toEqual([Array(9).fill("result"), 9]);
});

test("nor is a model call, or a write to the hub", async () => {
  let served = 0;
  const { origin } = await listen((_, response) => json(response, 200, { status: 200, served: ++served }));
  const { url } = await startRelay(origin, { roundTripMs, idleMs: 150 });
  const { signal } = new AbortController();
  const request = { path: "/", headers: {}, body: [Buffer.from("{"), "}"], timeoutMs: 30_000, signal };
  const answers = await Promise.all([
    inTheGap(150, async () => {
      const endpoint = await ApiEndpoint.open(new URL(url));
      return () => endpoint.post(request);
    }),
    inTheGap(150, async () => {
      const hub = new HubClient({ apiUrl: url });
      return () => hub.send("POST", "/runs", z.looseObject({}));
    }),
  ]);
  expect([answers.flat().map(({ status }) => status), served]).toEqual([Array(18).fill(200), 18]);
});

test.each([
  ["look", "result", 2, []],
  ["echo", "lost", 1, []],
  ["echo", "result", 2, ["echo"]],
])(
  "a call of %s that a kept connection drops ends as %s, sent %i times",
  async (tool, kind, times, readOnlyTools) => {
    const used = new WeakSet();
    let drops = 0;
    const { url, seen } = await pantry(({ request: { socket }, isCall }) => {
      if (!isCall) return false;
      if (used.has(socket) && drops++ === 0) return socket.destroy();
      used.add(socket);
    });
    const server = await connect({ url }, { readOnlyTools });
    let [value, outcome] = [0, undefined];
    while (drops === 0) ({ outcome } = await call(server, tool, { value: ++value }));
    const sent = seen.filter(({ message }) => message.params?.arguments?.value === value);
    expect([outcome.kind, sent.length]).toEqual([kind, times]);
  },
);

test("writes in quick succession share connections", async () => {
  const { url, seen } = await pantry();
  const server = await connect({ url });
  for (let value = 0; value < 100; value++) await said(server, "echo", { value });
  expect(new Set(seen.map(({ request }) => request.socket)).size).toBeLessThan(50);
});

/** Two replicas. A request without the cookie goes to the next in turn, which knows only its own sessions. */
async function balanced() {
  const replicas = ["replica-a-0123456789", "replica-b-0123456789"];
  const homes = new Map();
  let turn = 0;
  return httpPantry(({ request: { headers }, response, message, isCall }) => {
    const replica = /pin=([\w-]+)/.exec(headers.cookie ?? "")?.[1] ?? replicas[turn++ % 2];
    response.setHeader("set-cookie", `pin=${replica}; Path=/; HttpOnly`);
    response.on("finish", () => homes.set(response.getHeader("mcp-session-id"), replica));
    const session = headers["mcp-session-id"];
    if (session && homes.get(session) !== replica) return json(response, 404, {});
    const error = { code: -32000, message: `No jars on ${replica}` };
    return isCall && json(response, 200, { jsonrpc: "2.0", id: message.id, error });
  });
}

test.each([undefined, fetch])(
  "each session keeps its own pin, which is a secret (fetch: %s)",
  async (own) => {
    const { url } = await balanced();
    const redactor = new Redactor();
    const servers = [await connect({ url, fetch: own }, { redactor }), await connect({ url, fetch: own })];
    const words = await Promise.all(
      servers.map(async (server) => (await call(server, "echo")).outcome.message),
    );
    expect(words).toEqual(["No jars on replica-a-0123456789", "No jars on replica-b-0123456789"]);
    expect(redactor.text(words[0])).toBe("No jars on [REDACTED]");
    expect(servers.flatMap(({ incidents }) => incidents)).toEqual([]);
  },
);

test("doctor and the protocol checks find the same through a proxy and a balancer as without", async () => {
  const [plain, pinned, proxy] = await Promise.all([httpPantry(), balanced(), startProxy()]);
  const findings = async (url) => {
    const { failed, unmeasured } = await check({ url }, { categories: ["core", "tools"] });
    return [broken(await doctor({ url })), failed, unmeasured];
  };
  const direct = await findings(plain.url);
  useProxy({ HTTP_PROXY: proxy.url });
  expect(await findings(pinned.url.replace("127.0.0.1", "pantry.invalid"))).toEqual(direct);
  expect(pinned.count("tools/list")).toBe(plain.count("tools/list"));
  expect(proxy.asked).toHaveLength(pinned.seen.length);
});

test("a proxy that is set wrongly is named at setup", async () => {
  useProxy({ HTTP_PROXY: "socks5://proxy.invalid" });
  expect((await refusal({ url: "http://pantry.invalid/mcp" })).message).toContain("is not an http(s) URL");
});
