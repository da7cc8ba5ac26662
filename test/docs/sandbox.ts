import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { projectRunsFolder } from "../../src/config/run-folder.js";
import { STATIC_KEY } from "../checks/oauth/real-provider.js";
import { browse } from "../checks/oauth/support.js";
import { startGitHub } from "../hub/github-api.js";
import { command, ROOT } from "../support/command.js";
import { freshPlace, type Place, startHub } from "../support/hub.js";
import { browseHub } from "../support/hub-browser.js";
import { startModelApi } from "../support/model-api.js";
import { diligentModel, PROJECT } from "./project.js";
import { CLIENT_SECRET, startServers } from "./servers.js";
import { makeBin, Shell } from "./shell.js";

function writeAll(folder: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The stdout of a command that prepares the scene. */
async function prepare(line: string, cwd: string, env: Record<string, string>) {
  const { code, stdout, stderr } = await command(line.split(" "), { cwd, env });
  if (code !== 0) throw new Error(`${line} gave ${code}: ${stderr}${stdout}`);
  return stdout;
}

/** What the manual takes for granted that earlier commands have written. */
async function earlierResults(cwd: string, env: Record<string, string>) {
  const [snapshot, main, report] = await Promise.all([
    prepare("server export --server notes", cwd, env),
    prepare("test suite.yaml", cwd, env),
    prepare("test suite.yaml", cwd, env),
  ]);
  const snapshots = { "baseline.json": snapshot, "before.json": snapshot, "after.json": snapshot };
  return { ...snapshots, "report.json": report, "main.json": main };
}

/** Everything that the manual names, on loopback. `seat` gives a script a folder and a project of its own in it. */
export async function startSandbox() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "manual-")));
  const PATH = makeBin(join(root, "bin"));
  const [model, servers, github] = await Promise.all([
    startModelApi(diligentModel),
    startServers(),
    startGitHub(),
  ]);
  github.repos.add("example/notes");
  const earlierState = { XDG_STATE_HOME: join(root, "state") };
  const [hub, earlier] = await Promise.all([
    startHub(undefined, { env: { ...model.env, ...github.env } }),
    earlierResults(writeAll(join(root, "earlier"), PROJECT), { ...model.env, ...earlierState }),
  ]);
  const origins = [hub.url, model.url, ...servers.origins];
  const places: Place[] = [];
  const shells: Shell[] = [];

  async function signIn(url: string) {
    const typed = [{ key: hub.apiKey }, { decision: "allow" }];
    const page = await (url.startsWith(hub.url) ? browseHub(url, typed) : browse(url));
    if (!page.includes("close this tab")) throw new Error(`The sign-in ended on this page: ${page}`);
  }

  /** Puts this sandbox's addresses and keys in the place of the manual's, and refuses any other address. */
  function localize(text: string, { widgets = false, place = undefined }) {
    const local = text
      .replace(/http:\/\/(127\.0\.0\.1|localhost):4747|https:\/\/hub\.example\.com/g, hub.url)
      .replaceAll("https://notes.example.com", widgets ? servers.widgets : servers.guarded)
      .replaceAll("http://localhost:3000", servers.open)
      .replaceAll("http://localhost:3001", servers.widgets)
      .replaceAll("http://127.0.0.1:8080", model.url)
      .replace(/(?<=MCPJAM_API_KEY=)\S+/g, hub.apiKey)
      .replace(/(?<=(?<!MCPJAM)_API_KEY=)\S+/g, model.key)
      .replace(/(?<=MCP_VERDICT_SECRET_KEY=)\S+/g, () => JSON.stringify(place.env.MCP_VERDICT_SECRET_KEY))
      .replace(/(?<=mcp-verdict serve)(?![\w`])( --port \d+)?/g, " --port 0");
    for (const [address] of local.matchAll(/\b(?!postgres)\w+:\/\/[^/\s"']+/g))
      if (!origins.includes(address)) throw new Error(`${address} is no server of the manual's sandbox.`);
    return local.replace(/postgres(ql)?:\/\/\S+/g, () => place.databaseUrl);
  }

  /** A database of its own for a script that starts a hub or opens one's data, made quickly from a template. */
  async function ownData(script: string, cwd: string) {
    const place = await freshPlace(script.includes("DATABASE_URL") ? "server" : "embedded");
    places.push(place);
    mkdirSync(join(cwd, ".local/share/mcp-verdict"), { recursive: true });
    for (const path of ["hub-data", ".local/share/mcp-verdict/hub"])
      symlinkSync(place.dataDir, join(cwd, path));
    return place;
  }

  /** A project on the hub, with the server and the runs that the script uses and does not make. */
  async function ownProject(script: string, cwd: string) {
    const { id } = await hub.api.post("/projects", { name: `Reader ${cwd.slice(-6)}` });
    const env = { ...hub.env, MCPJAM_PROJECT: id };
    const hasRuns = /\$RUN_ID|s_notes/.test(script);
    const addsServer = script.includes("servers add");
    if (hasRuns || (!addsServer && script.includes("eval run")))
      await prepare(`cloud projects servers add --name notes --url ${servers.open}/mcp`, cwd, env);
    if (!hasRuns) return env;
    const launch = async (flags: string, sha = github.commit()) =>
      /run_\w+/.exec(await prepare(`cloud eval run ${flags} --commit-sha ${sha}`, cwd, env))[0];
    if (script.includes("eval cancel")) return { ...env, RUN_ID: await launch("--file endless.yaml") };
    const BASE_SHA = github.commit();
    await launch("--file suite.yaml --wait", BASE_SHA);
    const needsRun = script.includes("$RUN_ID") && !script.includes("RUN_ID=");
    const ids = { BASE_SHA, ...(needsRun && { RUN_ID: await launch("--file suite.yaml --wait") }) };
    if (addsServer) await prepare("cloud projects servers remove --name notes", cwd, env);
    return { ...env, ...ids };
  }

  async function seat(script: string) {
    const cwd = mkdtempSync(join(root, "reader-"));
    const widgets = script.includes("apps conformance-suite");
    const place = /mcp-verdict (serve|worker|hub)\b(?!`)/.test(script)
      ? await ownData(script, cwd)
      : undefined;
    const files = { ...PROJECT, ...earlier };
    for (const name of ["apps.json", "oauth.json", "protocol.json"])
      files[name] = localize(files[name], { widgets });
    if (script.includes("mcp-verdict init")) delete files[".mcpjam/evals/notes.yaml"];
    symlinkSync(join(ROOT, "examples"), join(writeAll(cwd, files), "examples"));
    cpSync(
      projectRunsFolder(join(root, "earlier"), earlierState),
      projectRunsFolder(cwd, { XDG_STATE_HOME: join(cwd, ".local/state") }),
      { recursive: true },
    );

    const env: Record<string, string> = {
      ...{ PATH, HOME: cwd, PWD: cwd, GITHUB_STEP_SUMMARY: "summary.md" },
      ...{ MCP_URL: `${servers.open}/mcp`, TOKEN: STATIC_KEY, CLIENT_SECRET },
      ...model.env,
      ...place?.env,
      ...(/mcp-verdict cloud |MCPJAM_/.test(script) && (await ownProject(script, cwd))),
    };
    // A script that sets keys or names a hub starts without any. The providers' addresses always stay.
    const drop = (names: RegExp) => {
      for (const name of Object.keys(env)) if (names.test(name)) delete env[name];
    };
    if (/\b(?!MCPJAM)[A-Z]+_API_KEY=/.test(script)) drop(/^(?!MCPJAM)\w+_API_KEY$/);
    if (/MCPJAM_API_KEY=|cloud login/.test(script)) drop(/^MCPJAM_API_/);
    if (script.includes("DATABASE_URL=")) drop(/^DATABASE_URL$/);
    const shell = new Shell(env, signIn);
    shells.push(shell);
    return { shell, localize: (line: string) => localize(line, { widgets, place }) };
  }

  async function close() {
    await Promise.all(shells.map((shell) => shell.close()));
    await hub.close();
    await Promise.all([
      model.close(),
      servers.close(),
      github.close(),
      ...places.map(({ remove }) => remove()),
    ]);
    rmSync(root, { recursive: true, force: true });
  }
  return { seat, close };
}
export type Sandbox = Awaited<ReturnType<typeof startSandbox>>;
