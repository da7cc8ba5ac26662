import { type RawBuilder, sql } from "kysely";
import type { IterationResult } from "../../core/case-result.js";
import type { Cost } from "../../core/cost.js";
import { type Outcome, outcomeOf } from "../../report/outcomes.js";
import { after, type Db, unnested } from "../db/database.js";
import { json } from "../db/text.js";
import type { IterationId } from "./iterations.js";

export interface FinishedIteration extends IterationId {
  result: IterationResult;
  cost: Cost | null;
}

/** Each list holds at most `ROWS_PER_STATEMENT`. */
export interface Checkpoint {
  /** One that has a result already keeps it, and is not counted again. */
  finished: readonly FinishedIteration[];
  /** About to write, after which they cannot be run again. */
  writing?: readonly IterationId[];
  /** For `runDetails.progress`. */
  progress?: string;
  /** It is renewed. If it is lost, nothing is stored. */
  claim?: { number: number; lifetimeMs: number };
}

const KEY = { caseId: "text", model: "text", iterationNumber: "int" } as const;

function rowsOfFinished(finished: readonly FinishedIteration[]): RawBuilder<unknown> {
  const rows = finished.map(({ cost, result: { transcript, screenshot, ...result }, ...id }) => ({
    ...id,
    status: result.status,
    outcome: outcomeOf(result),
    ms: result.durationMs,
    cost: cost && json(cost),
    result: json(result),
    entries: transcript && json(transcript),
    screenshot,
  }));
  return unnested(rows, {
    ...KEY,
    status: "text",
    outcome: "text",
    ms: "float8",
    cost: "json",
    result: "json",
    entries: "json",
    screenshot: "text",
  });
}

const SAME = sql`(i.run_id, i.case_id, i.model, i.iteration_number) = (run.id, v.case_id, v.model, v.iteration_number)`;

function raised(outcome: Outcome): RawBuilder<unknown> {
  return sql`${sql.ref(outcome)} = ${sql.ref(outcome)} + (select count(*) from saved where outcome = ${sql.lit(outcome)})`;
}

/** One statement, because a run waits for this before each write. Nothing, if the claim is lost. */
export async function saveCheckpoint(
  db: Db,
  runId: string,
  { finished, writing = [], progress, claim }: Checkpoint,
): Promise<{ saved: number; cancelRequestedAt: number | null } | undefined> {
  const held = claim ? sql`claim = ${claim.number} and claimed_by is not null` : sql`true`;
  const steps = [sql`run as (select id from runs where id = ${runId} and ${held} for no key update)`];
  const changes = [sql`claim_expires_at = ${claim ? after(claim.lifetimeMs) : sql`claim_expires_at`}`];
  if (progress !== undefined)
    steps.push(sql`noted as (update run_details set progress = ${progress} from run where run_id = run.id)`);
  if (writing.length > 0) {
    steps.push(sql`marked as (update iterations i set may_have_written = true
      from run, ${unnested(writing, KEY)} v where ${SAME})`);
  }
  if (finished.length > 0) {
    steps.push(
      sql`saved as (update iterations i
        set (status, outcome, duration_ms, cost, result) = (v.status, v.outcome, v.ms, v.cost, v.result)
        from run, ${rowsOfFinished(finished)} v
        where ${SAME} and i.outcome is null
        returning i.id, v.outcome, v.entries, v.screenshot)`,
      sql`kept as (insert into transcripts (iteration_id, entries, screenshot)
        select id, entries, screenshot from saved where entries is not null or screenshot is not null)`,
    );
    changes.push(raised("passed"), raised("failed"), raised("unmeasured"));
  }
  const saved = finished.length > 0 ? sql`(select count(*) from saved)` : sql`0`;
  const { rows } = await sql<{ saved: number; cancelRequestedAt: number | null }>`
    with ${sql.join(steps)} update runs set ${sql.join(changes)} from run where runs.id = run.id
    returning ${saved} as saved, cancel_requested_at`.execute(db);
  return rows[0];
}
