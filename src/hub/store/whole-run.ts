import { isLive, type Run } from "../../cloud/wire/runs.js";
import type { Db } from "../db/database.js";
import { readDetails } from "./details.js";
import { getJudgement } from "./judgements.js";
import { readModelResults, wireRunWith } from "./model-results.js";
import { getRunRow } from "./runs.js";
import { activeWaiver } from "./waivers.js";

/** With its decision and issues. */
export async function getRun(db: Db, projectId: string, id: string): Promise<Run> {
  const row = await getRunRow(db, projectId, id);
  const uploads = db.selectFrom("uploads").select("facts").where("runId", "=", id);
  const upload = row.source === "sdk" ? (await uploads.executeTakeFirst())?.facts : undefined;
  if (isLive(row.status)) return { ...wireRunWith(row, undefined), upload };
  const { decision, issues } = await readDetails(db, id, "decision", "issues");
  const goalCompletion = await getJudgement(db, id);
  return {
    ...wireRunWith(row, await readModelResults(db, [row])),
    upload,
    verdictSummary: decision ?? undefined,
    issues: issues ?? undefined,
    gateWaiver: await activeWaiver(db, id),
    judges: goalCompletion && { goalCompletion },
  };
}
