import { type Cost, sumCosts } from "../../core/cost.js";
import type { Redactor } from "../../core/redact.js";
import { repliesOf } from "../../core/transcript.js";
import { JUDGE_SYSTEM } from "../../grading/judge.js";
import type { Budget } from "../../models/cost/budget.js";
import { costOf } from "../../models/cost/prices.js";
import { requireCredentials } from "../../models/credentials.js";
import { fileNumber, type ReadableRun } from "../../record/files/folder.js";
import { scanRecord } from "../../record/files/reader.js";
import { type Attempt, keyText, type WholeIteration } from "../../record/record.js";
import { askJudge, type JudgeResult } from "../iteration/judging.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { conversationOf } from "../schedule/scheduler.js";
import { type Inference, type OpenModel, openInference } from "../setup/inference.js";

import { recordedCaseKey } from "./pairing.js";

/** Asks a changed judge. Nothing is opened, and no key is needed, until one is asked. */
export class Judges {
  cost = sumCosts([]);
  #inference?: Promise<Inference>;
  readonly #models = new Map<string, Promise<OpenModel>>();

  constructor(
    private readonly plan: Plan,
    private readonly redactor: Redactor,
    private readonly budget: Budget | undefined,
  ) {}

  async ask(
    plan: CasePlan,
    judge: NonNullable<CasePlan["judge"]>,
    { key }: WholeIteration,
    { entries }: Attempt,
  ): Promise<JudgeResult & { cost: Cost }> {
    const { settings } = this.plan;
    const opening = this.#models.get(judge.settings.model) ?? this.#open(judge);
    this.#models.set(judge.settings.model, opening);
    const { model, price } = await opening;
    const conversation = conversationOf({ plan, iterationNumber: key.number, order: 0 }, "judge");
    const { iterationTimeoutMs: timeoutMs, signal = new AbortController().signal } = settings;
    let unpricedCalls = 0;
    const onUnpriced = (): void => void unpricedCalls++;
    const judgement = await askJudge(
      judge.settings,
      entries,
      { redactor: this.redactor, audience: settings.audience },
      (asked) => model.ask({ conversation, entries: asked, priority: 0, timeoutMs, signal, onUnpriced }),
    );
    const cost = costOf(repliesOf(judgement.entries), price);
    this.cost = sumCosts([this.cost, { ...cost, unpricedCalls }]);
    return { ...judgement, cost };
  }

  async #open({ route }: NonNullable<CasePlan["judge"]>): Promise<OpenModel> {
    const { settings, cases } = this.plan;
    requireCredentials(route, settings.inference ?? {});
    const live = { ...settings, record: undefined, replay: undefined, volatile: undefined };
    const judged = cases.map((each) => ({ ...each, route: undefined }));
    this.#inference ??= openInference(
      { ...this.plan, settings: live, cases: judged },
      this.redactor,
      this.budget,
    );
    return (await this.#inference).open(route, {
      system: JUDGE_SYSTEM,
      tools: [],
      maxOutputTokens: settings.maxOutputTokens,
    });
  }

  async close(): Promise<void> {
    await (await this.#inference?.catch(() => undefined))?.close();
  }
}

/** The replies that an earlier regrade of the same run paid for, by iteration and question. */
export async function repliesPaidFor(last: ReadableRun, file: string): Promise<Map<string, string>> {
  const replies = new Map<string, string>();
  let questions: Map<string, string | undefined> | undefined;
  await scanRecord(last, fileNumber(last, file), ({ key, judge }, { plan }) => {
    questions ??= new Map(
      plan.cases.map(({ facts, variant, script }) => [
        recordedCaseKey(facts.caseId, variant),
        script?.checks.at(-1),
      ]),
    );
    if (judge !== undefined)
      replies.set(`${keyText(key)} ${questions.get(recordedCaseKey(key.caseId, key.variant))}`, judge);
  }).catch(() => {});
  return replies;
}
