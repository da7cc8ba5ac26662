// Runs a pipeline's jobs as GitLab's runner does, and stands in for the two routes of its API that the recipes call.
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { json, listen } from "../checks/oauth/support.js";
import { filesIn, type JobResult, machine } from "./machine.js";

export const GITLAB_TOKENS = {
  job: "glcbt-job-0123456789",
  read: "glpat-read-0123456789",
  api: "glpat-api-0123456789",
};

/**
 * Runs in order the jobs whose rules hold, up to the first that fails. They share `cwd`, as if by artifacts.
 * The folder `cache` is the runner's cache.
 */
export async function runGitLabPipeline(
  pipeline,
  cwd: string,
  variables: Record<string, string>,
  { cache, tools }: { cache?: string; tools?: Record<string, string> } = {},
): Promise<JobResult> {
  const { bash, log } = machine(tools);
  const predefined = {
    GITLAB_CI: "true",
    CI_DEFAULT_BRANCH: "main",
    CI_JOB_TOKEN: GITLAB_TOKENS.job,
    CI_PROJECT_ID: "7",
  };
  const published = {};
  let code = 0;
  for (const [name, own] of Object.entries<Record<string, never>>(pipeline)) {
    if (name.startsWith(".") || code !== 0) continue;
    const job = { ...pipeline[own.extends], ...own };
    const env = { ...predefined, ...pipeline[own.extends]?.variables, ...job.variables, ...variables };
    const side = (word: string) => (word.startsWith("$") ? env[word.slice(1)] : JSON.parse(word));
    if (!job.rules.some((rule) => new Set(rule.if.split(" == ").map(side)).size === 1)) continue;
    if (cache) cpSync(cache, cwd, { recursive: true });
    code = await bash(
      ["-e", "-o", "pipefail"],
      [...(job.before_script ?? []), ...job.script].join("\n"),
      cwd,
      env,
    );
    for (const path of cache && (code === 0 || job.cache.when === "always") ? job.cache.paths : []) {
      rmSync(join(cache, path), { recursive: true, force: true });
      cpSync(join(cwd, path), join(cache, path), { recursive: true });
    }
    const { when, paths = [], reports } = job.artifacts ?? {};
    if (code !== 0 && when !== "always") continue;
    for (const path of paths) Object.assign(published, filesIn(join(cwd, path)));
    if (code === 0 && reports && !existsSync(join(cwd, reports.junit)))
      throw new Error(`No ${reports.junit}`);
  }
  return { code, log: log(), published };
}

/** `reports` has, by branch, the report of the job `evals` in the latest successful pipeline. */
export async function startGitLabApi({ tier = "premium", reports = {}, variables = {} } = {}) {
  const storage = await listen((request, response) =>
    response.end(reports[decodeURIComponent(request.url.slice(1))]),
  );
  const server = await listen(async (request, response) => {
    const { authorization, "private-token": personal, "job-token": job } = request.headers;
    const token = personal || authorization?.replace("Bearer ", "") || job;
    if (!Object.values(GITLAB_TOKENS).includes(token))
      return json(response, 401, { message: "401 Unauthorized" });
    const [, key] = /^\/api\/v4\/projects\/7\/variables\/(\w+)$/.exec(request.url) ?? [];
    if (request.method === "PUT" && key in variables) {
      if (token !== GITLAB_TOKENS.api) return json(response, 403, { error: "insufficient_scope" });
      variables[key] = new URLSearchParams(await text(request)).get("value");
      return json(response, 200, { key, value: variables[key] });
    }
    if (token === GITLAB_TOKENS.job && tier === "free")
      return json(response, 404, { message: "404 Project Not Found" });
    const raw = /^\/api\/v4\/projects\/7\/jobs\/artifacts\/([^/]+)\/raw\/reports\/report\.json\?job=evals$/;
    const [, branch = ""] = raw.exec(request.url) ?? [];
    if (!reports[decodeURIComponent(branch)]) return json(response, 404, { message: "404 Not found" });
    response.writeHead(302, { location: `${storage.origin}/${branch}` }).end();
  });
  const api = { env: { CI_API_V4_URL: `${server.origin}/api/v4` }, storage, reports };
  return api;
}
