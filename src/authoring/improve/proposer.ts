import { type Cost, sumCosts } from "../../core/cost.js";
import type { Redactor } from "../../core/redact.js";
import type { RunIssue } from "../../core/result.js";
import {
  type CasePlan,
  checkCredentials,
  checkPrices,
  type Inference,
  ISSUE_OF_FAILURE,
  type OpenModel,
  openInference,
  type Plan,
} from "../../engine/index.js";
import type { Budget } from "../../models/cost/budget.js";
import type { Route } from "../../models/route.js";
import { routeModel } from "../../models/routing.js";
import { issueOf } from "../../record/issues.js";
import { askOnce } from "../ask-once.js";
import { type SearchLab, SearchStopped } from "./lab.js";
import { PROPOSER_SYSTEM } from "./proposal.js";

/** The plan with the proposer as its only model, by default that of `first`. Refuses one that cannot be called. */
export function planProposer(plan: Plan, first: CasePlan, model: string | undefined): Plan {
  const { settings } = plan;
  const inference = { ...settings.inference, audience: settings.audience };
  const route = model === undefined ? first.route : routeModel(model, undefined, inference);
  const modelId = route?.effectiveModel ?? first.modelId;
  const own = { ...plan, cases: [{ ...first, route, modelId, judge: undefined }] };
  checkPrices([modelId], settings);
  checkCredentials(own);
  return own;
}

/** A route by way of a hub is known to lack its credentials only once it is opened. That calls no model. */
export async function checkProposer(plan: Plan, redactor: Redactor): Promise<void> {
  await (await openInference(plan, redactor, undefined)).close();
}

/** The model that writes new wording. It is given no tools. */
export class Proposer {
  cost: Cost = sumCosts([]);
  readonly issues: RunIssue[] = [];
  #inference?: Inference;
  #model?: OpenModel;

  constructor(
    private readonly plan: Plan,
    private readonly redactor: Redactor,
    private readonly budget: Budget | undefined,
  ) {}

  async ask(prompt: string): ReturnType<SearchLab["propose"]> {
    const { settings, cases } = this.plan;
    const { maxOutputTokens, iterationTimeoutMs, signal = new AbortController().signal } = settings;
    this.#inference ??= await openInference(this.plan, this.redactor, this.budget);
    const setup = { system: PROPOSER_SYSTEM, tools: [], maxOutputTokens };
    this.#model ??= await this.#inference.open(cases[0]?.route as Route, setup);
    const { answer, cost } = await askOnce(this.#model, this.redactor.text(prompt), {
      conversation: { caseId: "proposer", iterationNumber: this.cost.calls + 1, part: "agent" },
      ...{ priority: 0, timeoutMs: iterationTimeoutMs, signal },
    });
    this.cost = sumCosts([this.cost, cost]);
    const { reply, failure } = answer;
    if (reply) return { text: this.redactor.text(reply.text), isCut: reply.finish !== "stop" };
    if (signal.aborted) throw new SearchStopped("interrupted", "The search was interrupted.");
    const message = `The proposer gave no reply. ${this.redactor.text(failure.message)}`;
    const code = ISSUE_OF_FAILURE[failure.cause];
    if (code) this.issues.push(issueOf(code, message));
    throw new SearchStopped(failure.cause === "budget" ? "budget" : "lost", message);
  }

  async close(): Promise<void> {
    await this.#inference?.close();
  }
}
