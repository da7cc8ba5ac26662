import type { Project } from "../../../cloud/wire/accounts.js";
import type { Suite } from "../../../cloud/wire/suites.js";
import type { Hub } from "../../hub.js";
import { getRunRow, type RunRow } from "../../store/runs.js";
import { getSuite } from "../../store/suites.js";
import { pathIn, runPath, suitePath } from "../frame/paths.js";
import type { Crumb } from "../frame/shell.js";

interface RunVisit {
  hub: Hub;
  project: Project;
  params: { runId: string };
}

/** What every page under a run starts from. */
export async function loadRunPage({
  hub,
  project,
  params,
}: RunVisit): Promise<{ run: RunRow; suite: Suite; crumbs: Crumb[] }> {
  const run = await getRunRow(hub.db, project.id, params.runId);
  const suite = await getSuite(hub.db, project.id, run.suiteId);
  const crumbs: Crumb[] = [
    ["Suites", pathIn(project.id, "/")],
    [suite.name, suitePath(suite)],
    [`Run ${run.runNumber}`, runPath(run)],
  ];
  return { run, suite, crumbs };
}
