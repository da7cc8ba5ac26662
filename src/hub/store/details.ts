import type { Selectable } from "kysely";
import type * as z from "zod";
import type { runSettings } from "../../cloud/wire/launch.js";
import { isLive } from "../../cloud/wire/runs.js";
import type { LocalRunReport } from "../../core/result.js";
import type { RerunFlags } from "../../core/run-facts.js";
import { HOSTED_FLAGS, rerunFlagsOf } from "../../options/flags.js";
import { fromWireOptions } from "../../options/wire.js";
import { asHostedReport } from "../../report/hosted.js";
import type { SuiteFile } from "../../suite/read.js";
import { readStoredSuite } from "../../suite/stored.js";
import type { Db } from "../db/database.js";
import type { RunDetailTable } from "../db/tables.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { reportOfUpload } from "../ingest/report.js";
import { iterationKey, withTranscript } from "./iterations.js";
import type { RunRow } from "./runs.js";

type Details = Selectable<RunDetailTable>;

/** The parts of a run that grow with it. Each can be large, so only those asked for are read. */
export async function readDetails<Column extends keyof Details>(
  db: Db,
  runId: string,
  ...columns: Column[]
): Promise<Pick<Details, Column>> {
  const query = db.selectFrom("runDetails").select(columns).where("runId", "=", runId);
  const [row] = await query.$castTo<Pick<Details, Column>>().execute();
  return orNotFound(row, "run in this project") as Pick<Details, Column>;
}

/** The run's own copy of its suite. An upload has none. */
export async function readRunSuite(db: Db, runId: string, name?: string): Promise<SuiteFile | undefined> {
  const { suiteSource: source, suiteTables: tables } = await readDetails(
    db,
    runId,
    "suiteSource",
    "suiteTables",
  );
  return source === null ? undefined : readStoredSuite({ source, tables }, name);
}

type RunSettings = z.infer<typeof runSettings>;

function launchFlags({ passCriteria, ...wire }: RunSettings): RerunFlags {
  const flags = rerunFlagsOf(HOSTED_FLAGS, fromWireOptions(wire));
  return passCriteria ? { ...flags, "--min-pass-rate": [String(passCriteria.minimumPassRate)] } : flags;
}

/** Without transcripts. A run that is under way or was abandoned may have none. */
export async function readStoredReport(db: Db, run: RunRow): Promise<LocalRunReport | undefined> {
  const { projectId, suiteId, id: runId, runNumber, source, target } = run;
  const { report, options } = await readDetails(db, runId, "report", "options");
  if (source === "sdk") return report ?? (isLive(run.status) ? undefined : reportOfUpload(db, run));
  if (!report) return undefined;
  const servers = target.servers.map(({ name }) => name);
  return asHostedReport(
    report,
    { projectId, suiteId, runId, runNumber, servers },
    launchFlags(options as RunSettings),
  );
}

export async function getReport(db: Db, run: RunRow, withTranscripts: boolean): Promise<LocalRunReport> {
  const report = await readStoredReport(db, run);
  if (!report) {
    const [code, why] = isLive(run.status)
      ? (["CONFLICT", "has not finished"] as const)
      : (["NOT_FOUND", "ended without one"] as const);
    throw new ApiError(code, `There is no report: the run ${why}.`, {
      reason: "NO_REPORT",
      status: run.status,
    });
  }
  if (!withTranscripts) return report;
  const rows = await db
    .selectFrom("iterations")
    .innerJoin("transcripts", "iterationId", "id")
    .select(["caseId", "model", "iterationNumber", "entries", "screenshot"])
    .where("runId", "=", run.id)
    .execute();
  const kept = new Map(rows.map((row) => [iterationKey(row), row]));
  for (const row of report.metadata.cases) {
    const id = { caseId: row.caseId, model: row.effectiveModel };
    row.iterations = row.iterations.map((each) =>
      withTranscript(each, kept.get(iterationKey({ ...each, ...id }))),
    );
  }
  return report;
}
