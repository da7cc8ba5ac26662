// All that the product talks to, in a process of its own. Taps note each request, for a floor to repeat.
import { scryptSync } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { PGlite } from "@electric-sql/pglite";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer, ResourceNotFoundError } from "@modelcontextprotocol/server";
import { realProvider } from "../../test/checks/oauth/real-provider.ts";
import { startGitHub } from "../../test/hub/github-api.ts";
import { startModelApi } from "../../test/support/model-api.ts";
import { answerOf, callsOf, prose, resultOf, times, tool } from "./data.mjs";

async function listen(handler) {
  const server = createServer({ keepAliveTimeout: 600_000 }, handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

function tracker(count, version) {
  const tools = times(count, (at) => tool(at, version));
  const mimeType = "text/html;profile=mcp-app";
  const resources = tools.flatMap(({ name, _meta }) =>
    _meta ? { name, uri: _meta.ui.resourceUri, mimeType } : [],
  );
  const prompts = resources.map(({ name }) => ({ name, description: prose(name, 12) }));
  const page = `<!doctype html><html><body>${times(count, (at) => `<p>${prose(at, 40)}</p>`).join("")}</body></html>`;
  const handlers = {
    "tools/list": () => ({ tools }),
    "tools/call": ({ params }) => resultOf(params.arguments),
    "resources/list": () => ({ resources }),
    "resources/templates/list": () => ({
      resourceTemplates: resources.map(({ name, uri }) => ({ name, uriTemplate: `${uri}/{id}` })),
    }),
    "resources/read": ({ params: { uri } }) => {
      if (!resources.some((each) => each.uri === uri)) throw new ResourceNotFoundError(uri);
      return { contents: [{ uri, mimeType, text: page }] };
    },
    "prompts/list": () => ({ prompts }),
    "prompts/get": () => ({ messages: [{ role: "user", content: { type: "text", text: page } }] }),
  };
  const factory = () => {
    const { server } = new McpServer({ name: "tracker", version: `1.${version}.0` });
    server.registerCapabilities({ tools: {}, resources: {}, prompts: {} });
    for (const [method, handler] of Object.entries(handlers)) server.setRequestHandler(method, handler);
    return server;
  };
  const serve = toNodeHandler(createMcpHandler(factory));
  const local = (name = "127.0.0.1") => /^(http:\/\/)?(127\.0\.0\.1|localhost)(:\d+)?$/.test(name);
  return listen((request, response) =>
    [request.headers.host, request.headers.origin].every((name) => local(name))
      ? serve(request, response)
      : response.writeHead(403).end(),
  );
}

const model = await startModelApi(({ model: id, prompt, step, tools }) => {
  model.requests.length = 0;
  if (id.includes("sonnet")) return new Promise(() => {});
  if (tools.length === 0) return { text: '{"score": 0.9, "reason": "It answers the question."}' };
  const at = Number(/ticket (\d+)/.exec(prompt)[1]);
  const call = callsOf(at)[step];
  return call ? { calls: [{ name: call.toolName, args: call.arguments }] } : { text: answerOf(at) };
});
const [github, oauth] = [await startGitHub(), await realProvider()];
let [tape, played] = [[], []];

function forward({ url, method, headers, body }, outgoing, keep = () => {}) {
  const sent = request(url, { method, headers }, (reply) => {
    reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    buffer(reply).then(keep, () => {});
  });
  sent.on("error", () => outgoing.destroy()).end(body);
  outgoing.on("close", () => outgoing.writableEnded || sent.destroy());
}

/** A `live` service answers the floor again. For any other, the floor gets the bytes that were noted. */
const tap = (target, live) =>
  listen(async (incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const entry = { url: target + url, method, headers, body: await buffer(incoming) };
    tape.push(entry);
    forward(entry, outgoing, (reply) => Object.assign(entry, live ? { live } : { reply }));
  });

/** A hub must have stored these before it answers, and so must a floor. */
const isUpload = ({ url }) => String(url).includes("/eval-ingest/");

let database;
const bare = await listen(async (incoming, outgoing) => {
  const [, kind, at] = incoming.url.split("/");
  const body = await buffer(incoming);
  if (kind === "play") {
    const entry = played[at];
    if (isUpload(entry)) {
      JSON.parse(entry.body);
      await database.query("insert into sent values ($1)", [String(entry.body)]);
    }
    return entry.live ? forward(entry, outgoing) : outgoing.end(entry.reply);
  }
  if (body[0] === "{".charCodeAt(0)) JSON.parse(body);
  if (at === "password") scryptSync("password", "salt", 32, { N: 2 ** 15, r: 8, p: 3, maxmem: 2 ** 26 });
  const write = "with kept as (insert into sent values ($1)) select text from reply";
  const query = incoming.method === "GET" ? ["select text from reply"] : [write, [String(body)]];
  outgoing.end((await database.query(...query)).rows[0].text);
});

const calls = {
  tap,
  server: async (count, version = 0) => `${await tap(await tracker(count, version), true)}/mcp`,
  about: async () => {
    const url = await tap(model.url, true);
    const names = Object.keys(model.env).filter((name) => /^(ANTHROPIC|OPENAI)_/.test(name));
    const env = Object.fromEntries(names.map((name) => [name, model.env[name].replace(model.url, url)]));
    return { bare, env, github: github.env, oauthUrl: oauth.url };
  },
  /** The sizes of the requests since the last call. They can now be played. */
  async tape() {
    const signIn = [oauth.server, oauth.issuer].flatMap(({ seen }) => seen.splice(0));
    [played, tape] = [[...tape, ...signIn], []];
    if (played.some(isUpload)) await calls.reply("");
    return played.map(({ body }) => body?.length ?? 0);
  },
  /** Stores what the bare handler is to return. */
  async reply(text) {
    database ??= await PGlite.create(process.argv[2]);
    await database.exec(
      "drop table if exists reply, sent; create table reply (text text); create table sent (text text)",
    );
    await database.query("insert into reply values ($1)", [text]);
  },
};
process.on("message", async ([name, ...args]) => process.send([await calls[name](...args)]));
process.on("disconnect", () => process.exit());
process.send([]);
