import { sql } from "kysely";
import { batchesOf, type Db, unnested } from "../db/database.js";
import { newId } from "../ids.js";
import type { IterationId } from "./iterations.js";

/** An iteration beyond those of a run's launch. `firstTry` is the number of a planned one that it repeats. */
export type AddedIteration = IterationId & { firstTry: number };

/** Plans more iterations at the end of a run, in their order. One that is there already stays as it is. */
export async function addIterations(trx: Db, runId: string, added: readonly AddedIteration[]): Promise<void> {
  for (const batch of batchesOf(added)) {
    const rows = unnested(
      batch.map((each, place) => ({ ...each, place, id: newId("itr") })),
      { id: "text", place: "int", caseId: "text", model: "text", iterationNumber: "int", firstTry: "int" },
    );
    await sql`with added as (
        insert into iterations (id, run_id, position, case_id, model, iteration_number, title, provider, expected_tool_calls, table_row)
        select v.id, i.run_id, (select planned from runs where id = ${runId}) + row_number() over (order by v.place) - 1,
          v.case_id, v.model, v.iteration_number, i.title, i.provider, i.expected_tool_calls, i.table_row
        from ${rows} v
        join iterations i on (i.run_id, i.case_id, i.model, i.iteration_number) = (${runId}, v.case_id, v.model, v.first_try)
        where not exists (select from iterations o
          where (o.run_id, o.case_id, o.model, o.iteration_number) = (${runId}, v.case_id, v.model, v.iteration_number))
        returning id)
      update runs set planned = planned + (select count(*) from added) where id = ${runId}`.execute(trx);
  }
}
