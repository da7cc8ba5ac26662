import { sql } from "kysely";
import { ambiguousCommit, isAbbreviation } from "../../cloud/commits.js";
import type { Db } from "../db/database.js";
import { invalid } from "../http/errors.js";

/** How the suite's runs spell the commit that `given` names. Either side may have abbreviated it. */
export async function readSpellings(db: Db, suiteId: string, given: string): Promise<string[]> {
  const [stored, wanted] = [sql`lower(commit_sha)`, sql`lower(${given}::text)`];
  const rows = await db
    .selectFrom("runs")
    .select("commitSha")
    .distinct()
    .where("suiteId", "=", suiteId)
    .where(sql<boolean>`(starts_with(${stored}, ${wanted}) or starts_with(${wanted}, ${stored}))`)
    .$narrowType<{ commitSha: string }>()
    .execute();
  const spellings = rows
    .map(({ commitSha }) => commitSha)
    .filter((sha) => sha === given || isAbbreviation(given, sha) || isAbbreviation(sha, given));
  const commits = [...new Set(spellings.map((sha) => sha.toLowerCase()))];
  const longest = commits.filter((sha) => !commits.some((other) => other !== sha && other.startsWith(sha)));
  if (longest.length > 1) throw invalid(`${ambiguousCommit(given, longest)} Give more of its SHA.`);
  return spellings;
}
