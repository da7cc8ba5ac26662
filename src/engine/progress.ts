import type { CaseResult, IterationResult } from "../core/case-result.js";
import { caseState } from "../record/cases.js";
import type { Observer } from "./observer.js";
import type { CasePlan } from "./plan/case-plan.js";

/** Announces one case and its iterations as they end, in any order. */
export class CaseProgress {
  readonly #ended: IterationResult[] = [];
  #started = false;
  #total = 0;
  #ran = 0;

  constructor(
    private readonly plan: CasePlan,
    private readonly place: { index: number; total: number },
    private readonly observer: Observer,
  ) {}

  /** A round of `count` iterations begins. */
  expect(count: number): void {
    if (this.#total > 0 && count > 0)
      this.observer.emit({ type: "moreIterations", caseId: this.plan.testCase.id, count });
    this.#total += count;
  }

  start(): void {
    if (this.#started) return;
    this.#started = true;
    this.observer.emit({
      type: "caseStart",
      caseId: this.plan.testCase.id,
      ...this.place,
      iterations: this.#total,
    });
  }

  end(result: IterationResult): void {
    this.#ended.push(result);
    if (!result.transcript) return;
    const { id: caseId } = this.plan.testCase;
    const outcome = result.taskVerdict ?? "notMeasured";
    this.observer.emit({ type: "iteration", caseId, completed: ++this.#ran, total: this.#total, outcome });
  }

  finish(state: CaseResult["state"] = caseState(this.#ended)): void {
    this.observer.emit({ type: "caseFinish", caseId: this.plan.testCase.id, state });
  }
}
