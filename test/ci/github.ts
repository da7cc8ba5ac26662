// Runs a workflow's steps as GitHub's runner does, as far as the recipes and the Action need.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "../support/command.js";
import type { GitHubApi } from "./github-api.js";
import type { ActionsCache } from "./github-cache.js";
import { CLI, filesIn, type JobResult, machine, readYaml } from "./machine.js";

export const REPOSITORY = "example/pantry";

export interface GitHubRun {
  cwd: string;
  /** Both `vars` and `secrets`. A step sees only those that it asks for. */
  settings?: Record<string, string>;
  /** The runner's own environment. It also replaces a job's variable of the same name. */
  env?: Record<string, string>;
  /** The event's payload. With `pull_request` it is one. */
  event?: Record<string, unknown>;
  matrix?: object;
  api?: GitHubApi;
  tools?: Record<string, string>;
  /** Run the install steps of the Action in `source`, and do not take the built command in their place. */
  install?: { source: string; cache: ActionsCache };
}

function evaluate(expression: string, contexts: object, failed: boolean) {
  const lookUp = (path: string) => path.split(".").reduce((value, key) => value?.[key], contexts);
  const functions = {
    get: (path) => lookUp(path) ?? "",
    toJSON: (value) => JSON.stringify(value || null, null, 2),
    always: () => true,
    cancelled: () => false,
    success: () => !failed,
  };
  const code = expression.replace(/'[^']*'|([a-z][\w.-]*)(\()?/gi, (all, path, call) =>
    path && !call ? `get("${path}")` : all,
  );
  return new Function(...Object.keys(functions), `return ${code}`)(...Object.values(functions));
}

function condition(text = "success()") {
  const bare = text.replace(/^\$\{\{(.*)\}\}$/, "$1");
  return /(always|cancelled|success)\(/.test(bare) ? bare : `success() && (${bare})`;
}

export async function runGitHubJob(workflow, run: GitHubRun) {
  const { cwd, settings = {}, event = {}, matrix, api } = run;
  const [[id, job]] = Object.entries<Record<string, never>>(workflow.jobs);
  const { temp, bash, log } = machine(run.tools);
  const eventFile = join(temp, "event.json");
  writeFileSync(eventFile, JSON.stringify(event));
  const runnerEnv = {
    GITHUB_ACTIONS: "true",
    GITHUB_API_URL: api?.url ?? "",
    GITHUB_SERVER_URL: "https://github.example",
    GITHUB_REPOSITORY: REPOSITORY,
    GITHUB_EVENT_NAME: event.pull_request ? "pull_request" : "push",
    GITHUB_EVENT_PATH: eventFile,
    GITHUB_JOB: id,
    RUNNER_ARCH: "X64",
    RUNNER_OS: "Linux",
    RUNNER_TEMP: temp,
    ...run.env,
  };
  const github = { event, token: api?.tokenFor(workflow.permissions) };
  const artifacts: Record<string, Record<string, string>> = {};
  const path: string[] = [];
  let summary = "";

  async function shell(step, env, folder) {
    const files = mkdtempSync(join(temp, "step-"));
    const names = ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"];
    for (const name of names) writeFileSync(join(files, name), "");
    const paths = Object.fromEntries(names.map((name) => [name, join(files, name)]));
    // Only a step that names its shell gets pipefail.
    const flags = step.shell === "bash" ? ["-e", "-o", "pipefail"] : ["-e"];
    const code = await bash(flags, step.run, resolve(cwd, folder), { ...env, ...paths }, path);
    const [outputs, added, text] = names.map((name) => readFileSync(paths[name], "utf8"));
    path.unshift(...added.split("\n").filter(Boolean));
    summary += text;
    return {
      code,
      outputs: Object.fromEntries([...outputs.matchAll(/^(.*?)=(.*)$/gm)].map((m) => m.slice(1))),
    };
  }

  function upload(inputs) {
    const files = filesIn(resolve(cwd, inputs.path));
    if (Object.keys(files).length === 0) return { code: inputs["if-no-files-found"] === "error" ? 1 : 0 };
    if (inputs.name in artifacts || /[":<>|*?\r\n\\/]/.test(inputs.name) || api?.refusesUploads)
      return { code: 1 };
    artifacts[inputs.name] = files;
    return { code: 0 };
  }

  async function composite(folder, given, env) {
    const action = readYaml(join(folder, "action.yml"));
    const defaults = Object.entries(action.inputs ?? {}).map(([name, input]) => [name, input.default]);
    const inputs = { ...fill(Object.fromEntries(defaults), { github }), ...given };
    // An action sees neither secrets nor vars.
    const contexts = { github, matrix, inputs };
    const { code, steps } = await runSteps(action.runs.steps, contexts, {
      ...env,
      GITHUB_ACTION_PATH: join(run.install?.source ?? ROOT, folder),
    });
    const values = Object.entries(action.outputs ?? {}).map(([name, { value }]) => [name, value]);
    return { code, outputs: fill(Object.fromEntries(values), { steps }) };
  }

  function perform(step, contexts, env) {
    if (["locate", "install"].includes(step.id) && !run.install)
      return { code: 0, outputs: { present: "true", cli: CLI } };
    if (step.run)
      return shell(step, env, fill({ folder: step["working-directory"] ?? "." }, contexts).folder);
    const inputs = fill(step.with, contexts);
    const [, own] = /^YOUR_ORG\/mcp-verdict\/?(.*)@/.exec(step.uses) ?? [];
    if (own !== undefined) return composite(own, inputs, env);
    if (step.uses.startsWith("actions/upload-artifact@")) return upload(inputs);
    const [, cacheStep] = /^actions\/cache\/(restore|save)@/.exec(step.uses) ?? [];
    const refs = event.pull_request ? ["pull", "main"] : ["main"];
    if (cacheStep) return run.install.cache[cacheStep](inputs, { temp, refs });
    if (/^actions\/(checkout|setup-node)@/.test(step.uses)) return { code: 0 };
    throw new Error(`No stand-in for ${step.uses}`);
  }

  async function runSteps(list, outer, env) {
    const steps = {};
    const contexts = { ...outer, steps, env };
    let code = 0;
    for (const step of list) {
      if (!evaluate(condition(step.if), contexts, code !== 0)) continue;
      const result = await perform(step, contexts, { ...env, ...fill(step.env, contexts) });
      steps[step.id] = { outputs: result.outputs, outcome: result.code === 0 ? "success" : "failure" };
      if (!step["continue-on-error"]) code ||= result.code;
    }
    return { code, steps };
  }

  const contexts = { github, matrix, secrets: settings, vars: settings };
  const { code, steps } = await runSteps(job.steps, contexts, { ...fill(job.env, contexts), ...runnerEnv });
  const published = Object.assign({}, ...Object.values(artifacts));
  // The runner does not print the line that names a secret.
  const result: JobResult = { code, log: log().replace(/^::add-mask::.*\n/gm, ""), published };
  return { ...result, artifacts, summary, steps };
}

function fill(templates = {}, contexts = {}): Record<string, string> {
  const text = (value) =>
    String(value).replace(/\$\{\{(.*?)\}\}/g, (_, inner) => evaluate(inner, contexts, false));
  return Object.fromEntries(Object.entries(templates).map(([name, value]) => [name, text(value)]));
}
