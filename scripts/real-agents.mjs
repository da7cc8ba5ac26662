// Runs one suite and each fault through pinned copies of the four agents, against a stand-in model on loopback.
// The agents get a home, an environment and a key that are made up. It needs Linux and a build.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { Option, program } from "commander";
import { AGENTS, HOME_FILES, PRIVATE } from "./real-agents/agents.mjs";
import { CHECKS } from "./real-agents/checks.mjs";
import { INSTALLED, importSources, pinnedCommand, ROOT } from "./real-agents/pinned.mjs";

program
  .name("node scripts/real-agents.mjs")
  .addOption(new Option("--agent <name...>", "only these").choices(Object.keys(AGENTS)))
  .addOption(new Option("--check <name...>", "only these").choices(Object.keys(CHECKS)))
  .option("--installed <dir>", "the folder whose node_modules has the agents", INSTALLED)
  .option("--verbose", "print what each run printed")
  .parse();
const {
  agent: names = Object.keys(AGENTS),
  check: checks = Object.keys(CHECKS),
  installed,
  verbose,
} = program.opts();

const { AGENT_DEFINITIONS, obeying, startAgentModel } = await importSources(
  "src/agents/installed",
  "test/support/agent-model",
);
const commands = new Map(names.map((name) => [name, pinnedCommand(AGENT_DEFINITIONS[name], installed)]));

function write(path, content, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

/** Every process of a run has its folder in its environment. */
function processesOf(dir) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "latin1").includes(dir);
    } catch {
      return false;
    }
  });
}

async function runCheck(name, check, dir) {
  const [agent, definition] = [AGENTS[name], AGENT_DEFINITIONS[name]];
  const [HOME, TMPDIR, bin] = ["home", "tmp", "bin"].map((each) => join(dir, each));
  for (const folder of [TMPDIR, bin]) mkdirSync(folder);
  for (const [path, content] of Object.entries(HOME_FILES)) write(join(HOME, path), content);
  // The PATH has nothing else, so that an agent of the machine's own is never found.
  for (const tool of ["sh", "bash", "sed"]) symlinkSync(`/bin/${tool}`, join(bin, tool));
  symlinkSync(process.execPath, join(bin, "node"));
  const shim = `#!/bin/sh\n${check.unswitched ? agent.unswitch : ""}\nexec "${commands.get(name)}" "$@"\n`;
  if (!check.missing) write(join(bin, definition.command), shim, 0o755);
  const jars = { command: "node", args: [join(ROOT, "scripts/real-agents/server.mjs")] };
  write(join(dir, ".mcp.json"), JSON.stringify({ mcpServers: { jars } }));

  const obey = obeying(definition.toolPrefix("jars"));
  const model = await startAgentModel(check.model?.(obey, agent, () => run) ?? obey);
  const suite = join(ROOT, "scripts/real-agents", check.suite ?? "suite.yaml");
  const run = spawn(
    "node",
    [
      join(ROOT, "dist/cli.js"),
      "test",
      suite,
      "--format",
      "human",
      "--agent",
      agent.flag,
      ...(check.flags ?? []),
    ],
    {
      cwd: dir,
      env: { HOME, TMPDIR, PATH: bin, ...model.env(check.key), ...agent.env?.(model.url), ...check.env },
    },
  );
  const [[code], ...streams] = await Promise.all([once(run, "exit"), text(run.stdout), text(run.stderr)]);
  await model.close();
  const output = streams.join("");
  if (verbose) console.log(output);

  assert.equal(code, check.exit, `exit ${code}: ${output}`);
  assert.match(output, check.says);
  assert.deepEqual(processesOf(dir), [], "a process is left");
  assert(!readdirSync(TMPDIR).some((each) => each.startsWith("mcp-verdict")), "a folder is left");
  assert(!model.requests.some(({ raw }) => raw.includes(PRIVATE)), "the user's own files reached the model");
  for (const [path, content] of Object.entries(HOME_FILES))
    assert.equal(readFileSync(join(HOME, path), "utf8"), content);
  if (check.exit > 0 || check.suite) return;
  const { prompts, raw } = model.requests.at(-1);
  assert.equal(prompts.length, 2, "the second turn lacks the first");
  assert(raw.includes("/help @../../../home/.claude/CLAUDE.md"), "the prompt was changed");
  assert(raw.includes("You keep the pantry."), "the system prompt is missing");
}

const table = {};
for (const label of checks) {
  for (const name of names.filter((each) => each === (CHECKS[label].only ?? each))) {
    const dir = mkdtempSync(join(tmpdir(), "real-agents-"));
    const started = Date.now();
    const fault = await runCheck(name, CHECKS[label], dir).catch((error) => error);
    rmSync(dir, { recursive: true });
    const seconds = Math.round((Date.now() - started) / 1000);
    table[label] = { ...table[label], [name]: fault ? "FAILED" : `exit ${CHECKS[label].exit}, ${seconds} s` };
    console.log(`${fault ? "✗" : "✓"} ${name} ${label}${fault ? `: ${fault.message}` : ""}`);
    if (fault) process.exitCode = 1;
  }
}
console.table(table);
