import { type Cost, sumCosts } from "../../core/cost.js";
import type { ConversationId, Model, ModelFailure } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { OpenModel } from "../../engine/index.js";
import { costOf } from "../../models/cost/prices.js";
import type { Route } from "../../models/route.js";
import { safeText } from "../secrets.js";
import type { Fault } from "../types.js";
import type { LiveModel, ModelSession } from "./model-session.js";
import type { RunModels } from "./run-models.js";

/** The scorer or judge that calls a model. Empty when the test function does. */
export interface ModelUser {
  scorerId?: string;
  judgeId?: string;
}

/** The model calls of one iteration, its retries and its scorers included. */
export class IterationModels {
  cost: Cost = sumCosts([]);
  readonly replies = { replayed: 0, asked: 0 };
  /** The failed model calls of every attempt. */
  readonly failures: ModelFailure[] = [];
  /** A prompt of this attempt did not reach its end, so the conversation cannot be recorded. */
  promptCutShort = false;
  judgeCutShort = false;
  /** Why no further iteration may start. */
  stop?: Fault;
  #counts = new Map<string, number>();
  #lastPrompt?: { caseId: string; judgedModel: string };
  #unsaved: (() => Promise<void> | undefined)[] = [];

  constructor(
    readonly run: RunModels,
    private readonly caseId: string,
    private readonly iterationNumber: number,
  ) {}

  add(cost: Cost): void {
    this.cost = sumCosts([this.cost, cost]);
  }

  /** Only the last attempt is recorded, and a replay starts with it. */
  retry(): void {
    this.#counts = new Map();
    this.#lastPrompt = undefined;
    this.#unsaved = [];
    this.promptCutShort = this.judgeCutShort = false;
  }

  session(live: LiveModel, user: ModelUser): ModelSession {
    const { record, replay } = this.run.settings;
    const conversation = (record ?? replay) ? this.#name(live.route, user) : undefined;
    const unsaved = this.#unsaved;
    let first: OpenModel | undefined;
    const open = async (setup: ModelSetup): Promise<Model> => {
      const opened = await this.run.openModel(live, setup);
      const { model, price } = opened;
      first ??= opened;
      return {
        ask: async (request) => {
          const answer = await model.ask(conversation ? { ...request, conversation } : request);
          if (answer.reply) {
            this.add(costOf([answer.reply], price));
            this.replies[answer.reply.replayed ? "replayed" : "asked"]++;
          }
          return answer;
        },
        get warnings() {
          return model.warnings;
        },
      };
    };
    const end: ModelSession["end"] = (entries, failure) => {
      if (failure) this.failures.push(failure);
      if (failure?.cause === "budget") this.stop = { cause: "budget", message: safeText(failure.message) };
      if (failure && unsaved === this.#unsaved)
        this[user.judgeId === undefined ? "promptCutShort" : "judgeCutShort"] = true;
      if (!failure && conversation) unsaved.push(() => first?.record?.(conversation, entries));
    };
    return { open, end };
  }

  /** Stores the conversations that came to their end, when the run records. */
  async save(): Promise<void> {
    for (const save of this.#unsaved.splice(0)) await save();
  }

  /** A test's first prompt is recorded under its id, and later ones under `id.2` and so on. No id has a dot. */
  #name({ effectiveModel }: Route, { scorerId, judgeId }: ModelUser): ConversationId {
    const { iterationNumber } = this;
    const numbered = (name: string): string => {
      const count = (this.#counts.get(name) ?? 0) + 1;
      this.#counts.set(name, count);
      return count > 1 ? `${name}.${count}` : name;
    };
    if (judgeId !== undefined) {
      const judgeName = numbered(`judge-${judgeId}`);
      return { caseId: this.caseId, ...this.#lastPrompt, iterationNumber, part: "judge", judgeName };
    }
    const caseId = numbered(scorerId === undefined ? this.caseId : `${this.caseId}.scorer-${scorerId}`);
    if (scorerId === undefined) this.#lastPrompt = { caseId, judgedModel: effectiveModel };
    return { caseId, iterationNumber, part: "agent" };
  }
}
