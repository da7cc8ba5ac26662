import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { usageError } from "../core/errors.js";
import { fromJson } from "../core/exact-json.js";
import { readTextNow } from "../core/files.js";
import { ambiguousCommit, isAbbreviation, SHA } from "./commits.js";

const MAX_LENGTH = 512;

export interface CiMetadata {
  provider?: string;
  commitSha?: string;
  branch?: string;
  pipelineId?: string;
  jobId?: string;
  runUrl?: string;
}

type Env = Readonly<Record<string, string | undefined>>;
/** For each field, the variables that may hold it, in order. */
type Variables = Partial<Record<Exclude<keyof CiMetadata, "provider">, string>>;

const PROVIDERS: [provider: string, trigger: string, variables: Variables][] = [
  [
    "github_actions",
    "GITHUB_ACTIONS",
    { commitSha: "GITHUB_SHA", branch: "GITHUB_HEAD_REF GITHUB_REF_NAME", jobId: "GITHUB_JOB" },
  ],
  [
    "gitlab_ci",
    "GITLAB_CI",
    {
      // In a merged results pipeline, the second is a merge commit that no branch has.
      commitSha: "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA CI_COMMIT_SHA",
      branch: "CI_COMMIT_BRANCH CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
      pipelineId: "CI_PIPELINE_ID",
      jobId: "CI_JOB_ID",
      runUrl: "CI_PIPELINE_URL",
    },
  ],
  [
    "circleci",
    "CIRCLECI",
    {
      commitSha: "CIRCLE_SHA1",
      branch: "CIRCLE_BRANCH",
      pipelineId: "CIRCLE_WORKFLOW_ID",
      jobId: "CIRCLE_JOB",
      runUrl: "CIRCLE_BUILD_URL",
    },
  ],
  [
    "buildkite",
    "BUILDKITE",
    {
      commitSha: "BUILDKITE_COMMIT",
      branch: "BUILDKITE_BRANCH",
      pipelineId: "BUILDKITE_BUILD_ID",
      jobId: "BUILDKITE_JOB_ID",
      runUrl: "BUILDKITE_BUILD_URL",
    },
  ],
  [
    "jenkins",
    "JENKINS_URL",
    {
      commitSha: "GIT_COMMIT",
      // For a pull request, `BRANCH_NAME` is like PR-7.
      branch: "CHANGE_BRANCH BRANCH_NAME GIT_LOCAL_BRANCH GIT_BRANCH",
      pipelineId: "BUILD_TAG",
      jobId: "JOB_NAME",
      runUrl: "BUILD_URL",
    },
  ],
  [
    "vercel",
    "VERCEL",
    {
      commitSha: "VERCEL_GIT_COMMIT_SHA",
      branch: "VERCEL_GIT_COMMIT_REF",
      pipelineId: "VERCEL_DEPLOYMENT_ID",
    },
  ],
  ["netlify", "NETLIFY", { commitSha: "COMMIT_REF", branch: "HEAD BRANCH", pipelineId: "BUILD_ID" }],
  ["ci", "CI", {}],
];

function isOff(value: string | undefined): boolean {
  return /^(?:0|false)$/i.test(value?.trim() ?? "");
}

/** Not `pull_request_target`, which checks out the base, so that its result says nothing of the head. */
const MERGING_EVENTS = ["pull_request", "pull_request_review", "pull_request_review_comment"];

/** On an open pull request `GITHUB_SHA` is a trial merge, which is replaced whenever the base moves. */
function pullRequestHead({ GITHUB_EVENT_NAME: event = "", GITHUB_EVENT_PATH: path }: Env): Revision {
  if (!MERGING_EVENTS.includes(event) || !path) return {};
  try {
    const { merged, head, base } = fromJson(readTextNow(path, "the event file")).pull_request;
    if (merged) return { branch: base.ref };
    // A fork's `main` is not the repository's. Its label reads `owner:main`.
    const isFork = head.repo?.full_name !== base?.repo?.full_name;
    return { commitSha: head.sha, branch: (isFork && head.label) || head.ref };
  } catch {
    // A container may be given the variable without the file, and a label is no reason to fail a run.
    return {};
  }
}

function githubRun(env: Env): CiMetadata {
  const { GITHUB_RUN_ID: run, GITHUB_RUN_ATTEMPT: attempt, GITHUB_REPOSITORY: repo } = env;
  const server = env.GITHUB_SERVER_URL || "https://github.com";
  return {
    ...pullRequestHead(env),
    pipelineId: run && [run, attempt].filter(Boolean).join("."),
    runUrl: run && repo && `${server}/${repo}/actions/runs/${run}`,
  };
}

/** What the CI system says of this job. Undefined outside one, and with `MCPJAM_CI_AUTODETECT=0`. */
export function ciMetadataOf(env: Env): CiMetadata | undefined {
  if (isOff(env.MCPJAM_CI_AUTODETECT)) return undefined;
  const found = PROVIDERS.find(([, trigger]) => env[trigger]?.trim() && !isOff(env[trigger]));
  if (!found) return undefined;
  const [provider, , variables] = found;
  const read = (names: string): string | undefined =>
    names
      .split(" ")
      .map((name) => env[name]?.trim())
      .find(Boolean);
  const fields = [
    ...Object.entries(variables).map(([field, names]) => [field, read(names)]),
    ...Object.entries(provider === "github_actions" ? githubRun(env) : {}),
  ];
  const filled = fields.flatMap(([field, value]) => (value ? [[field, value.slice(0, MAX_LENGTH)]] : []));
  const ci: CiMetadata = { provider, ...Object.fromEntries(filled) };
  // Buildkite gives that for a build that was started by hand or on a schedule.
  if (ci.commitSha === "HEAD") delete ci.commitSha;
  if (provider === "jenkins" && ci.branch) ci.branch = ci.branch.replace(/^(?:refs\/remotes\/)?origin\//, "");
  return ci;
}

export type Revision = Pick<CiMetadata, "commitSha" | "branch">;

/** The lines that git prints. No git, no checkout and no commit yet all mean that there are none. */
async function askGit(args: string[], cwd: string): Promise<string[]> {
  const asked = promisify(execFile)("git", args, { cwd, timeout: 5000 });
  return (await asked.catch(() => undefined))?.stdout.split("\n").filter(Boolean) ?? [];
}

/** The whole SHA, which a GitHub check needs. What the checkout does not know stays as it is. */
async function expandCommit(given: string, cwd: string): Promise<string> {
  if (!SHA.test(given) || given.length >= 40) return given;
  const objects = await askGit(["rev-parse", `--disambiguate=${given}`], cwd);
  const peeled = objects.length > 0 ? await askGit(["rev-list", "--no-walk", ...objects], cwd) : [];
  const commits = peeled.filter((sha) => isAbbreviation(given, sha));
  if (commits.length > 1) throw usageError(ambiguousCommit(given, commits), "Give more of its SHA.");
  return commits[0] ?? given;
}

/** The commit and branch under test: each as given, else from the CI system, else from git. */
export async function detectRevision(given: Revision, env: Env, cwd: string): Promise<Revision> {
  const ci = ciMetadataOf(env);
  const named = given.commitSha?.trim() || ci?.commitSha;
  const branch = given.branch?.trim() || ci?.branch;
  if (isOff(env.MCPJAM_CI_AUTODETECT)) return { commitSha: named, branch };
  const commitSha = named && (await expandCommit(named, cwd));
  if (commitSha && branch) return { commitSha, branch };
  const [head, headBranch] = await askGit(["rev-parse", "HEAD", "--abbrev-ref", "HEAD"], cwd);
  // The checked-out branch says nothing of another commit.
  const onBranch = headBranch !== "HEAD" && (!commitSha || commitSha.toLowerCase() === head);
  return { commitSha: commitSha ?? head, branch: branch ?? (onBranch ? headBranch : undefined) };
}
