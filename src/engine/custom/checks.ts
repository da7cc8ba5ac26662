import { pathToFileURL } from "node:url";
import { customAssertionsIn } from "../../grading/assertions.js";
import { customFinding, customTranscript } from "../../grading/custom/exchange.js";
import type { Finding } from "../../grading/finding.js";
import { looksOnlyBefore } from "../../grading/grade.js";
import type { CaseScorers } from "../../grading/scorers.js";
import type { GradingContext } from "../../record/grade.js";
import { type Attempt, CANCELLED } from "../../record/record.js";
import type { ResolvedSuite } from "../../suite/types.js";
import type { CheckThreads } from "./threads.js";

const TIMEOUT_MS = 30_000;

/** Runs the functions of a plan's `custom` assertions. */
export class CustomChecks {
  #threads?: Promise<CheckThreads>;

  constructor(private readonly suite: Pick<ResolvedSuite, "modules">) {}

  /** After an early end, only those run that look no further than that. */
  async run(
    { scorers }: CaseScorers,
    { entries, earlyEnd }: Attempt,
    signal?: AbortSignal,
  ): Promise<Pick<GradingContext, "customFindings" | "stopped">> {
    const findings = new Map<object, Finding>();
    for (const scorer of scorers) {
      if (scorer.kind !== "assertion" || !scorer.code || scorer.lacks) continue;
      if (earlyEnd && !looksOnlyBefore(scorer, earlyEnd.step)) continue;
      const transcript = customTranscript(entries, scorer.before);
      this.#threads ??= import("./threads.js").then(({ CheckThreads }) => new CheckThreads());
      for (const check of customAssertionsIn(scorer.assertion)) {
        const { module, export: name = "default", options = {}, timeout: timeoutMs = TIMEOUT_MS } = check;
        const url = pathToFileURL(this.suite.modules?.get(module)?.path ?? "").href;
        const reply = await (await this.#threads).call(
          { url, name, args: [transcript, options], timeoutMs },
          signal,
        );
        findings.set(check, customFinding(check, reply));
      }
    }
    return {
      customFindings: findings,
      stopped: findings.size > 0 && signal?.aborted ? CANCELLED : undefined,
    };
  }

  async close(): Promise<void> {
    (await this.#threads)?.close();
  }
}
