import type { Generated, GeneratedAlways } from "kysely";
import type { Role } from "../../cloud/wire/accounts.js";
import type { Judgement, JudgeRequest } from "../../cloud/wire/judge.js";
import type {
  Run,
  RunFault,
  RunStatus,
  RunTarget,
  UploadFacts,
  WireRow,
  WireToolCall,
} from "../../cloud/wire/runs.js";
import type { Server } from "../../cloud/wire/servers.js";
import type { IterationResult } from "../../core/case-result.js";
import type { Cost } from "../../core/cost.js";
import type { EvalVerdictDecision, TrialStatus } from "../../core/decision.js";
import type { JsonObject } from "../../core/json.js";
import type { Price } from "../../core/model.js";
import type { LocalRunReport, RunIssue } from "../../core/result.js";
import type { Entry } from "../../core/transcript.js";
import type { Outcome } from "../../report/outcomes.js";
import type { CheckTables } from "./check-tables.js";
import type { Json, OptionalJson } from "./columns.js";
import type { RunModelTable } from "./trend-tables.js";

/** What the end of an upload needs to know of all its results, kept up as they arrive. */
export interface UploadTally {
  /** Unmeasured iterations that were not excused, and the reason of the first. */
  open: number;
  firstOpen?: string;
  /** How many of those the run may pass in spite of, with each counted as a failure. */
  bearable?: number;
  /** Measured iterations without scores, and passes that their scores contradict. */
  unscored: number;
  contradicted: number;
  /** Absent until a result has tokens, and null once one has no price. */
  usd?: number | null;
  durationMs: number;
}

/** Times are epoch milliseconds. Lists are ordered and paged by `seq`. */
interface Listed {
  id: string;
  seq: GeneratedAlways<number>;
  createdAt: Generated<number>;
}

export interface UserTable extends Listed {
  email: string;
  name: string;
  /** Manages users and projects, and is an admin of every project. */
  isAdmin: boolean;
  passwordHash: string | null;
  /** The row stays, so that runs still say whose they are. */
  removedAt: number | null;
}

export interface ProjectTable extends Listed {
  name: string;
  isDefault: Generated<boolean>;
  updatedAt: Generated<number>;
}

export interface ApiKeyTable extends Listed {
  hash: string;
  prefix: string;
  name: string;
  userId: string;
  projectId: string | null;
  role: Role | null;
  canManage: boolean;
  lastUsedAt: number | null;
  expiresAt: number | null;
  revokedAt: number | null;
}

/** Browser sessions, and the codes and tokens of `cloud login`. */
export interface TokenTable {
  hash: string;
  kind: "session" | "code" | "access" | "refresh";
  /** Shared by all that one sign-in led to, which end together. */
  loginId: string;
  userId: string;
  /** The key that was used to sign in. The token ends with it. */
  keyId: string | null;
  /** What a code must be presented with. */
  binding: string | null;
  expiresAt: number;
}

/** What a form of the pages did, so that sending it again does nothing more. */
export interface FormReceiptTable {
  id: string;
  userId: string;
  createdAt: Generated<number>;
  /** Both are null while it is being carried out. */
  location: string | null;
  notice: string | null;
  /** Only the session that sent the form can open it. Empty once it has been erased. */
  sealedSecret: string | null;
  sends: Generated<number>;
  /** The latest send whose answer has shown the secret. */
  showings: Generated<number>;
}

export interface ServerTable extends Listed {
  projectId: string;
  name: string;
  /** To show. The real one is in `sealedConfig`. */
  url: string;
  auth: Server["auth"];
  sealedConfig: string;
  updatedAt: Generated<number>;
}

export interface SuiteTable extends Listed {
  projectId: string;
  /** A suite that has only uploaded runs has no `source`, and has this only if they are reports of a suite file. */
  declaredSuiteId: string | null;
  name: string;
  description: string | null;
  source: string | null;
  /** The text of each table file, by its path as `source` gives it. */
  tables: OptionalJson<Record<string, string>>;
  sourceHash: string | null;
  serverNames: OptionalJson<string[]>;
  cases: Generated<number>;
  enabledCases: Generated<number>;
  lastRunNumber: Generated<number>;
  updatedAt: Generated<number>;
}

/** All that a list shows of a run, and nothing that grows with it. */
export interface RunTable extends Listed {
  projectId: string;
  suiteId: string;
  runNumber: number;
  runGroupId: string | null;
  source: Run["source"];
  target: Json<RunTarget>;
  models: OptionalJson<string[]>;
  notes: string | null;
  commitSha: string | null;
  branch: string | null;
  /** Unique with `suiteId` and `createdBy`. */
  idempotencyKey: string | null;
  /** It does not take turns with other runs on its servers. */
  parallel: Generated<boolean>;
  partial: Generated<boolean>;
  inference: Run["inference"];
  status: Generated<RunStatus>;
  /** The fencing token: each worker that takes the run raises it, and writes only while it is still its own. */
  claim: Generated<number>;
  claimedBy: string | null;
  claimExpiresAt: number | null;
  /** How often a worker went silent while it held the run. */
  lostClaims: Generated<number>;
  /** How many model calls of the present claim are in `modelUsage`. */
  meteredCalls: Generated<number>;
  cancelRequestedAt: number | null;
  result: Run["result"];
  verdictPolicyVersion: 2 | null;
  scoreIntegrity: Run["scoreIntegrity"];
  error: OptionalJson<RunFault | null>;
  planned: Generated<number>;
  /** It has cases with `iterations: auto`, whose later rounds add to `planned`. */
  mayGrow: Generated<boolean>;
  passed: Generated<number>;
  failed: Generated<number>;
  unmeasured: Generated<number>;
  /** Those of `passed` and `failed` that are in no pass rate. Known once it has a report. */
  uncountedPassed: Generated<number>;
  uncountedFailed: Generated<number>;
  costUsd: number | null;
  durationMs: number | null;
  p95DurationMs: number | null;
  createdBy: string;
  /** When it was launched or, if its report was uploaded, when it began. Runs are ordered by this before `seq`. */
  ranAt: Generated<number>;
  startedAt: number | null;
  completedAt: number | null;
}

export interface RunDetailTable {
  runId: string;
  /** The suite file and its tables as they were at the launch. */
  suiteSource: string | null;
  suiteTables: OptionalJson<Record<string, string>>;
  options: Json<JsonObject>;
  /** What the next worker must know besides the iterations. */
  progress: OptionalJson<{ issues: RunIssue[]; warnings: string[]; written: string[]; cost: Cost } | null>;
  decision: OptionalJson<EvalVerdictDecision | null>;
  issues: OptionalJson<RunIssue[] | null>;
  /** Without transcripts and screenshots. */
  report: OptionalJson<LocalRunReport | null>;
}

/** Unique by run, case, model and number. */
export interface IterationTable {
  id: string;
  runId: string;
  /** Its place in the run's order. Unique too. */
  position: number;
  caseId: string;
  /** The case's `effectiveModel`. */
  model: string;
  iterationNumber: number;
  title: string;
  provider: string;
  /** In a case with rows, the one that it runs. */
  tableRow: OptionalJson<WireRow | null>;
  expectedToolCalls: OptionalJson<WireToolCall[]>;
  /** Set before its first write goes to a server. With it and no result, the iteration cannot be run again. */
  mayHaveWritten: Generated<boolean>;
  status: Generated<TrialStatus>;
  /** Null until it has a result. */
  outcome: Outcome | null;
  durationMs: number | null;
  cost: OptionalJson<Cost | null>;
  result: OptionalJson<Omit<IterationResult, "transcript" | "screenshot"> | null>;
  /** Of an uploaded result: what stands in for its case's definition, and which of its scorers are judges. */
  definition: OptionalJson<{ hash: string; judges: string[] } | null>;
}

export interface UploadTable {
  runId: string;
  facts: Json<UploadFacts>;
  tally: Json<UploadTally>;
  /** When its client last sent something new. */
  heardAt: Generated<number>;
}

export interface LeaseTable {
  id: string;
  hash: string;
  projectId: string;
  userId: string;
  keyId: string | null;
  clientRunId: string;
  model: string;
  maxOutputTokens: number;
  createdAt: Generated<number>;
  expiresAt: number;
  revokedAt: number | null;
}

export interface UsageTable {
  seq: GeneratedAlways<number>;
  projectId: string;
  userId: string;
  source: "lease" | "run";
  /** No foreign key: what was spent stays spent when its lease or run is deleted. */
  sourceId: string;
  model: string;
  calls: number;
  inputTokens: Generated<number>;
  outputTokens: Generated<number>;
  cacheReadTokens: Generated<number>;
  cacheWriteTokens: Generated<number>;
  usd: number | null;
  /** The call is under way, and `usd` is its worst case. Past this time that counts as spent. */
  heldUntil: number | null;
  createdAt: Generated<number>;
}

/** A run has at most one that is neither revoked nor expired. */
export interface WaiverTable extends Listed {
  suiteId: string;
  runId: string;
  reason: string;
  expiresAt: number;
  createdBy: string;
  revokedAt: number | null;
  revokedBy: string | null;
}

/** The latest request to grade a run after its end. */
export interface JudgementTable {
  id: string;
  runId: string;
  options: Json<Omit<JudgeRequest, "force">>;
  modelUsed: string;
  threshold: number;
  status: Generated<Judgement["status"]>;
  error: string | null;
  costUsd: Generated<number | null>;
  /** Raised by each process that takes it. */
  claim: Generated<number>;
  /** In the past while nobody holds it. */
  claimExpiresAt: Generated<number>;
  /** How many claims in a row, the present one too, were not given back. */
  lostClaims: Generated<number>;
  requestedBy: string;
  requestedAt: Generated<number>;
  completedAt: number | null;
}

/** With neither `value` nor `reason` it is still to be graded. With a `reason` alone it could not be. */
export interface JudgeScoreTable {
  judgementId: string;
  iterationId: string;
  value: number | null;
  passed: boolean | null;
  reason: string | null;
  wasCut: Generated<boolean>;
}

/** Names are camelCase here and snake_case in SQL. */
export interface Tables extends CheckTables {
  settings: { name: "organizationId" | "secretKeyCheck" | "unshownKey"; value: string };
  users: UserTable;
  projects: ProjectTable;
  memberships: { projectId: string; userId: string; role: Role };
  apiKeys: ApiKeyTable;
  tokens: TokenTable;
  formReceipts: FormReceiptTable;
  servers: ServerTable;
  suites: SuiteTable;
  runs: RunTable;
  runDetails: RunDetailTable;
  /** Which registered server stands for each name in the suite's target. */
  runServers: { runId: string; name: string; serverId: string };
  runModels: RunModelTable;
  iterations: IterationTable;
  uploads: UploadTable;
  transcripts: { iterationId: string; entries: OptionalJson<Entry[] | null>; screenshot: string | null };
  waivers: WaiverTable;
  judgements: JudgementTable;
  judgeScores: JudgeScoreTable;
  modelLeases: LeaseTable;
  modelUsage: UsageTable;
  projectPrices: { projectId: string; prices: Json<Record<string, Price>> };
  budgets: { projectId: string; limitUsd: number; period: "month" | "total" };
}
