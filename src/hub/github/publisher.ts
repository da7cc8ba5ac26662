import { type Selectable, sql, type Updateable } from "kysely";
import { runPagePath } from "../../cloud/wire/common.js";
import { messageOf } from "../../core/errors.js";
import { repeatEvery } from "../background.js";
import type { CheckTable } from "../db/check-tables.js";
import { after, type Db, NOW } from "../db/database.js";
import type { Hub } from "../hub.js";
import { getDecisionSummary } from "../store/decision-summary.js";
import { selectWaivers } from "../store/waivers.js";
import { getRun } from "../store/whole-run.js";
import type { GitHubApp } from "./app.js";
import { type CheckedRun, runsThatCount } from "./check-state.js";
import { GitHubFault } from "./fault.js";
import { loadApp } from "./load.js";
import { renderCheck } from "./render.js";
import { appSettings } from "./settings.js";

const POLL_MS = 500;
/** Renewed just before a write, and long enough for that write to have ended. */
const CLAIM_MS = 60_000;
/** Longer than GitHub works on a request, so a write that got no reply cannot land after the next. */
const FIRST_WAIT_MS = 15_000;
const LONGEST_WAIT_MS = { outage: 5 * 60_000, rateLimit: 15 * 60_000, refusal: 60 * 60_000 };
/** About a day, in which the commit may yet be pushed or the App installed. */
const REFUSED_ATTEMPTS = 32;
const DIAGNOSTICS = 200;
const FULL_SHA = /^(?:[\da-f]{40}|[\da-f]{64})$/;

type Check = Selectable<CheckTable>;

async function claimNext(db: Db): Promise<Check | undefined> {
  const due = db.selectFrom("checks").select("id").where("dueAt", "<=", NOW).where("notBefore", "<=", NOW);
  return db
    .updateTable("checks")
    .set({ claim: sql`claim + 1`, notBefore: after(CLAIM_MS) })
    .where("id", "=", due.orderBy("attempts").orderBy("dueAt").limit(1).forUpdate().skipLocked())
    .returningAll()
    .executeTakeFirst();
}

/** False if another publisher has taken the check since. */
async function update(db: Db, { id, claim }: Check, fields: object): Promise<boolean> {
  const own = db.updateTable("checks").where((row) => row.and({ id, claim }));
  return (await own.set(fields as Updateable<CheckTable>).executeTakeFirst()).numUpdatedRows > 0;
}

/** `value`, unless the check has changed since it was claimed. */
function ifUnchanged({ revision }: Check, value: unknown, otherwise: unknown): unknown {
  return sql`case when revision = ${revision} then ${value} else ${otherwise} end`;
}

async function readCheckedRuns(db: Db, checkId: string): Promise<CheckedRun[]> {
  const own = db.selectFrom("checkedRuns").where("checkId", "=", checkId);
  const runs = await own.selectAll().orderBy("ranAt", "desc").orderBy("runNumber", "desc").execute();
  const waivers = await selectWaivers(db).where("runId", "in", own.select("runId")).execute();
  const inForce = new Map(waivers.filter(({ active }) => active).map((waiver) => [waiver.runId, waiver]));
  return runs.map((run) => ({ ...run, waiver: inForce.get(run.runId) }));
}

/** Works out what the check says now, and not what it said when it fell due: no older state can follow a newer. */
async function publish({ db }: Hub, app: GitHubApp, check: Check, publicUrl?: string): Promise<void> {
  const repo = await db
    .selectFrom("checkRepos")
    .selectAll()
    .where("id", "=", check.repoId)
    .executeTakeFirst();
  if (!repo) return;
  const { projectId, suiteId, outagePolicy: policy } = repo;
  const runs = await readCheckedRuns(db, check.id);
  const [run] = runsThatCount(runs, policy);
  if (!run) {
    const { id, revision } = check;
    await db.deleteFrom("checks").where("id", "=", id).where("revision", "=", revision).execute();
    return;
  }
  if (!FULL_SHA.test(check.commitSha))
    throw new GitHubFault(
      "refusal",
      "A check needs the commit's full SHA. Run again with that in --commit-sha.",
    );

  const id = run.runId;
  const kept =
    run.state !== "live" && (await db.selectFrom("runs").select("id").where("id", "=", id).execute())[0];
  const summary = kept
    ? await getDecisionSummary(db, await getRun(db, projectId, id), { limit: DIAGNOSTICS })
    : undefined;
  const url = (publicUrl ?? repo.origin) + runPagePath({ projectId, suiteId, id });
  const rendered = renderCheck({ name: check.name, policy, run, runs, url, summary });
  await app.publish(repo.repo, check.commitSha, rendered, () =>
    update(db, check, { notBefore: after(CLAIM_MS) }),
  );

  const lapses = runs.flatMap(({ waiver }) => waiver?.expiresAt ?? []);
  await update(db, check, {
    dueAt: ifUnchanged(check, lapses.length > 0 ? Math.min(...lapses) : null, sql`due_at`),
    delivery: ifUnchanged(check, "published", "pending"),
    shown: rendered.conclusion ?? "in_progress",
    ...{ runId: id, problem: null, attempts: 0, notBefore: 0, updatedAt: NOW },
  });
}

async function postpone({ db, log }: Hub, check: Check, error: unknown): Promise<GitHubFault> {
  log.warn("check.failed", { checkId: check.id, message: messageOf(error) });
  const fault =
    error instanceof GitHubFault ? error : new GitHubFault("outage", "The hub failed: see its log.");
  const refused = fault.kind === "refusal";
  const attempts = refused === (check.delivery === "refused") ? check.attempts + 1 : 1;
  const backoff = Math.min(FIRST_WAIT_MS * 2 ** (attempts - 1), LONGEST_WAIT_MS[fault.kind]);
  const hopeless = refused && (attempts >= REFUSED_ATTEMPTS || !FULL_SHA.test(check.commitSha));
  await update(db, check, {
    attempts,
    delivery: refused ? "refused" : "delayed",
    problem: fault.message,
    notBefore: after(Math.max(backoff, fault.waitMs)),
    ...(hopeless && { dueAt: ifUnchanged(check, null, sql`due_at`) }),
  });
  return fault;
}

/** Publishes the checks that are due, one at a time as GitHub asks. Several processes may do so at once. */
export function startPublisher(hub: Hub, publicUrl?: string): void {
  if (!appSettings(hub.env)) return;
  let app: GitHubApp | undefined;
  let quietUntil = 0;
  repeatEvery(hub, POLL_MS, "checks", async () => {
    while (!hub.stopping.aborted && Date.now() >= quietUntil) {
      const check = await claimNext(hub.db);
      app ??= check && (await loadApp(hub));
      if (!check || !app) return;
      await publish(hub, app, check, publicUrl).catch(async (error: unknown) => {
        quietUntil = Date.now() + (await postpone(hub, check, error)).waitMs;
      });
    }
  });
}
