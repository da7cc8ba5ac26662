import { usageError } from "../../core/errors.js";
import { withoutUndefined } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import { checkShape } from "../check-options.js";
import { resolveMatchOptions } from "../matchers.js";
import type { HostExecutor } from "../runner/executor.js";
import type { EvalMatchOptions, MCPJamReportingConfig } from "../types.js";
import { checkRun, type EvalSubject, runEvals } from "./eval-run.js";
import { EvalTest } from "./eval-test.js";
import { LAST_RUN, Metrics } from "./metrics.js";
import { totalsOf } from "./totals.js";
import { CONCLUSION, type EvalSuiteResult, type EvalTestRunOptions, type FinishedRun } from "./types.js";

export interface EvalSuiteConfig {
  /** Names its recordings and its history on a hub. Default `EvalSuite`. */
  name?: string;
  /** The upload's options. */
  mcpjam?: MCPJamReportingConfig;
  /** Defaults for each test's `matchOptions`. */
  matchOptions?: EvalMatchOptions;
}

function suiteResult(run: FinishedRun): EvalSuiteResult {
  const results = run.tests.map(({ result }) => result);
  const totals = totalsOf(
    results.flatMap((each) => each.iterationDetails),
    results.flatMap((each) => each.gaps),
  );
  const { successes, failures, gaps } = totals;
  const perTest = results.map(({ tokenUsage }) => tokenUsage.total);
  return {
    tests: new Map(results.map((result) => [result.name, result])),
    aggregate: {
      ...totals,
      accuracy: gaps.length > 0 ? 0 : successes / (successes + failures),
      tokenUsage: { total: sum(perTest), perTest },
    },
    [CONCLUSION]: run.conclusion,
    get report() {
      return run.conclusion.report();
    },
  };
}

/** Tests that run as one, and their figures together. */
export class EvalSuite extends Metrics {
  readonly #config: EvalSuiteConfig;
  readonly #tests = new Map<string, EvalTest>();
  readonly #ids = new Set<string>();
  #latest?: FinishedRun;

  constructor(config: EvalSuiteConfig = {}) {
    super();
    checkShape("EvalSuite", config);
    resolveMatchOptions(config.matchOptions);
    this.#config = config;
  }

  add(test: EvalTest): void {
    if (!(test instanceof EvalTest))
      throw usageError("add() takes an EvalTest.", "Write add(new EvalTest({ … })).");
    const [name, id] = [test.getName(), test.getId()];
    const taken = this.#tests.has(name) ? `the name "${name}"` : this.#ids.has(id) && `the id "${id}"`;
    if (taken) throw usageError(`The suite has a test with ${taken} already.`, "Give each test its own.");
    this.#tests.set(name, test);
    this.#ids.add(id);
  }

  get(name: string): EvalTest | undefined {
    return this.#tests.get(name);
  }

  getAll(): EvalTest[] {
    return [...this.#tests.values()];
  }

  size(): number {
    return this.#tests.size;
  }

  getName(): string {
    return this.#config.name ?? "EvalSuite";
  }

  /** `onProgress` counts the iterations of all tests. */
  async run(executor: HostExecutor, options: EvalTestRunOptions): Promise<EvalSuiteResult> {
    const settings = checkRun(executor, options);
    const all = this.getAll();
    if (all.length === 0)
      throw usageError("The suite has no tests, so it would measure nothing.", "Add one with add().");
    for (const each of [this, ...all]) each[LAST_RUN] = undefined;
    this.#latest = undefined;
    const subject: EvalSubject = {
      name: this.getName(),
      tests: all.map((test) => test.getConfig()),
      matchOptions: this.#config.matchOptions,
      mcpjam: { ...this.#config.mcpjam, ...withoutUndefined(options.mcpjam ?? {}) },
      onTest: (finished, at) => {
        (all[at] as EvalTest)[LAST_RUN] = [finished];
      },
      onEnd: (finished) => {
        this[LAST_RUN] = finished.tests;
        this.#latest = finished;
      },
    };
    return suiteResult(await runEvals(subject, executor, options, settings));
  }

  getResults(): EvalSuiteResult | null {
    return this.#latest ? suiteResult(this.#latest) : null;
  }
}
