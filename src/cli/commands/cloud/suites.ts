import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fetchSuites, findSuite, suiteApiPath } from "../../../cloud/runs.js";
import type { ListedSuite } from "../../../cloud/wire/suites.js";
import { suiteSource } from "../../../cloud/wire/suites.js";
import { usageError } from "../../../core/errors.js";
import { partsBelowSuite } from "../../../core/suite-folder.js";
import { listSome, plural } from "../../../core/text.js";
import { type CloudFlags, connectToHub, connectToProject, projectRef } from "../../cloud/connection.js";
import { standingText, startText } from "../../cloud/run-text.js";
import { table } from "../../cloud/table.js";
import { writeText } from "../../files.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

/** A run without a verdict is no failure. */
function runsPassedText({ runs, passed, failed }: ListedSuite["totals"]): string {
  const undecided = runs - passed - failed;
  return `${passed}/${passed + failed}${undecided > 0 ? `, ${undecided} with no verdict` : ""}`;
}

export async function list(flags: CloudFlags): Promise<number> {
  const hub = await connectToHub(flags);
  const { selected, all } = await hub.projects();
  const items = await fetchSuites(hub.client, selected.id);
  const otherProjects = all.filter(({ id }) => id !== selected.id).map(projectRef);
  const rows = items.map(({ id, declaredSuiteId, name, enabledCases, totals, latestRun }) => [
    declaredSuiteId ?? id,
    name,
    String(enabledCases),
    runsPassedText(totals),
    latestRun ? `${standingText(latestRun)}, ${startText(latestRun)}` : "-",
  ]);
  const none = "None yet. Store and run one: mcp-verdict cloud eval run --file FILE";
  return show(
    flags,
    { project: projectRef(selected), items, otherProjects },
    `Suites of the project ${selected.name}:`,
    table(["SUITE", "NAME", "CASES", "RUNS PASSED", "LATEST RUN"], rows, none),
    otherProjects.length > 0 &&
      `Other projects, for --project: ${listSome(otherProjects.map(({ name }) => name))}`,
  );
}

/** The hub keeps a file as it was sent, so nothing is lost, not even a comment. */
export async function exportFile(
  flags: CloudFlags & { suite: string; out?: string; force?: boolean },
): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const found = await findSuite(client, project.id, flags.suite);
  const { suite, source, tables = {} } = await client.get(`${suiteApiPath(found)}/source`, suiteSource);
  const stem = (suite.declaredSuiteId ?? suite.id).replace(/[^\w-]/g, "_");
  const path = flags.out ?? join(".mcpjam", "evals", `${stem}.yaml`);
  const beside = Object.entries(tables).map(([table, text]) => ({
    file: join(dirname(path), ...partsBelowSuite(table, table)),
    text,
  }));
  const files = [{ file: path, text: source }, ...beside];
  const taken = files.find(({ file }) => existsSync(file));
  if (taken && !flags.force)
    throw usageError(`${taken.file} exists.`, "Add --force to overwrite it, or give another --out.");
  for (const { file, text } of files) await writeText(file, text);
  const tablePaths = beside.map(({ file }) => file);
  const { id, name, cases } = suite;
  return show(
    flags,
    {
      exported: true,
      path,
      tables: tablePaths,
      suite: { id, name },
      cases,
      bytes: Buffer.byteLength(source),
    },
    `Wrote "${name}" (${plural(cases, "case")}) to ${path}.`,
    tablePaths.length > 0 && `Its tables: ${listSome(tablePaths)}`,
  );
}
