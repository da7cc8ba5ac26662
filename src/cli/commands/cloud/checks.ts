import { path } from "../../../cloud/client.js";
import { HubError } from "../../../cloud/errors.js";
import { fetchSuites, findSuite } from "../../../cloud/runs.js";
import {
  type CheckRepo,
  type CommitCheck,
  checkRepo,
  checkRepos,
  connectRequest,
} from "../../../cloud/wire/checks.js";
import { deleted } from "../../../cloud/wire/common.js";
import { usageError } from "../../../core/errors.js";
import { printableLine } from "../../../core/terminal.js";
import { listSome, plural } from "../../../core/text.js";
import {
  type CloudFlags,
  connectToNamedProject,
  connectToProject,
  projectRef,
} from "../../cloud/connection.js";
import { moment, table } from "../../cloud/table.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

interface RepoFlags {
  suite: string;
  repo: string;
}

function reposPath(projectId: string): string {
  return path`/projects/${projectId}/eval-check-repos`;
}

function policyText({ outagePolicy }: CheckRepo): string {
  return outagePolicy.replace("_", "-");
}

function problemLines({ commitSha, problem, retryAt }: CommitCheck): string[] {
  const next = retryAt === null ? "No more tries are planned." : `Next try: ${moment(retryAt)}.`;
  return problem ? [printableLine(`${commitSha.slice(0, 8)}: ${problem.replace(/\.?$/, ".")} ${next}`)] : [];
}

function repoText(item: CheckRepo, suiteName: string): string {
  const { repo, recent, unpublished } = item;
  const rows = recent.map(({ commitSha, name, shown, delivery }) => [
    commitSha.slice(0, 8),
    name,
    shown?.replace("_", " ") ?? "nothing",
    delivery,
  ]);
  const behind = unpublished > 0 ? `; ${plural(unpublished, "check")} unpublished` : "";
  const checks = table(
    ["COMMIT", "CHECK", "ON GITHUB", "DELIVERY"],
    rows,
    "No run has carried a commit yet.",
  );
  const lines = [...checks.split("\n"), ...new Set(recent.flatMap(problemLines))];
  return [printableLine(`${repo}: ${suiteName} (${policyText(item)})${behind}`), ...lines].join("\n  ");
}

export async function list(flags: CloudFlags): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const [checks, suites] = await Promise.all([
    client.get(reposPath(project.id), checkRepos),
    fetchSuites(client, project.id),
  ]);
  const { available, items, connectable } = checks;
  const names = new Map(suites.map(({ id, name }) => [id, name]));
  const installed = listSome(connectable?.map(({ repo }) => repo) ?? [], 20) || "no repository";
  return show(
    flags,
    { project: projectRef(project), checks },
    ...items.map((item) => `${repoText(item, names.get(item.suiteId) ?? item.suiteId)}\n`),
    items.length === 0 &&
      `The project ${project.name} has no connected repository. Connect one: mcp-verdict cloud eval checks connect --help`,
    !available &&
      "The hub has no GitHub App, and publishes nothing. Start it with MCP_VERDICT_GITHUB_APP_ID and MCP_VERDICT_GITHUB_PRIVATE_KEY.",
    connectable !== null && `The App is installed on ${installed}.`,
  );
}

export async function connect(flags: CloudFlags & RepoFlags & { outagePolicy: string }): Promise<number> {
  const { data: repo, error } = connectRequest.shape.repo.safeParse(flags.repo);
  if (error)
    throw usageError("--repo does not name a repository.", "Give it as owner/name, and not as a URL.");
  const { client, project } = await connectToNamedProject(flags);
  const suite = await findSuite(client, project.id, flags.suite);
  const body = { suiteId: suite.id, repo, outagePolicy: flags.outagePolicy.replace("-", "_") };
  const check = await client.send("POST", reposPath(project.id), checkRepo, { body });
  return show(
    flags,
    { project: projectRef(project), check },
    `Connected ${printableLine(suite.name)} to ${check.repo} (${policyText(check)}).`,
    `From now on, each run that carries a commit gets a check whose name begins "${check.checkName}".`,
  );
}

export async function disconnect(flags: CloudFlags & RepoFlags): Promise<number> {
  const { client, project } = await connectToNamedProject(flags);
  const suite = await findSuite(client, project.id, flags.suite);
  const name = printableLine(suite.name);
  const own = (await client.get(reposPath(project.id), checkRepos)).items.filter(
    ({ suiteId }) => suiteId === suite.id,
  );
  const check = own.find(({ repo }) => repo.toLowerCase() === flags.repo.trim().toLowerCase());
  if (!check) {
    const others = own.length > 0 ? ` It is connected to ${listSome(own.map(({ repo }) => repo))}.` : "";
    throw new HubError({ code: "NOT_FOUND", message: `${name} is not connected to ${flags.repo}.${others}` });
  }
  const reply = await client.send("DELETE", reposPath(project.id) + path`/${check.id}`, deleted);
  return show(
    flags,
    { project: projectRef(project), check, ...reply },
    `Disconnected ${name} from ${check.repo}. Its checks on GitHub stay as they are, waived ones too.`,
    check.unpublished > 0 && `${plural(check.unpublished, "check")} will never be published.`,
  );
}
