import { randomUUID } from "node:crypto";
import { sha256 } from "../../core/hash.js";
import { checkShape } from "../check-options.js";
import type { HostExecutor } from "../runner/executor.js";
import { Scorecard } from "../scoring/scorecard.js";
import { checkRun, runEvals } from "./eval-run.js";
import { LAST_RUN, Metrics } from "./metrics.js";
import type { EvalRunResult, EvalTestConfig, EvalTestRunOptions, FinishedTest } from "./types.js";

/** A new id for a test. Write it into the test: one that is minted on each run names a new case each time. */
export function mintCaseId(): string {
  return `c_${randomUUID().replaceAll("-", "")}`;
}

function idOf({ id, externalCaseId = "", name }: EvalTestConfig): string {
  return (
    id ??
    (/^[\w-]{1,128}$/.test(externalCaseId)
      ? externalCaseId
      : `c_${sha256(externalCaseId || name).slice(0, 32)}`)
  );
}

/** One behaviour to measure: a function that is run many times, and what each run must show. */
export class EvalTest extends Metrics {
  readonly #config: EvalTestConfig & { id: string };

  constructor(config: EvalTestConfig) {
    super();
    checkShape("EvalTest", config);
    // Refuses what could not be graded, before anything is paid for.
    new Scorecard(config);
    this.#config = { ...config, id: idOf(config) };
  }

  async run(executor: HostExecutor, options: EvalTestRunOptions): Promise<EvalRunResult> {
    const settings = checkRun(executor, options);
    this[LAST_RUN] = undefined;
    const config = this.#config;
    const subject = {
      name: `EvalTest: ${config.name}`,
      id: config.id,
      tests: [config],
      mcpjam: options.mcpjam ?? {},
      onTest: (test: FinishedTest) => {
        this[LAST_RUN] = [test];
      },
    };
    const { tests } = await runEvals(subject, executor, options, settings);
    return (tests[0] as FinishedTest).result;
  }

  getResults(): EvalRunResult | null {
    return this[LAST_RUN]?.[0]?.result ?? null;
  }

  getId(): string {
    return this.#config.id;
  }

  getName(): string {
    return this.#config.name;
  }

  getConfig(): EvalTestConfig & { id: string } {
    return this.#config;
  }
}
