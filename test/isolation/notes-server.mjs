// A stdio server that keeps notes in a folder and a count in memory. It speaks the protocol itself, to start quickly.
// Arguments: the folder, then a file in which it logs each start, then any number of switches.

import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [folder, log, ...switches] = process.argv.slice(2);
const lane = process.env.MCP_VERDICT_LANE;
const earlierStarts = readFileSync(log, { encoding: "utf8", flag: "a+" }).split("\n").length - 1;
appendFileSync(log, `${JSON.stringify({ pid: process.pid, lane, folder, cwd: process.cwd() })}\n`);
if (switches.includes(`failInLane${lane}`) || (switches.includes("startOnce") && earlierStarts > 0)) {
  console.error(`cannot lock ${folder}`);
  process.exit(3);
}
if (switches.includes("linger")) setInterval(() => {}, 1000);

let count = 0;
let roots;
const tools = {
  write: ({ path, text = "new" }) => writeFileSync(resolve(folder, path), text) ?? "written",
  read: ({ path }) => readFileSync(resolve(folder, path), "utf8"),
  list: () => `[${readdirSync(folder).join()}]`,
  where: () => join(folder, "first.txt"),
  count: () => `count=${++count}.`,
  forget() {
    count = 0;
    return "forgotten";
  },
  wipe: () => rmSync(join(folder, "first.txt")) ?? "wiped",
  roots: () => String(roots === pathToFileURL(folder).href),
  crash: () => process.exit(7),
  ...(switches.includes("toolOfLane") && { [`lane${lane}`]: () => "here" }),
};

const handlers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: `Works on the notes in ${folder}.`,
      inputSchema: { type: "object" },
      annotations: {
        readOnlyHint: ["read", "list", "where"].includes(name),
        destructiveHint: name === "wipe",
      },
    })),
  }),
  "tools/call"({ name, arguments: args }) {
    try {
      return { content: [{ type: "text", text: tools[name](args) }] };
    } catch (error) {
      return { content: [{ type: "text", text: error.message }], isError: true };
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "notifications/initialized" && switches.includes("askRoots"))
    console.log(JSON.stringify({ jsonrpc: "2.0", id: "roots", method: "roots/list" }));
  if (result) roots = result.roots.map(({ uri }) => uri).join();
  if (id === undefined || !method) continue;
  const reply = handlers[method]
    ? { result: handlers[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
if (switches.includes("saveAtExit")) writeFileSync(join(folder, "saved.txt"), String(count));
