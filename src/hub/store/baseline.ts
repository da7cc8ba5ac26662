// Which runs a run is compared with.
import { toJson } from "../../core/exact-json.js";
import type { Db } from "../db/database.js";
import { readSpellings } from "./commits.js";
import { readDetails } from "./details.js";
import { NEWEST_FIRST, ranBeside } from "./run-order.js";
import type { RunRow } from "./runs.js";
import { isOnBranch, readBranches, selectRuns } from "./trends.js";

const MOST_CANDIDATES = 50;

function othersWithVerdict(db: Db, { suiteId, id }: RunRow): ReturnType<typeof selectRuns> {
  return selectRuns(db, suiteId)
    .where("result", "in", ["passed", "failed"])
    .where("id", "!=", id)
    .orderBy(NEWEST_FIRST);
}

/** Those that a user is offered, newest first: its nearest on either side, and the latest. */
export async function comparableRuns(db: Db, run: RunRow): Promise<RunRow[]> {
  const others = othersWithVerdict(db, run);
  const [later, earlier] = await Promise.all([
    others.where(ranBeside(">", run)).limit(10).execute(),
    others.where(ranBeside("<", run)).limit(40).execute(),
  ]);
  return [...later, ...earlier];
}

/** Those at `commitSha`, or else the earlier ones of the run's branch and then of the main branch. Newest first. */
async function readCandidates(db: Db, run: RunRow, commitSha: string | undefined): Promise<RunRow[]> {
  const { suiteId, runGroupId, branch } = run;
  const others = othersWithVerdict(db, run)
    .where("status", "=", "completed")
    .$if(runGroupId !== null, (query) => query.where("runGroupId", "is distinct from", runGroupId))
    .limit(MOST_CANDIDATES);
  if (commitSha !== undefined) {
    const spellings = await readSpellings(db, suiteId, commitSha);
    return spellings.length > 0 ? others.where("commitSha", "in", spellings).execute() : [];
  }
  const main = (await readBranches(db, [suiteId])).get(suiteId)?.[0]?.name;
  const found: RunRow[] = [];
  for (const name of new Set([branch ?? "", main ?? ""]))
    found.push(...(await others.where(isOnBranch(name)).where(ranBeside("<", run)).execute()));
  return found;
}

/** The first of `candidates` that has as many of the run's cases as any. */
async function bestCovering(db: Db, run: RunRow, candidates: RunRow[]): Promise<RunRow | undefined> {
  if (candidates.length < 2) return candidates[0];
  const casesOf = (runId: string): Promise<{ caseId: string }[]> =>
    db.selectFrom("iterations").select("caseId").distinct().where("runId", "=", runId).execute();
  const own = new Set((await casesOf(run.id)).map(({ caseId }) => caseId));
  let best: { row?: RunRow; shared: number } = { shared: -1 };
  for (const row of candidates) {
    const shared = (await casesOf(row.id)).filter(({ caseId }) => own.has(caseId)).length;
    if (shared > best.shared) best = { row, shared };
    if (shared === own.size) break;
  }
  return best.row;
}

/**
 * The newest candidate that is most like the run. One on the same target is preferred, since a launch makes a
 * run for each. A rerun of a few cases is passed over, since it would hide a regression in the others, and then
 * one of other models. One that `--failed`, `--bail` or a regrade left partial is never taken.
 */
export async function findBaseline(db: Db, run: RunRow, commitSha?: string): Promise<RunRow | undefined> {
  const candidates: RunRow[] = [];
  for (const row of await readCandidates(db, run, commitSha)) {
    const { report } = row.partial ? await readDetails(db, row.id, "report") : {};
    if (report?.run.partial === undefined) candidates.push(row);
  }
  const targetOf = ({ target }: RunRow): string =>
    toJson([target.host, target.servers.map(({ name }) => name)]);
  const alike = candidates.filter((other) => targetOf(other) === targetOf(run));
  const lacking = ({ models }: RunRow): number => run.models.filter((each) => !models.includes(each)).length;
  const ranked = (alike.length > 0 ? alike : candidates).sort((a, b) => lacking(a) - lacking(b));
  return bestCovering(db, run, ranked);
}
