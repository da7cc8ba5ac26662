import { type Insertable, sql } from "kysely";
import type { ProjectUsage } from "../../cloud/wire/leases.js";
import type { Cost } from "../../core/cost.js";
import { after, type Db, NOW } from "../db/database.js";
import type { UsageTable } from "../db/tables.js";

const HOUR_MS = 3_600_000;

/** Whose spending it is. `sourceId` is the lease's or the run's id, and `model` is `provider/model`. */
export type Spender = Pick<UsageTable, "projectId" | "userId" | "source" | "sourceId" | "model">;

function columnsOf({ calls, tokens, usd }: Cost): Omit<Insertable<UsageTable>, keyof Spender> {
  // A gateway that estimates tokens may report a fraction, which a `bigint` refuses.
  return {
    calls,
    inputTokens: Math.round(tokens.input),
    outputTokens: Math.round(tokens.output),
    cacheReadTokens: Math.round(tokens.cacheRead),
    cacheWriteTokens: Math.round(tokens.cacheWrite),
    usd,
  };
}

/** A spender's calls of one hour share a row, because every call under a budget sums the project's rows. */
export async function recordUsage(db: Db, spender: Spender, cost: Cost, createdAt?: number): Promise<void> {
  if (cost.calls === 0) return;
  const hour = Math.floor((createdAt ?? Date.now()) / HOUR_MS) * HOUR_MS;
  const shared = db
    .selectFrom("modelUsage")
    .select("seq")
    .where((row) => row.and(spender))
    .where((row) => row.between("createdAt", hour, hour + HOUR_MS - 1))
    .where("heldUntil", "is", null)
    .where("usd", cost.usd === null ? "is" : "is not", null)
    .limit(1);
  const columns = columnsOf(cost);
  const sums = Object.entries(columns).map(([name, value]) => [name, sql`${sql.ref(name)} + ${value}`]);
  const added = await db
    .updateTable("modelUsage")
    .set(Object.fromEntries(sums))
    .where("seq", "=", shared)
    .returning("seq")
    .executeTakeFirst();
  if (added) return;
  await db
    .insertInto("modelUsage")
    .values({ ...spender, ...columns, createdAt })
    .execute();
}

/** Books a call at its worst case before it is sent, so that a hub which dies loses no spending. */
export async function holdUsage(db: Db, spender: Spender, usd: number | null, ms: number): Promise<number> {
  const { seq } = await db
    .insertInto("modelUsage")
    .values({ ...spender, calls: 1, usd, heldUntil: after(ms) })
    .returning("seq")
    .executeTakeFirstOrThrow();
  return seq;
}

/** Replaces a hold by what the call cost. */
export async function settleUsage(db: Db, hold: number, cost: Cost): Promise<void> {
  await db.transaction().execute(async (trx) => {
    const held = await trx
      .deleteFrom("modelUsage")
      .where("seq", "=", hold)
      .returning(["projectId", "userId", "source", "sourceId", "model", "createdAt"])
      .executeTakeFirst();
    if (!held) return;
    const { createdAt, ...spender } = held;
    await recordUsage(trx, spender, cost, createdAt);
  });
}

export async function releaseHolds(db: Db, holds: number[]): Promise<void> {
  if (holds.length > 0) await db.deleteFrom("modelUsage").where("seq", "in", holds).execute();
}

export const MONTH_START = sql<number>`(extract(epoch from
  date_trunc('month', to_timestamp(${NOW} / 1000) at time zone 'UTC')) * 1000)::bigint`;
export const IS_SPENT = sql<boolean>`coalesce(held_until, 0) <= (select ${NOW})`;

const sumOf = (column: string): typeof NOW => sql<number>`coalesce(sum(${sql.ref(column)}), 0)::bigint`;

const SPENDING = [
  sumOf("calls").as("calls"),
  sumOf("input_tokens").as("input"),
  sumOf("output_tokens").as("output"),
  sumOf("cache_read_tokens").as("cacheRead"),
  sumOf("cache_write_tokens").as("cacheWrite"),
  sql<number>`coalesce(sum(usd), 0)`.as("usd"),
  sql<number>`coalesce(sum(calls) filter (where usd is null), 0)::bigint`.as("unpricedCalls"),
];

/** By default from the start of this month, in UTC, until now. */
export async function getUsage(
  db: Db,
  projectId: string,
  asked: { since?: number | undefined; until?: number | undefined },
): Promise<Omit<ProjectUsage, "budget">> {
  const usual = await db.selectNoFrom([MONTH_START.as("since"), NOW.as("until")]).executeTakeFirstOrThrow();
  const { since = usual.since, until = usual.until + 1 } = asked;
  const rows = db
    .selectFrom("modelUsage")
    .select(SPENDING)
    .where("projectId", "=", projectId)
    .where(IS_SPENT)
    .where("createdAt", ">=", since)
    .where("createdAt", "<", until);
  const all = await rows.executeTakeFirstOrThrow();
  const spending = ({ calls, usd, unpricedCalls, ...tokens }: typeof all): ProjectUsage["total"] => ({
    calls,
    tokens,
    usd,
    unpricedCalls,
  });
  const groups = await rows
    .select(["model", "source"])
    .groupBy(["model", "source"])
    .orderBy("model")
    .orderBy("source")
    .execute();
  const items = groups.map(({ model, source, ...sums }) => ({ model, source, ...spending(sums) }));
  return { since, until, total: spending(all), items };
}
