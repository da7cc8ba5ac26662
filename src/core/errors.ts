export const ERROR_PHASES = ["validation", "setup", "execution", "reporting"] as const;
export type ErrorPhase = (typeof ERROR_PHASES)[number];

const ERROR_CATEGORIES = [
  "usage",
  "unsupported",
  "import",
  "policy",
  "credentials",
  "billing",
  "setup",
  "cancelled",
  "integrity",
  "internal",
] as const;
/** What kind of thing went wrong. It picks the command's exit code. */
export type ErrorCategory = (typeof ERROR_CATEGORIES)[number];

/** A run that has begun can go wrong in more ways than its set-up. */
export const ISSUE_CATEGORIES = [
  ...ERROR_CATEGORIES,
  "server",
  "budget",
  "replay",
  "authorization",
  "observer",
  "cleanup",
] as const;
export type IssueCategory = (typeof ISSUE_CATEGORIES)[number];

/**
 * Who reads a message, which decides how its advice names an option: a user of the command, of `runSuiteFile`,
 * of evals as code, or of a hosted run.
 */
export type Audience = "command" | "library" | "evals" | "hub";

/** One concrete thing wrong with the input or the environment. */
export interface Problem {
  message: string;
  caseId?: string;
  stepId?: string;
  stepIndex?: number;
  server?: string;
  model?: string;
  toolName?: string;
  reason?: string;
  pointer?: string;
  location?: { line: number; column: number };
}

export interface ErrorDetails {
  problems?: Problem[];
  [key: string]: unknown;
}

export interface RunErrorInit {
  code: string;
  category: ErrorCategory;
  /** Defaults to `validation` for faults of the input, `setup` for the rest. */
  phase?: ErrorPhase;
  /** The cause. */
  message: string;
  /** What the user can do about it; appended to the message. */
  fix?: string;
  details?: ErrorDetails;
}

const INPUT_CATEGORIES: readonly ErrorCategory[] = ["usage", "unsupported", "import"];

/** Input that cannot run, or an environment that cannot be set up. The library calls it `SuiteFileRunError`. */
export class RunError extends Error {
  override readonly name = "SuiteFileRunError";
  /**
   * Such as `SUITE_FILE_INVALID`, `OPTIONS_INVALID` or `SERVER_CONNECT_FAILED`. To decide on a retry, read
   * `category`.
   */
  readonly code: string;
  readonly phase: ErrorPhase;
  /**
   * `usage`, `unsupported`, `import` and `policy` are faults of the input. `credentials`, `billing` and `setup`
   * come before any case has run, as does `cancelled`. `integrity` comes after them, so a retry pays for them
   * again.
   */
  readonly category: ErrorCategory;
  /** `problems` lists each fault, when there are several. */
  readonly details: ErrorDetails;

  constructor({ code, category, phase, message, fix, details }: RunErrorInit) {
    super(fix ? `${message} ${fix}` : message);
    this.code = code;
    this.category = category;
    this.phase = phase ?? (INPUT_CATEGORIES.includes(category) ? "validation" : "setup");
    this.details = details ?? {};
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function optionsError(message: string, fix?: string): RunError {
  return new RunError({ code: "OPTIONS_INVALID", category: "usage", message, fix });
}

export function usageError(message: string, fix?: string): RunError {
  return new RunError({ code: "USAGE_ERROR", category: "usage", message, fix });
}

export function cannotResume(why: string, fix = "Start a new run."): RunError {
  return new RunError({
    code: "RESUME_REFUSED",
    category: "usage",
    message: `The run cannot be resumed: ${why}.`,
    fix,
  });
}
