import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KEY } from "../stand-ins/script.mjs";
import { deadEndProxy } from "./isolation.mjs";
import { planOf } from "./jobs.mjs";

const LIMIT_MS = 300_000;

/** Throws unless the contestant did the whole job and no less. */
function verify(run, plan) {
  const demand = (holds, what, expected) => {
    if (!holds) throw new Error(`${what}: ${run[what]}, expected ${expected}`);
  };
  for (const what of ["passes", "writes"]) demand(run[what] === plan[what], what, plan[what]);
  demand(run.refusals.length === 0, "refusals", "none");
  // Only a contestant that rehearses may repeat a read, or make the model calls that it owns up to.
  const reads =
    run.discarded === undefined ? run.toolCalls === plan.toolCalls : run.toolCalls >= plan.toolCalls;
  demand(reads, "toolCalls", plan.toolCalls);
  const extra = run.modelCalls - plan.modelCalls;
  demand(extra >= 0 && extra <= (run.discarded ?? 0), "modelCalls", plan.modelCalls);
  if (plan.modelCalls > 0) demand(run.fewestTools === plan.tools, "fewestTools", plan.tools);
}

/** A stdio server is the contestant's to start. One over HTTP is up before the clock starts. */
async function openServer(settings) {
  const [script, options] = [join(import.meta.dirname, "../stand-ins/server.mjs"), JSON.stringify(settings)];
  if (!settings.http) return { server: { command: process.execPath, args: [script, options] } };
  const child = fork(script, [options]);
  const [url] = await once(child, "message");
  return { server: { url }, child };
}

async function time({ args, exit = 0 }, folder, env) {
  const files = ["stdout", "stderr"].map((name) => openSync(join(folder, name), "w"));
  const preload = ["--require", join(import.meta.dirname, "usage.cjs")];
  const options = { cwd: folder, env, stdio: ["ignore", ...files], timeout: LIMIT_MS, killSignal: "SIGKILL" };
  const start = performance.now();
  const [code, signal] = await once(spawn(process.execPath, [...preload, ...args], options), "exit");
  const seconds = (performance.now() - start) / 1000;
  for (const file of files) closeSync(file);
  if (code !== exit) throw new Error(`it ended with ${code ?? signal}`);
  return seconds;
}

/**
 * One verified run in a folder of its own. A contestant is `{label, prepare, read, peer?, plan?, folder?}`:
 * `prepare` writes its input and gives Node's `{args, env?, exit?}`, `read` takes `passes` from its standard
 * output, and `plan` replaces counts that it is not meant to reach. Those with one `folder` share their stored runs.
 */
export async function measure(contestant, job, { api, scratch, product }) {
  const folder = contestant.folder ?? mkdtempSync(join(scratch, "run-"));
  const text = (name) => readFileSync(join(folder, name), "utf8");
  const write = (name, content) => {
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    return name;
  };
  const settings = { tools: 40, ...job.server, log: join(folder, write("calls.log", "")) };
  const { server, child } = await openServer(settings);
  const { env, ...program } = contestant.prepare({ job, server, product, write });
  await api.reset(job.model);
  try {
    const seconds = await time(program, folder, {
      PATH: process.env.PATH,
      HOME: join(scratch, "home"),
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: api.url,
      ...(contestant.peer && (await deadEndProxy())),
      ...env,
    });
    const calls = text("calls.log").split("\n").slice(0, -1);
    const writeLog = calls.filter((call) => call.startsWith("put_value "));
    const run = {
      seconds,
      ...JSON.parse(text("usage.json")),
      ...(await api.reset()),
      ...contestant.read(text("stdout")),
      toolCalls: calls.length,
      writes: writeLog.length,
      writeLog,
    };
    verify(run, { ...planOf(job), tools: settings.tools, ...contestant.plan });
    if (!contestant.folder) rmSync(folder, { recursive: true });
    return run;
  } catch (cause) {
    const message = `${contestant.label} did not do the job: ${cause.message}. Its output is in ${folder}.`;
    throw new Error(`${message}\n${text("stderr").slice(-2000)}`);
  } finally {
    child?.kill();
  }
}
