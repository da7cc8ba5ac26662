import { path } from "../../../cloud/client.js";
import {
  fetchDecisionSummary,
  fetchSuites,
  findSuite,
  runApiPath,
  suiteApiPath,
  viewUrl,
} from "../../../cloud/runs.js";
import { deleted, pageOf } from "../../../cloud/wire/common.js";
import { isLive, run as wireRun } from "../../../cloud/wire/runs.js";
import { usageError } from "../../../core/errors.js";
import { printableLine } from "../../../core/terminal.js";
import { plural } from "../../../core/text.js";
import { formatDecisionSummary } from "../../../report/decision-summary.js";
import { describeWaiver } from "../../../verdict/waiver.js";
import { type CloudFlags, confirm, connectToProject, projectRef } from "../../cloud/connection.js";
import { judgementLines } from "../../cloud/judge-text.js";
import {
  iterationsText,
  modelTexts,
  revisionText,
  runLines,
  standingText,
  startText,
  targetText,
} from "../../cloud/run-text.js";
import { table } from "../../cloud/table.js";
import { formatOf, show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

export async function list(flags: CloudFlags & { suite?: string; limit: number }): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const suite = flags.suite === undefined ? undefined : await findSuite(client, project.id, flags.suite);
  const route = suite ? `${suiteApiPath(suite)}/runs` : path`/projects/${project.id}/eval-runs`;
  const { items } = await client.get(route, pageOf(wireRun), { query: { limit: flags.limit } });
  const suites = suite ? [suite] : formatOf(flags) === "human" ? await fetchSuites(client, project.id) : [];
  const names = new Map(suites.map(({ id, declaredSuiteId, name }) => [id, declaredSuiteId ?? name]));
  const rows = items.flatMap((run) => [
    [
      names.get(run.suiteId) ?? run.suiteId,
      String(run.runNumber),
      run.id,
      standingText(run),
      iterationsText(run),
      targetText(run.target),
      revisionText(run),
      startText(run),
    ],
    ...modelTexts(run).map((text) => ["", "", "", "", text, "", "", ""]),
  ]);
  return show(
    flags,
    { project: projectRef(project), suite: suite && { id: suite.id, name: suite.name }, items },
    table(["SUITE", "#", "RUN", "RESULT", "ITERATIONS", "TARGET", "COMMIT", "STARTED"], rows, "No runs yet."),
  );
}

export async function status(flags: CloudFlags & { run: string }): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const run = await client.get(runApiPath({ projectId: project.id, id: flags.run }), wireRun);
  // That of a live run could be of a later moment than the run itself, and contradict it.
  const decisionSummary = isLive(run.status) ? undefined : await fetchDecisionSummary(client, run);
  return show(
    flags,
    { project: projectRef(project), run, decisionSummary },
    runLines(run),
    decisionSummary && run.result !== "passed" && `\n${formatDecisionSummary(decisionSummary).trimEnd()}\n`,
    run.gateWaiver ? printableLine(describeWaiver(run.gateWaiver)) : undefined,
    run.judges && `${judgementLines(run.judges.goalCompletion)}\n`,
    `View: ${viewUrl(client, run)}`,
  );
}

export async function cancel(flags: CloudFlags & { run: string }): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const route = `${runApiPath({ projectId: project.id, id: flags.run })}/cancel`;
  const run = await client.send("POST", route, wireRun, { retry: true });
  const done = isLive(run.status) ? "is stopping" : "is cancelled";
  return show(flags, { project: projectRef(project), run }, `Run ${run.runNumber} (${run.id}) ${done}.`);
}

export async function remove(
  flags: CloudFlags & { run?: string; suite?: string; yes?: boolean },
): Promise<number> {
  const { run: runId, suite: wanted = "" } = flags;
  if (runId === undefined && !wanted) throw usageError("What is to be deleted?", "Give --run or --suite.");
  const { client, project } = await connectToProject(flags);
  if (runId !== undefined) {
    const reply = await client.send("DELETE", runApiPath({ projectId: project.id, id: runId }), deleted);
    const done = `Deleted the run ${runId} with its transcripts.`;
    return show(flags, { project: projectRef(project), runId, ...reply }, done);
  }
  const { id, name, totals } = await findSuite(client, project.id, wanted);
  const loss = `the suite "${name}" with ${plural(totals.runs, "run")}`;
  confirm(flags, loss);
  const reply = await client.send("DELETE", suiteApiPath({ projectId: project.id, id }), deleted);
  return show(flags, { project: projectRef(project), suite: { id, name }, ...reply }, `Deleted ${loss}.`);
}
