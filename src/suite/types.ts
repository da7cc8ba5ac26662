import type * as z from "zod";
import type { IterationCount } from "../core/iteration-count.js";
import type { SourceFrame } from "../core/result.js";
import type { TableRow } from "../core/rows.js";
import type { Assertion } from "../grading/assertions.js";
import type { defaultsShape } from "./defaults-schema.js";
import type { SuiteFinding } from "./findings.js";
import type { caseShape, provenance, target } from "./section-schemas.js";
import type { CaseTemplate } from "./values.js";

type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape, z.core.$strict>>;

export interface SuiteDefaults extends Fields<typeof defaultsShape> {
  iterations: IterationCount;
}

export interface AuthoredCase extends Fields<typeof caseShape> {
  iterations?: IterationCount;
  /** Version "1" of `iterations`. */
  repetitions?: IterationCount;
  /** Version "1" of `assertions`. */
  checks?: Assertion[];
}

/** The file as written, with no default filled in. */
export interface AuthoredSuite {
  schemaVersion: "1" | "2";
  mode: "agentWorkflow";
  reportingMode: "standard";
  suite: { id: string; name: string; description?: string };
  target: z.output<typeof target>;
  defaults: SuiteDefaults | (Omit<SuiteDefaults, "iterations"> & { repetitions: IterationCount });
  provenance?: z.output<typeof provenance>;
  cases: AuthoredCase[];
}

export interface ResolvedCase extends Omit<AuthoredCase, "checks" | "repetitions"> {
  /** Its position in the file's `cases`. */
  index: number;
  /** From `each` or `phrasings`, and never empty. The case's own text is then still unfilled. */
  rows?: TableRow[];
  model: string;
  iterations: IterationCount;
  passThreshold: number;
  assertions: Assertion[];
  /** How the file spells `assertions`, for pointers into it. */
  assertionsKey: "assertions" | "checks";
  isNegativeTest: boolean;
  disabled: boolean;
  intent?: string;
  kind?: "capability" | "regression";
  /** For `fillCase`. */
  template?: CaseTemplate;
}

/** The file in the spellings of version "2", with each case's defaults filled in. */
export interface ResolvedSuite extends Omit<AuthoredSuite, "defaults" | "cases"> {
  defaults: SuiteDefaults;
  cases: ResolvedCase[];
  enabledCases: ResolvedCase[];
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
