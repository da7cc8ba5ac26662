import type { Generated, GeneratedAlways } from "kysely";
import type { CommitCheck, Delivery, OutagePolicy } from "../../cloud/wire/checks.js";
import type { Json } from "./columns.js";

/** A suite's connection to a repository. */
export interface CheckRepoTable {
  id: string;
  seq: GeneratedAlways<number>;
  projectId: string;
  suiteId: string;
  repo: string;
  /** Fixed when it is connected, since branch protection goes by name. No two suites of a repository share it. */
  checkName: string;
  outagePolicy: OutagePolicy;
  /** Where its creator reached the hub: the base of links when there is no public URL. */
  origin: string;
  createdBy: string;
  createdAt: Generated<number>;
}

/** One name on one commit, and the work that is left to bring GitHub up to date with it. */
export interface CheckTable {
  id: string;
  repoId: string;
  commitSha: string;
  name: string;
  /** Raised by every change, so that one made during a delivery is not taken as delivered. */
  revision: Generated<number>;
  /** When it next has something to say: now after a change, or when a waiver lapses. */
  dueAt: Generated<number | null>;
  /** The end of a publisher's claim, or of the wait after a failure. No change shortens it. */
  notBefore: Generated<number>;
  claim: Generated<number>;
  attempts: Generated<number>;
  delivery: Generated<Delivery>;
  problem: string | null;
  shown: CommitCheck["shown"];
  runId: string | null;
  updatedAt: Generated<number>;
}

/** What a check needs to know of a run. It outlives the run, or deleting a failure would clear the commit. */
export interface CheckedRunTable {
  checkId: string;
  runId: string;
  runNumber: number;
  ranAt: number;
  state: "live" | "passed" | "failed" | "noVerdict";
  target: string;
  /** A key for each case under each model. */
  cases: Json<string[]>;
}

export interface CheckTables {
  checkRepos: CheckRepoTable;
  checks: CheckTable;
  checkedRuns: CheckedRunTable;
}
