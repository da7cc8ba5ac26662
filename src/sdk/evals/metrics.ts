import { RunError, usageError } from "../../core/errors.js";
import { sum } from "../../core/lists.js";
import { failureReport } from "./failure-report.js";
import { measuredOf } from "./totals.js";
import type { EvalIterationResult, FinishedTest } from "./types.js";

export function notMeasuredError(gaps: readonly string[]): RunError {
  const message = `Too little was measured to tell. ${gaps.slice(0, 3).join(" ")}`;
  return new RunError({ code: "NOT_MEASURED", category: "integrity", phase: "reporting", message });
}

/** The key of a test's or a suite's latest run. A suite sets it on its tests too. */
export const LAST_RUN = Symbol("lastRun");

const share = (part: number, whole: number): number => (whole === 0 ? 0 : part / whole);

/** The figures of the latest run. A rate is of the measured iterations, and throws if those are too few. */
export abstract class Metrics {
  #lastRun?: FinishedTest[];

  get [LAST_RUN](): FinishedTest[] | undefined {
    return this.#lastRun;
  }

  set [LAST_RUN](tests: FinishedTest[] | undefined) {
    this.#lastRun = tests;
  }

  /** The share of iterations that passed. Every rate throws `NOT_MEASURED` while the result has `gaps`. */
  accuracy(): number {
    const measured = this.#measured();
    return share(measured.filter(({ passed }) => passed).length, measured.length);
  }

  /** Over all calls, with wrong arguments counting against it. It needs `expectedToolCalls`. */
  precision(): number {
    const { right, wrong, extra } = this.#calls();
    return share(right, right + wrong + extra);
  }

  /** Over all expected calls, with wrong arguments counting against it. */
  recall(): number {
    const { right, wrong, missing } = this.#calls();
    return share(right, right + wrong + missing);
  }

  truePositiveRate(): number {
    return this.recall();
  }

  /** Of the iterations with expectations, the share that made a call beyond them. */
  unexpectedToolCallRate(): number {
    const matches = this.#measured().flatMap(({ toolMatch }) => toolMatch ?? []);
    return share(matches.filter(({ extra }) => extra.length > 0).length, matches.length);
  }

  averageTokenUse(): number {
    const measured = this.#measured();
    return share(sum(measured.map(({ tokens }) => tokens.total)), measured.length);
  }

  getAllIterations(): EvalIterationResult[] {
    return this.#runs().flatMap(({ result }) => result.iterationDetails);
  }

  getSuccessfulIterations(): EvalIterationResult[] {
    return this.getAllIterations().filter(({ passed }) => passed);
  }

  getFailedIterations(): EvalIterationResult[] {
    return this.getAllIterations().filter(({ outcome }) => outcome === "failed");
  }

  getUnmeasuredIterations(): EvalIterationResult[] {
    return this.getAllIterations().filter(({ outcome }) => outcome === "unmeasured");
  }

  /** Each way of going wrong once, with its prompts, calls and answers. Redacted. */
  getFailureReport(): string {
    const bad = this.#runs().filter(({ result }) => result.successes < result.iterations);
    return bad.map(({ result }) => failureReport(result)).join("\n\n") || "No failures.";
  }

  #runs(): FinishedTest[] {
    const runs = this.#lastRun;
    if (!runs) throw usageError("There are no results yet.", "Await run() first.");
    return runs;
  }

  #measured(): EvalIterationResult[] {
    const gaps = this.#runs().flatMap(({ result }) => result.gaps);
    if (gaps.length > 0) throw notMeasuredError(gaps);
    return measuredOf(this.getAllIterations());
  }

  /** All calls pooled. One with the wrong arguments counts against both precision and recall. */
  #calls(): Record<"right" | "wrong" | "missing" | "extra", number> {
    this.#measured();
    if (this.#runs().every(({ config }) => !config.expectedToolCalls?.length))
      throw usageError(
        "Precision and recall need expectedToolCalls.",
        "Add them to a test, or use accuracy().",
      );
    const counts = { right: 0, wrong: 0, missing: 0, extra: 0 };
    for (const { result, config } of this.#runs()) {
      const expectedCalls = config.expectedToolCalls?.length ?? 0;
      for (const match of measuredOf(result.iterationDetails).flatMap(({ toolMatch }) => toolMatch ?? [])) {
        counts.right += expectedCalls - match.missing.length - match.argumentMismatches.length;
        counts.wrong += match.argumentMismatches.length;
        counts.missing += match.missing.length;
        counts.extra += match.extra.length;
      }
    }
    return counts;
  }
}
