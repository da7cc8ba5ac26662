import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { freePort } from "../free-port.mjs";
import { CACHE, EXAMPLES } from "./examples.mjs";
import { install } from "./install.mjs";

async function untilListening(port, child) {
  for (let tries = 0; tries < 600 && child.exitCode === null; tries++) {
    const socket = connect(port, "127.0.0.1");
    const open = await once(socket, "connect").catch(() => false);
    socket.destroy();
    if (open) return;
    await sleep(100);
  }
  throw new Error(`The server did not listen on port ${port}.`);
}

/** A copy of an example under .cache/, with both versions of its server installed. */
export function openWorkspace(example, cli) {
  const cwd = join(CACHE, example.name, "work");
  const [current, previous] = [install(example, "current"), install(example, "previous")];
  const env = { ...process.env, SERVER_BIN: current, XDG_STATE_HOME: join(cwd, ".state") };
  rmSync(cwd, { recursive: true, force: true });
  cpSync(example.folder, cwd, { recursive: true });
  cpSync(join(EXAMPLES, "reset.sh"), join(cwd, "reset.sh"));
  const reset = () => execFileSync("sh", ["reset.sh"], { cwd, env });
  reset();

  /** Runs the command, keeps what it printed as NAME.txt, and returns its exit code and its JSON document. */
  async function run(name, args, more = {}) {
    const out = args[0] === "init" ? [] : ["--out", `${name}.json`];
    const child = spawn(process.execPath, [cli, ...args, ...out, "--format", "human"], {
      cwd,
      env: { ...env, ...more },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    writeFileSync(join(cwd, `${name}.txt`), stdout + stderr);
    const json = () => JSON.parse(readFileSync(join(cwd, `${name}.json`), "utf8"));
    return { code, json, log: join(cwd, `${name}.txt`) };
  }

  /** Serves over HTTP on loopback while `use` runs, and gives it the flags that reach the server. */
  async function serving(use) {
    const { entry, http } = example;
    const port = await freePort();
    const expand = (value) => value.replace("${SERVER_BIN}", current).replace("${workspaceFolder}", cwd);
    const own = Object.entries(entry.env ?? {}).map(([key, value]) => [key, expand(value)]);
    const child = spawn(
      expand(entry.command),
      http.args.map((arg) => arg.replace("PORT", port)),
      { cwd: join(cwd, entry.cwd ?? "."), env: { ...env, ...Object.fromEntries(own) }, stdio: "ignore" },
    );
    const ended = once(child, "close");
    try {
      await untilListening(port, child);
      return await use([
        "--url",
        `http://127.0.0.1:${port}${http.path}`,
        "--transport",
        http.transport ?? "http",
      ]);
    } finally {
      child.kill("SIGKILL");
      await ended;
    }
  }

  const readYaml = (file) => parse(readFileSync(join(cwd, file), "utf8"));
  return { run, reset, serving, readYaml, previous };
}
