// Cuts the power under an embedded hub, and checks that it starts again with all that it had acknowledged.
// A cut is a copy of the disk's image, taken while the hub is paused. It needs Linux, root and loop devices.
//
//   node scripts/power-cut.mjs [--product DIR] [--cuts N] [--upgrade-from DIR]
//
// --product       the built checkout to try (this one)
// --cuts          how many under load (14), besides those in the first start and in checkpoints
// --upgrade-from  the built checkout of an older release, which fills the data folder first
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { callerOf, P, Stage } from "../bench/harness/hub.mjs";
import { startApi } from "../bench/harness/start-api.mjs";
import { Image } from "./power-cut/image.mjs";
import { checkMarks, countWhole, Load } from "./power-cut/load.mjs";

const { values } = parseArgs({
  options: {
    product: { type: "string", default: join(import.meta.dirname, "..") },
    cuts: { type: "string", default: "14" },
    "upgrade-from": { type: "string" },
  },
});
if (process.getuid?.() !== 0) throw new Error("Mounting an image needs root.");

const product = resolve(values.product);
const scratch = mkdtempSync(join(tmpdir(), "mcp-verdict-power-cut-"));
const api = await startApi(scratch);
const stage = new Stage({ product, scratch, api });
// So that the hub makes secret.key.
delete stage.env.MCP_VERDICT_SECRET_KEY;
const dataOf = (image) => join(image.folder, "new", "hub");

/** Runs `serve` for the time of `work`. Its `ready` gives what it printed. */
async function serving(checkout, image, flags, work) {
  const args = [join(checkout, "dist/cli.js"), "serve", "--port", "0", "--quiet", "--data", dataOf(image)];
  const child = spawn(process.execPath, [...args, ...flags], { env: stage.env });
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const exited = once(child, "close");
  const ready = Promise.race([
    once(child.stdout, "data").then(([line]) => JSON.parse(line)),
    exited.then(() => Promise.reject(new Error(`it does not start: ${stderr.slice(0, 200).trim()}`))),
  ]);
  try {
    return await work({ child, ready, stop: () => child.kill() && exited });
  } finally {
    child.kill("SIGKILL");
    await exited;
  }
}

/** The kernel may write any part of what is waiting, so the cuts take turns at what it had got to. */
const WRITTEN_EARLY = {
  nothing() {},
  "names and sizes"(image) {
    // Flushing any file commits the file system's journal, but not the other files' content.
    writeFileSync(join(image.folder, "other"), String(Date.now()), { flush: true });
  },
  "table pages"(image) {
    const tables = join(dataOf(image), "hub-db/base/5");
    if (existsSync(tables)) execFileSync("sync", readdirSync(tables), { cwd: tables });
  },
};

const disk = Image.create(join(scratch, "disk"), "2G");
const data = dataOf(disk);
const cuts = [];
const load = new Load();
let apiKey;
let registered = false;

async function cut(child, moment) {
  child.kill("SIGSTOP");
  // Replies that are on their way count too.
  await sleep(200);
  const acknowledged = { ...load.soFar(), apiKey, registered };
  const [early, write] = Object.entries(WRITTEN_EARLY)[cuts.length % 3];
  write(disk);
  const name = typeof moment === "function" ? moment() : moment;
  cuts.push({ moment: name, early, acknowledged, image: disk.copy(join(scratch, `cut-${cuts.length}`)) });
  child.kill("SIGCONT");
}

async function until(child, condition) {
  while (!condition()) {
    if (child.exitCode !== null) throw new Error("The hub ended.");
    await sleep(1);
  }
}

async function cutFirstStart(child) {
  const has = (name) => existsSync(join(data, name));
  const moments = {
    "an empty draft": () => has("hub-db.new") || has("hub-db"),
    "filling the draft": () => has("hub-db.new/base/1") || has("hub-db"),
    "the draft's own start": () => has("hub-db.new/global/pg_internal.init") || has("hub-db"),
    "the rename": () => has("hub-db"),
    migrations: () => has("hub-db/base/5/16400") || has("secret.key"),
    "secret.key": () => has("secret.key"),
  };
  for (const [moment, reached] of Object.entries(moments)) {
    await until(child, reached);
    await cut(child, `first start: ${moment}`);
  }
}

async function connect(ready) {
  const printed = await ready;
  apiKey ??= printed.apiKey;
  load.hub = callerOf({ ...printed, apiKey });
}

async function register() {
  const url = await stage.server(({ name }) => name === "put_value" && load.writes++);
  await load.hub(`${P}/servers`, { name: "inventory", url });
  registered = true;
}

/** Repeats each task for the time of `work`. */
async function under(tasks, work) {
  let going = true;
  const repeat = async (task) => {
    while (going) await task();
  };
  await Promise.all([...tasks.map(repeat), work().finally(() => (going = false))]);
}

async function cutUnderLoad(child) {
  const upload = () => load.upload().then(() => sleep(100));
  await under([upload, upload, () => load.hostedRun()], async () => {
    for (let left = Number(values.cuts); left > 0; left--) {
      const next = load.runs.length + 3;
      await until(child, () => load.runs.length >= next);
      await sleep(Math.random() * 100);
      await cut(child, "uploads and hosted runs");
    }
  });
}

/** A checkpoint writes the commits' states first and the control file last. */
async function cutCheckpoint(child) {
  const changed = (name) => statSync(join(data, "hub-db", name)).mtimeMs;
  const began = () => changed("pg_xact/0000") > changed("global/pg_control");
  // More than the log that calls for one, in case this build makes none.
  const enough = load.runs.length + 60;
  await under([() => load.upload(40)], async () => {
    await until(child, () => began() || load.runs.length > enough);
    for (const ms of [20, 0]) {
      await cut(child, () => (began() ? "in a checkpoint" : "large uploads"));
      await sleep(ms);
    }
    await until(child, () => !began());
    await cut(child, "large uploads");
  });
}

async function makeCuts() {
  const older = values["upgrade-from"];
  if (older) {
    await serving(resolve(older), disk, [], async ({ ready, stop }) => {
      await connect(ready).then(register);
      await Promise.all([load.hostedRun(), load.upload(), load.upload()]);
      await stop();
    });
  }
  await serving(product, disk, [], async ({ child, ready }) => {
    if (!older) await cutFirstStart(child);
    await connect(ready);
    await cut(child, older ? "upgraded" : "first start: the key is printed");
    if (!older) await register();
    await cutUnderLoad(child);
    if (!older) await cutCheckpoint(child);
  });
}

/** Starts the hub on a cut. Gives the runs that it holds whole, and throws for any other loss. */
function check({ image, acknowledged }) {
  return serving(product, image, ["--runs", "0"], async ({ ready, stop }) => {
    const printed = await ready;
    const key = acknowledged.apiKey ?? printed.apiKey;
    if (!key) throw new Error("no key was ever printed");
    const hub = callerOf({ ...printed, apiKey: key });
    const { items } = await hub(`${P}/servers`);
    if (acknowledged.registered && items.length === 0) throw new Error("the server is gone");
    const whole = await countWhole(hub, acknowledged);
    await new Load(hub).upload();
    await stop();
    if (acknowledged.writes > 0 && whole === acknowledged.runs.length)
      await checkMarks(join(dataOf(image), "hub-db"), acknowledged);
    return whole;
  });
}

try {
  await disk.use(makeCuts);
  console.log("| Cut | Written early | Runs acknowledged | Found whole | Result |\n|---|---|--:|--:|---|");
  let [failed, expected, found] = [0, 0, 0];
  for (const each of cuts) {
    const runs = each.acknowledged.runs.length;
    const { whole = 0, fault = whole < runs ? "runs are lost" : undefined } = await each.image
      .use(() => check(each))
      .then(
        (whole) => ({ whole }),
        (error) => ({ fault: error.message.replace(/\s+/g, " ") }),
      );
    rmSync(each.image.file);
    console.log(`| ${each.moment} | ${each.early} | ${runs} | ${whole} | ${fault ?? "ok"} |`);
    [failed, expected, found] = [failed + (fault ? 1 : 0), expected + runs, found + whole];
  }
  console.log(
    `\n${cuts.length - failed} of ${cuts.length} cuts survived; ${found} of ${expected} runs found.`,
  );
  process.exitCode = failed > 0 ? 1 : 0;
} finally {
  api.stop();
  await stage.stop();
  rmSync(scratch, { recursive: true });
}
