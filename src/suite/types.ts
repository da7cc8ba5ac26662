import type * as z from "zod";
import type { SourceFrame } from "../core/case-result.js";
import type { IterationCount } from "../core/iteration-count.js";
import type { TableRow } from "../core/rows.js";
import type { Assertion } from "../grading/assertions.js";
import type { defaultsShape } from "./defaults-schema.js";
import type { SuiteFinding } from "./findings.js";
import type { shorthandShape, TurnKeys } from "./keys/shorthands.js";
import type { StateKeys } from "./keys/state.js";
import type { CheckModule } from "./modules.js";
import type { caseShape, provenance, target } from "./section-schemas.js";
import type { WrittenStep } from "./steps/short.js";
import type { Step } from "./steps/step.js";
import type { CaseTemplate } from "./values.js";

type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape, z.core.$strict>>;

export interface SuiteDefaults extends Fields<typeof defaultsShape> {
  iterations: IterationCount;
}

export interface AuthoredCase extends Partial<Fields<typeof caseShape>>, Fields<typeof shorthandShape> {
  steps?: WrittenStep[];
  iterations?: IterationCount;
  /** Version "1" of `iterations`. */
  repetitions?: IterationCount;
  /** Version "1" of `assertions`. */
  checks?: Assertion[];
}

/** The file as written, with no default filled in. Only version "3" may leave much out. */
export interface AuthoredSuite {
  schemaVersion: "1" | "2" | "3";
  mode?: "agentWorkflow";
  reportingMode?: "standard";
  suite?: Partial<ResolvedSuite["suite"]>;
  target?: z.output<typeof target>;
  defaults?: Partial<SuiteDefaults> & { repetitions?: IterationCount };
  provenance?: z.output<typeof provenance>;
  cases: AuthoredCase[];
}

/** A case with its shorthands written out. */
export interface LongCase extends Omit<AuthoredCase, "prompt" | keyof TurnKeys> {
  id: string;
  title: string;
  steps: Step[];
  assertions: Assertion[];
  /** For `pointerIn`: the parts that stand elsewhere in the file, such as `assertions[0]` at `calls`. */
  origins: Record<string, string>;
}

export interface ResolvedCase extends Omit<LongCase, "checks" | "repetitions"> {
  /** Its position in the file's `cases`. */
  index: number;
  /** From `each` or `phrasings`, and never empty. The case's own text is then still unfilled. */
  rows?: TableRow[];
  model: string;
  iterations: IterationCount;
  passThreshold: number;
  /** How the file spells `assertions`, for pointers into it. */
  assertionsKey: "assertions" | "checks";
  isNegativeTest: boolean;
  disabled: boolean;
  intent?: string;
  kind?: "capability" | "regression";
  /** The `setup`, `verify` and `teardown` of the file's `defaults`. */
  defaults?: StateKeys;
  /** For `fillCase`. */
  template?: CaseTemplate;
}

/** The file in the spellings of version "2", with each case's defaults filled in. */
export interface ResolvedSuite extends Pick<AuthoredSuite, "schemaVersion" | "provenance"> {
  mode: "agentWorkflow";
  reportingMode: "standard";
  suite: { id: string; name: string; description?: string };
  /** `isImplied` when the file has none. It then has no servers until `withOnlyServer` gives it one. */
  target: z.output<typeof target> & { isImplied?: true };
  defaults: SuiteDefaults;
  cases: ResolvedCase[];
  enabledCases: ResolvedCase[];
  /** The modules of `custom` assertions, by their path as written, if it has any and a folder. */
  modules?: ReadonlyMap<string, CheckModule>;
}

export type LoadStage = "input" | "parse" | "contract";

export type LoadedSuite =
  | {
      ok: true;
      authored: AuthoredSuite;
      resolved: ResolvedSuite;
      /** The text of each table file, by its path as the suite gives it. */
      tables: ReadonlyMap<string, string>;
      findings: [];
      /** The first lines of the value at `pointer`, not redacted. */
      frame(pointer: string): SourceFrame | undefined;
    }
  | { ok: false; stage: LoadStage; findings: SuiteFinding[] };
