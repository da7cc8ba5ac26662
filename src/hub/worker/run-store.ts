import { once } from "node:events";
import { rowIndexOf } from "../../core/rows.js";
import type { EarlierWork, Parts } from "../../engine/index.js";
import { TranscriptAllowance } from "../../record/allowance.js";
import type { IterationKey, RecordedPlan, RunState, RunStore, WholeIteration } from "../../record/record.js";
import { outcomeOf } from "../../report/outcomes.js";
import { type Db, ROWS_PER_STATEMENT } from "../db/database.js";
import { json } from "../db/text.js";
import { type AddedIteration, addIterations } from "../store/added-iterations.js";
import type { FinishedIteration } from "../store/checkpoint.js";
import { type IterationId, iterationKey } from "../store/iterations.js";
import { type History, rowIdOf } from "./history.js";
import { Meter } from "./meter.js";
import type { RunClaim } from "./run-claim.js";

/** Iterations that end within this time of each other are stored together. */
const BATCH_MS = 50;
/** Also how soon a worker hears of a cancel, and of a new budget. */
const HEARTBEAT_MS = 500;
/** How long iterations that have written may take to finish before their run is handed over. */
const HAND_OVER_MS = 5000;

/** Characters of each text in the transcript of a pass, which may be judged later. */
const PASSED_TEXT_LIMIT = 20_000;

const RESUMED =
  "The run changed workers. It kept its finished iterations and ran the others again, except any that may have written: those are not measured.";

/** Stores a run as it goes, in batches. Only a write waits for the database. */
export class SqlRunStore implements RunStore {
  readonly #earlier: EarlierWork;
  readonly #allowance = new TranscriptAllowance(PASSED_TEXT_LIMIT);
  /** The servers that keep a session. The others forget nothing when their client changes. */
  readonly sessions = new Set<string>();
  readonly #meter: Meter;
  readonly #written: Set<string>;
  /** The keys of unfinished iterations that have been let write. */
  readonly #writing = new Set<string>();
  readonly #unmarked: IterationId[] = [];
  readonly #unsaved: FinishedIteration[] = [];
  /** Rounds of `auto` that are not stored yet, each after the results that it follows from. */
  readonly #rounds: { finished: FinishedIteration[]; added: AddedIteration[] }[] = [];
  readonly #rowCounts = new Map<string, number | undefined>();
  readonly #timers: NodeJS.Timeout[] = [];
  #notes = (): Pick<RunState, "issues" | "warnings"> => this.#earlier;
  #progress = "";
  #metered = 0;
  #leaving = false;
  #batch?: NodeJS.Timeout;
  #last = Promise.resolve(true);
  #accounting?: Promise<unknown>;
  #next?: Promise<unknown>;

  constructor(
    private readonly db: Db,
    private readonly claim: RunClaim,
    private readonly history: History,
  ) {
    const { run, lifetimeMs } = claim;
    this.#earlier = run.claim > 1 ? { ...history, warnings: [...history.warnings, RESUMED] } : history;
    this.#meter = new Meter(db, run, history.cost, () => void this.account());
    this.#written = new Set(history.written);
    const beat = (): unknown => [this.#flush(), this.account()];
    this.#timers.push(setInterval(beat, Math.min(HEARTBEAT_MS, lifetimeMs / 5)));
  }

  /** What the engine needs to go on with the run and have it stored. */
  get parts(): Parts {
    return {
      store: this,
      earlier: this.#earlier,
      meter: (...args) => this.#meter.watch(...args),
      beforeWrite: (key, server) => this.#beforeWrite(key, server),
      mayTearDown: () => this.claim.stop !== "lost",
    };
  }

  begin({ cases }: RecordedPlan, _tools: unknown, state: () => RunState): void {
    for (const { facts } of cases) this.#rowCounts.set(facts.caseId, facts.rows?.length);
    this.#notes = state;
    for (const iteration of this.history.cutOff) this.add(iteration);
  }

  expect(keys: IterationKey[]): void {
    if (this.claim.stop) return;
    const added = keys.map((key) => ({
      ...rowIdOf(key),
      firstTry: rowIndexOf(key.number, this.#rowCounts.get(key.caseId) ?? 1) + 1,
    }));
    this.#rounds.push({ finished: this.#unsaved.splice(0), added });
  }

  async #beforeWrite(key: IterationKey, server: string): Promise<void> {
    const { signal } = this.claim;
    const id = rowIdOf(key);
    if (signal.aborted) return;
    if (!this.#writing.has(iterationKey(id))) {
      // It has not written yet, so the next worker can run it from its start.
      if (this.#leaving) return void (await once(signal, "abort"));
      this.#writing.add(iterationKey(id));
      this.#unmarked.push(id);
    }
    if (this.sessions.has(server)) this.#written.add(server);
    await this.#flush();
  }

  add({ key, result, cost, attempt }: WholeIteration): void {
    const { stop } = this.claim;
    // What leaving cut short is the next worker's to settle.
    if (stop && stop !== "cancelled") return;
    // Those that a cancel kept from starting are marked all at once, when the run ends.
    if (stop && result.status === "cancelled" && !attempt && !result.transcript) return;
    const id = rowIdOf(key);
    const transcript = attempt && this.#allowance.show(key, outcomeOf(result), attempt.entries);
    this.#unsaved.push({ ...id, result: { ...result, transcript }, cost });
    this.#writing.delete(iterationKey(id));
    this.#batch ??= setTimeout(() => this.#flush(), BATCH_MS);
    if (this.#leaving && this.#writing.size === 0) this.claim.halt("handedOver");
  }

  /** Stops the run at the first moment at which no iteration would be lost, or else soon. */
  handOver(): void {
    this.#leaving = true;
    const wait = this.#writing.size === 0 ? 0 : HAND_OVER_MS;
    this.#timers.push(setTimeout(() => this.claim.halt("handedOver"), wait));
  }

  /** Records what was spent, and learns whether there is a budget. */
  account(): Promise<unknown> {
    this.#accounting ??= this.#inTurn(() => {
      this.#accounting = undefined;
      return this.#account();
    });
    return this.#accounting;
  }

  /** Stores the rest, and then does `last` under the claim. False if the claim was lost. */
  async close(last: (trx: Db) => Promise<void>): Promise<boolean> {
    for (const timer of this.#timers) clearTimeout(timer);
    await this.#flush();
    if (await this.#inTurn(() => this.#account(last))) return true;
    // Results are refused without the claim, but what was spent stays spent.
    await this.#meter.record(this.db, this.#metered);
    return false;
  }

  #inTurn(work: () => Promise<boolean>): Promise<boolean> {
    this.#last = this.#last.then(work);
    return this.#last;
  }

  /** Resolves when the claim has been renewed and all so far is stored, or when the claim is lost. */
  #flush(): Promise<unknown> {
    this.#next ??= this.#inTurn(() => {
      this.#next = undefined;
      return this.#save();
    });
    return this.#next;
  }

  async #save(): Promise<boolean> {
    clearTimeout(this.#batch);
    this.#batch = undefined;
    const [writing, finished] = [this.#unmarked.splice(0), this.#unsaved.splice(0)];
    for (const round of this.#rounds.splice(0)) {
      // A next worker then finds the results from which it derives the same round.
      await this.#saveIterations([], round.finished);
      await this.claim.commit((trx) => addIterations(trx, this.claim.run.id, round.added));
    }
    return this.#saveIterations(writing, finished);
  }

  async #saveIterations(writing: IterationId[], finished: FinishedIteration[]): Promise<boolean> {
    const { issues, warnings } = this.#notes();
    const progress = json({
      version: 1,
      issues,
      warnings,
      written: [...this.#written],
      cost: this.#meter.total,
    });
    let held: boolean;
    do {
      held = await this.claim.save({
        writing: writing.splice(0, ROWS_PER_STATEMENT),
        finished: finished.splice(0, ROWS_PER_STATEMENT),
        progress: progress === this.#progress ? undefined : progress,
      });
      this.#progress = progress;
    } while (held && writing.length + finished.length > 0);
    return held;
  }

  async #account(last?: (trx: Db) => Promise<void>): Promise<boolean> {
    let calls = this.#metered;
    const held = await this.claim.commit(async (trx, meteredCalls) => {
      calls = await this.#meter.record(trx, meteredCalls);
      if (calls > meteredCalls) {
        const counted = { meteredCalls: calls, costUsd: this.#meter.total.usd };
        await trx.updateTable("runs").set(counted).where("id", "=", this.claim.run.id).execute();
      }
      await (last ? last(trx) : this.#meter.readBudget(trx));
    });
    if (held) this.#metered = calls;
    return held;
  }
}
