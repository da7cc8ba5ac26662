// Holds each host profile to what a pinned copy of its agent sends to a stand-in model on loopback. The agents get an
// empty home and environment, and a made-up key. Usage: node scripts/check-hosts.mjs [FOLDER_WITH_THE_AGENTS]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { answerOf, INSTRUCTIONS, startProbeServer, TOOLS } from "./hosts/probe-server.mjs";
import { AGENTS } from "./real-agents/agents.mjs";
import { INSTALLED, importSources, pinnedCommand } from "./real-agents/pinned.mjs";

const { AGENT_DEFINITIONS, startAgentModel, hostTemplate, visibleTools, Menu, treatmentOf, shownResult } =
  await importSources(
    ...["src/agents/installed", "test/support/agent-model", "src/servers/hosts", "src/servers/profiles/menu"],
    ...["src/servers/profiles/shown-result", "src/core/outcome-text"],
  );

const HOSTS = {
  "claude-code": { agent: "claude-code", env: () => ({ ENABLE_TOOL_SEARCH: "true" }) },
  codex: { agent: "codex", model: "gpt-5.5" },
  "gemini-cli": { agent: "gemini-cli", model: "gemini-2.5-pro" },
  opencode: {
    agent: "opencode",
    model: "anthropic/claude-sonnet-4-5",
    env: AGENTS.opencode.env,
  },
};
const CALLS = [
  ...[39_900, 40_000, 47_900, 48_100, 49_900, 50_100, 51_300, 99_000, 101_000].map((size) => [
    "sized",
    { size },
  ]),
  ["sized", { size: 30_000, lines: true }],
  ["halves", {}],
  ["fails", {}],
  ["strict", { count: "x" }],
];

/** Codex's search is an item of its own kind. */
function searchItem(args) {
  const item = { type: "tool_search_call", call_id: "search", execution: "client", arguments: args };
  const events = [
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "r" } },
  ];
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  return { status: 200, headers: { "content-type": "text/event-stream" }, body };
}

async function capture(id, menu) {
  const { agent, model: modelName, env } = HOSTS[id];
  const definition = AGENT_DEFINITIONS[agent];
  const bin = pinnedCommand(definition, process.argv[2] ?? INSTALLED);
  const { search } = menu.profile;
  const args = search && { query: "probe", [search.limitArgument]: 20 };
  const replies = [
    ...(search ? [id === "codex" ? searchItem(args) : { calls: [{ name: search.toolName, args }] }] : []),
    ...CALLS.map(([name, args]) => ({ calls: [{ name: menu.shownNames.get(name), args }] })),
  ];
  const model = await startAgentModel(() => replies.shift() ?? { text: "Done." });
  const server = await startProbeServer();
  const dir = mkdtempSync(join(tmpdir(), "check-hosts-"));
  const [HOME, cwd] = ["home", "work"].map((name) => mkdtempSync(join(dir, name)));
  const given = {
    HOME,
    TMPDIR: dir,
    PATH: dirname(process.execPath),
    NO_PROXY: "127.0.0.1",
    ...model.env(),
    ...env?.(model.url),
  };
  const setting = {
    dir,
    env: given,
    home: HOME,
    model: modelName,
    servers: { probe: server.url },
    timeoutMs: 30_000,
  };
  const launch = definition.launch(setting);
  for (const [path, content] of Object.entries(launch.files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    // opencode offers its resource tools only where reading is allowed.
    writeFileSync(join(dir, path), content.replace('"*":"deny"', '"*":"deny","read":"allow"'));
  }
  const run = spawn(bin, launch.args(), {
    cwd,
    env: { ...given, ...launch.env },
    stdio: ["pipe", "ignore", "ignore"],
    timeout: 60_000,
  });
  run.stdin.end(`${definition.promptLine?.("Go.") ?? "Go."}\n`);
  await once(run, "exit");
  await Promise.all([model.close(), server.close()]);
  rmSync(dir, { recursive: true, force: true });
  return { requests: model.requests, greetings: server.greetings };
}

/** Every function in a request, by its full name. */
function toolsIn({ raw }) {
  const { tools, input = [] } = JSON.parse(raw);
  const all = [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
    (tool) =>
      tool.functionDeclarations ??
      tool.tools?.map((each) => ({ ...each, name: `${tool.name}__${each.name}` })) ??
      tool,
  );
  return new Map(all.map((tool) => [tool.name, tool]));
}

/** To within two of the probe's marks, since our cuts split no word. */
function sameMarks(real, ours, letter) {
  const [a, b] = [real, ours].map((text) => text.match(new RegExp(`${letter}\\d{8}`, "g"))?.length ?? 0);
  assert(Math.abs(a - b) <= 2, `the agent shows ${a} marks, and the profile ${b}`);
}

function checksOf(host, menu, { requests, greetings }) {
  const [first, last] = [requests[0], requests.at(-1)];
  const checks = {
    greeting() {
      const { clientInfo, capabilities } = greetings.at(-1).params;
      assert.deepEqual(
        [clientInfo.name, clientInfo.version, capabilities],
        [...Object.values(host.clientInfo), host.capabilities],
      );
      const offered = greetings.map(
        ({ params }) => params.protocolVersion ?? params._meta["io.modelcontextprotocol/protocolVersion"],
      );
      assert.deepEqual(offered, host.protocolVersions.slice(0, offered.length));
    },
    "app-only tools": () => assert.equal(last.raw.includes("app_only"), host.showsAppOnlyTools === true),
    "hidden tools": () => {
      const offered = [...toolsIn(last).values()].map(({ description }) => description).join();
      for (const { shown } of [...menu.shadowed, ...menu.unfit])
        assert(!offered.includes(shown.description), shown.description);
    },
    instructions: () => sameMarks(first.raw, menu.instructions, "I"),
  };
  for (const { realName, shown, action, deferred } of menu.items) {
    checks[`tool ${realName}`] = () => {
      if (action) return assert(first.raw.includes(shown.name), "it is not offered");
      assert.equal(toolsIn(first).has(shown.name), !deferred, "deferral differs");
      const real = toolsIn(last).get(shown.name);
      assert(real, `there is no ${shown.name}`);
      sameMarks(real.description, shown.description, "D");
      const unworded = (schema) =>
        JSON.parse(JSON.stringify(schema, (key, value) => (key === "description" ? undefined : value)));
      assert.deepEqual(
        unworded(real.input_schema ?? real.parameters ?? real.parametersJsonSchema),
        unworded(shown.inputSchema),
      );
    };
  }
  for (const [at, [name, args]] of CALLS.entries()) {
    checks[`result of ${name} ${JSON.stringify(args)}`] = () => {
      // An agent may shorten old results, so each is read from the request that first holds it.
      const real = requests.at(at - CALLS.length).results.at(-1);
      if (name === "strict") return assert.equal(real.includes("GOT"), !host.profile.checksArguments);
      const outcome = { kind: "result", result: answerOf({ name, arguments: args }) };
      const ours = JSON.stringify(shownResult({ outcome, ...treatmentOf(outcome, host.profile.results) }));
      sameMarks(real, ours, "R");
      for (const half of ["TEXT_HALF", "DATA_HALF"])
        assert.equal(real.includes(half), ours.includes(half), half);
    };
  }
  return checks;
}

await Promise.all(
  Object.keys(HOSTS).map(async (id) => {
    const host = hostTemplate(id);
    const tools = visibleTools({ tools: TOOLS }, host).map((tool) => ({
      realName: tool.name,
      shown: { ...tool, server: "probe" },
    }));
    const menu = new Menu(
      tools,
      [{ name: "probe", instructions: INSTRUCTIONS, hasResources: true }],
      host.profile,
    );
    const checks = Object.entries(checksOf(host, menu, await capture(id, menu)));
    const faults = checks.flatMap(([label, check]) => {
      try {
        return check() ?? [];
      } catch (error) {
        return `  ${label}: ${error.message}`;
      }
    });
    console.log(
      [
        `${id} ${host.profile.version}: ${checks.length - faults.length} of ${checks.length} hold`,
        ...faults,
      ].join("\n"),
    );
    if (faults.length > 0) process.exitCode = 1;
  }),
);
