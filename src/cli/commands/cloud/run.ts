import { basename } from "node:path";
import { detectRevision, type Revision } from "../../../cloud/ci.js";
import type { HubClient } from "../../../cloud/client.js";
import { categoryOf } from "../../../cloud/errors.js";
import { type GroupLaunchOptions, type LaunchedGroup, launch, launchFile } from "../../../cloud/launch.js";
import { findSuite, suiteApiPath, viewUrl } from "../../../cloud/runs.js";
import { listServers } from "../../../cloud/servers.js";
import { checkTablesSize } from "../../../cloud/suite-tables.js";
import type { Project } from "../../../cloud/wire/accounts.js";
import { suiteSource } from "../../../cloud/wire/suites.js";
import { RunError, usageError } from "../../../core/errors.js";
import { flagOf } from "../../../core/text.js";
import { type HostedOptionFlags, optionsOfHostedFlags } from "../../../options/flags.js";
import { toWireOptions } from "../../../options/wire.js";
import { filteredIds } from "../../../suite/case-filter.js";
import { readSuite } from "../../../suite/read.js";
import { readStoredSuite } from "../../../suite/stored.js";
import type { ResolvedSuite } from "../../../suite/types.js";
import { cloudExitCode, connectToProject, type InProject, projectRef } from "../../cloud/connection.js";
import { waitAndReport } from "../../cloud/deliver.js";
import { targetText } from "../../cloud/run-text.js";
import { type HostedTargetFlags, resolveTargets } from "../../cloud/targets.js";
import type { WaitFlags } from "../../cloud/wait.js";
import { EXIT, exitCodeOfError as verdictExitCode, worstExitCode } from "../../exit-codes.js";
import { checkApprovalFlags } from "../../flags/run.js";
import { abortOnInterrupt } from "../../interrupt.js";
import { formatOf, printError, say, show } from "../../output.js";
import { readSuiteSource } from "../../run/suite-files.js";

interface Flags extends HostedOptionFlags, WaitFlags, HostedTargetFlags, Revision {
  suite?: string;
  file?: string;
  repetitions?: number;
  minPassRate?: number;
  notes?: string;
  idempotencyKey?: string;
  wait?: boolean;
}

const REFUSED = {
  environment: "A hub has no environments. Choose registered servers with --server.",
  matchOptions: "Say how calls are matched in the suite file's assertions.",
};

function checkFlags(flags: Flags): void {
  for (const [name, fix] of Object.entries(REFUSED)) {
    if (!(name in flags)) continue;
    const message = `${flagOf(name)} has no meaning for a run on this hub.`;
    throw new RunError({ code: "UNSUPPORTED", category: "unsupported", message, fix });
  }
  if ((flags.suite === undefined) === (flags.file === undefined))
    throw usageError(
      "Give exactly one of --suite and --file.",
      "`mcp-verdict cloud eval list` shows the stored suites.",
    );
  const idle = (["waitTimeout", "out", "also", "reporter", "transcripts"] as const).find(
    (name) => name in flags,
  );
  if (idle && !flags.wait) throw usageError(`${flagOf(idle)} needs --wait.`, "Add it.");
  checkApprovalFlags(flags);
  if (flags.idempotencyKey?.trim() === "")
    throw usageError(
      "--idempotency-key is blank.",
      "Give it a value, such as the CI job's id, or leave it out.",
    );
}

/** A title stands for its case. What is neither id nor title is left for the hub to refuse. */
function caseId({ cases }: ResolvedSuite, wanted: string): string {
  if (cases.some(({ id }) => id === wanted)) return wanted;
  const [titled, another] = cases.filter(({ title }) => title.toLowerCase() === wanted.toLowerCase());
  if (another) throw usageError(`Several cases have the title "${wanted}".`, "Give --case an id.");
  return titled?.id ?? wanted;
}

async function resolveOptions(
  suite: ResolvedSuite,
  flags: Flags,
  { client, project }: InProject,
): Promise<GroupLaunchOptions> {
  const { minPassRate: minimumPassRate, notes, idempotencyKey, approvalReason: reason = "" } = flags;
  const targets = await resolveTargets(suite.target, flags, () => listServers(client, project.id));
  const options = optionsOfHostedFlags(
    { iterations: flags.repetitions, ...flags, case: flags.case?.map((wanted) => caseId(suite, wanted)) },
    {
      importApprovals: flags.allowApproximated?.map((wanted) => ({ caseId: caseId(suite, wanted), reason })),
    },
  );
  return {
    ...toWireOptions({ ...options, caseIds: filteredIds([suite], options)[0] }),
    passCriteria: minimumPassRate === undefined ? undefined : { minimumPassRate },
    ...{ targets, notes, idempotencyKey },
    ...(await detectRevision(flags, process.env, process.cwd())),
  };
}

/** Checks all that it can, and returns the step that starts the runs. `name` is that of a file that is sent. */
async function prepare(
  flags: Flags,
): Promise<InProject & { name?: string; start(): Promise<LaunchedGroup> }> {
  const { file, suite: wanted = "" } = flags;
  if (file !== undefined) {
    const { file: name, text } = await readSuiteSource(file);
    const { suite, tables } = readSuite(text, name);
    checkTablesSize(tables.values());
    const hub = await connectToProject(flags);
    const options = await resolveOptions(suite, flags, hub);
    const body = {
      source: text,
      tables: tables.size > 0 ? Object.fromEntries(tables) : undefined,
      file: suite.schemaVersion === "3" ? basename(name) : undefined,
    };
    return { ...hub, name, start: () => launchFile(hub.client, hub.project.id, body, options) };
  }
  const hub = await connectToProject(flags);
  const found = await findSuite(hub.client, hub.project.id, wanted);
  const { suite, ...texts } = await hub.client.get(`${suiteApiPath(found)}/source`, suiteSource);
  const options = await resolveOptions(readStoredSuite(texts).suite, flags, hub);
  return { ...hub, start: () => launch(hub.client, suite, options) };
}

function receiptOf(project: Project, { suite, ...rest }: LaunchedGroup): object {
  const [only] = rest.targets.length === 1 ? rest.targets : [];
  const single = only?.status === "started" && {
    runId: only.runId,
    status: only.runStatus,
    deduped: only.deduped,
  };
  return { project: projectRef(project), suite: { id: suite.id, name: suite.name }, ...single, ...rest };
}

function receiptLines(client: HubClient, project: Project, { suite, targets }: LaunchedGroup): string {
  const lines = targets.flatMap((target) => {
    if (target.status === "failed") return [];
    const what = `${target.runId} of "${suite.name}" on ${targetText(target)}, in the project ${project.name}`;
    return [
      target.deduped
        ? `This idempotency key has a run already (${target.runStatus}): ${what}.`
        : `Started ${what}.`,
      `View: ${viewUrl(client, { projectId: project.id, suiteId: suite.id, id: target.runId })}`,
    ];
  });
  return lines.join("\n") || "No run was started.";
}

/** Beside a run that did start, a refused target is a fault of set-up, unless it is the credential's. */
function refusalsOf({ targets, startedCount }: LaunchedGroup): { target: string; error: RunError }[] {
  return targets.flatMap((target, index) => {
    if (target.status === "started") return [];
    const { code, message } = target.error;
    const own = target.error.category === "billing" ? "billing" : categoryOf({ code });
    const category = startedCount > 0 && own !== "credentials" ? "setup" : own;
    const name = `Target ${index + 1} of ${targets.length}`;
    return {
      target: name,
      error: new RunError({ code, category, message: `${name} did not start. ${message}` }),
    };
  });
}

export async function run(flags: Flags): Promise<number> {
  checkFlags(flags);
  const { client, project, name, start } = await prepare(flags);
  // From here on a Ctrl-C must not hide a run that has started.
  const signal = abortOnInterrupt();
  const launched = await start();
  const [receipt, lines] = [receiptOf(project, launched), receiptLines(client, project, launched)];
  const refusals = refusalsOf(launched);
  const codes = refusals.map(({ error }) => (flags.wait ? verdictExitCode(error) : EXIT.failed));
  if (flags.wait) {
    if (formatOf(flags) === "human") say(flags.reporter ? process.stderr : process.stdout, `${lines}\n\n`);
    const runs = launched.targets.flatMap((target) =>
      target.status === "started" ? { projectId: project.id, id: target.runId } : [],
    );
    const refused = refusals.map(({ target, error }) => ({
      file: target,
      code: error.code,
      message: error.message,
    }));
    const file = name === undefined ? undefined : { name, sourceHash: launched.suite.sourceHash };
    codes.push(await waitAndReport(client, { receipt, runs, refused, file }, flags, signal));
  } else show(flags, receipt, lines);
  for (const { error } of refusals) printError(error, formatOf(flags));
  return worstExitCode(codes);
}

/** Only `--wait` has exit codes that tell of a verdict. */
export function exitCodeOfError(error: unknown, { wait }: Flags): number {
  return wait ? verdictExitCode(error) : cloudExitCode(error);
}
