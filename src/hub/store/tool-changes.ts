import { sql } from "kysely";
import { toolChangesBetween } from "../../checks/diff/run-tools.js";
import type { RunFacts } from "../../core/run-facts.js";
import type { RunTool, ToolChange } from "../../core/run-tools.js";
import { knownTools } from "../../report/evidence.js";
import type { Db } from "../db/database.js";

/** The escapes of NUL and of a lone surrogate. The operators on `json` refuse a report that has one anywhere. */
const UNREADABLE = String.raw`(?<=\\)u(?:0000|d[89a-f][0-9a-f]{2})`;

async function readTools(db: Db, runId: string): Promise<RunTool[] | null> {
  const row = await db
    .selectFrom("runDetails")
    .select(
      sql<RunFacts | null>`regexp_replace(report::text, ${UNREADABLE}, 'ufffd', 'g')::json->'run'`.as(
        "facts",
      ),
    )
    .where("runId", "=", runId)
    .executeTakeFirst();
  return row?.facts ? knownTools(row.facts) : null;
}

/** What became of the tools from one stored run to another, for `ToolChanges`. Null when a run does not know its tools. */
export async function readToolChanges(
  db: Db,
  baseRunId: string,
  runId: string,
): Promise<ToolChange[] | null> {
  return toolChangesBetween(await readTools(db, baseRunId), await readTools(db, runId));
}
