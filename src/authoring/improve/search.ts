import { toJson } from "../../core/exact-json.js";
import { sum } from "../../core/lists.js";
import { listSome, plural } from "../../core/text.js";
import type { Variant } from "../../core/variant.js";
import type { PairedTries } from "../../core/variant-report.js";
import { formatUsd } from "../../report/format.js";
import { pairedTest } from "../../verdict/paired-test.js";
import { blameTools } from "./blame.js";
import { type BothSides, findBrokenCases, iterationsToRecheck } from "./breaks.js";
import { withoutCopies } from "./copied-values.js";
import { passesOf, type RowResults, type SearchLab, type SearchRow, SearchStopped, sumTries } from "./lab.js";
import { proposalPrompt, readProposal } from "./proposal.js";
import type { NoGainReason, SearchFindings, SearchOutcome, TriedCandidate, WordingChange } from "./report.js";
import { rowsToProve, tooFewFailures, tooFewRows, tooFewToStart } from "./rows-needed.js";
import { isHeads, type RowSplit, type SplitUnit } from "./split.js";
import { changedTool, keepingDetail, netChanges, variantOfChanges } from "./wording.js";

/** The most tools that one round asks about. */
export const TOOLS_IN_A_ROUND = 4;
/** A smaller gain is not worth more rows. */
const LEAST_GAIN = 0.05;

interface Tried {
  candidate: TriedCandidate;
  results: RowResults;
}

interface MeasuredWording {
  changes: WordingChange[];
  results: RowResults;
}

export function iterationsOfUnits(units: readonly SplitUnit[]): number {
  return sum(units.flat().map(({ tries }) => tries));
}

/** What the chosen candidate takes at the least. */
export function iterationsToConfirm({ training, heldOut }: RowSplit): number {
  return 2 * iterationsOfUnits(heldOut) + iterationsToRecheck([...training, ...heldOut].flat());
}

/** Each row weighs the same, however often it runs. */
function scoreOf(results: RowResults, lostAs: "passed" | "failed" = "failed"): number {
  const rates = [...results.values()].map((tries) => passesOf([tries], lostAs));
  return Number(sum(rates.map(({ passed, total }) => passed / total)).toFixed(6));
}

function noneFound(reason: NoGainReason, message: string): SearchOutcome {
  return { outcome: "noneFound", reason, message };
}

/** Proposes and chooses on the training rows alone, then tests one candidate once on the held-out rows. */
export class WordingSearch {
  readonly findings: SearchFindings = { candidates: [], copiedProposals: 0 };
  readonly #training: SearchRow[];
  readonly #heldOut: SearchRow[];
  #cutReplies = 0;

  constructor(
    private readonly lab: SearchLab,
    private readonly split: RowSplit,
    private readonly options: { candidates: number; seed: number },
  ) {
    this.#training = split.training.flat();
    this.#heldOut = split.heldOut.flat();
  }

  async run(): Promise<SearchOutcome> {
    try {
      return tooFewToStart(this.split) ?? (await this.#search());
    } catch (error) {
      if (!(error instanceof SearchStopped)) throw error;
      return { outcome: "notMeasured", reason: error.reason, message: error.message };
    }
  }

  async #search(): Promise<SearchOutcome> {
    const base = await this.lab.measure(this.#training, "baseline");
    this.findings.training = passesOf([...base.values()], "failed");
    const failing = this.split.training.filter((unit) => unit.some((row) => base.get(row)?.failed)).length;
    if (failing === 0) {
      if (scoreOf(base) < base.size) throw this.#lost("whether anything fails");
      return noneFound("nothingFails", "Every training row passes, so there is no failure to learn from.");
    }
    const tooFew = tooFewFailures(this.split, failing);
    if (tooFew) return tooFew;

    const tried = await this.#tryCandidates(base);
    const ahead = tried
      .filter(({ results }) => scoreOf(results) > scoreOf(base))
      .sort((a, b) => scoreOf(b.results) - scoreOf(a.results));
    // Cases that lie wholly in training are checked first, while another candidate can still be chosen.
    const later = new Set(this.#heldOut.map(({ caseId }) => caseId));
    const isLater = ({ caseId }: SearchRow): boolean => later.has(caseId);
    for (const { candidate, results: changed } of ahead) {
      const early = this.#training.filter((row) => !isLater(row));
      if (await this.#breaks(candidate, early, { base, changed })) continue;
      this.findings.chosen = this.findings.candidates.indexOf(candidate);
      return this.#confirm(candidate, { base, changed }, [
        ...this.#training.filter(isLater),
        ...this.#heldOut,
      ]);
    }
    if (ahead[0]) return this.#vetoed(ahead[0].candidate);
    if (tried.some(({ results }) => scoreOf(results, "passed") > scoreOf(base)))
      throw this.#lost("whether a candidate is better");
    if (tried.length < this.options.candidates) this.#keepBudget(iterationsOfUnits(this.split.training), 1);
    if (tried.length > 0) return noneFound("noneBetter", "No candidate did better on the training rows.");
    if (this.#cutReplies > 0) throw new SearchStopped("lost", "The proposer's replies were cut short.");
    return noneFound(
      "noProposal",
      blameTools(base).length > 0
        ? "The proposer gave no new wording that could be used."
        : "No failure has to do with a tool, so there is no description to change.",
    );
  }

  /** Each candidate starts from the best so far, and from what still fails under it. */
  async #tryCandidates(base: RowResults): Promise<Tried[]> {
    const clean = withoutCopies([...this.#training, ...this.#heldOut], this.lab.tools);
    const tried: Tried[] = [];
    const seen = new Set([toJson([])]);
    const trial = iterationsOfUnits(this.split.training);
    let best: MeasuredWording = { changes: [], results: base };
    let faults: RowResults | undefined;
    for (let round = 0; round < this.options.candidates; round++) {
      faults ??= await this.#repeatedFailures(best);
      // Where the server's own wording fails only now and then, that is all there is to learn from.
      if (faults.size === 0 && best.changes.length === 0) faults = base;
      const blamed = blameTools(faults).flatMap((failures) => {
        const tool = this.lab.tools.find(({ name }) => name === failures[0].toolName);
        return tool ? { tool: changedTool(tool, best.changes), failures } : [];
      });
      // A tool that was only called in another's place is often well described, so every other round spares it.
      const wanted = blamed.filter(({ failures }) => failures.some(({ fault }) => fault !== "unwanted"));
      const asked = (round % 2 === 0 && wanted.length > 0 ? wanted : blamed).slice(0, TOOLS_IN_A_ROUND);
      if (asked.length === 0) break;
      if (tried.length === 0) this.#keepBudget(trial, asked.length);
      else if (this.#budgetNeeded(trial, asked.length) !== undefined) break;

      const proposed = [...best.changes];
      for (const { tool, failures } of asked) {
        const { text, isCut } = await this.lab.propose(proposalPrompt(tool, failures, round));
        if (isCut) this.#cutReplies++;
        for (const change of readProposal(text, tool, isCut)) {
          const after = clean(change.after);
          if (after !== change.after) this.findings.copiedProposals++;
          if (after) proposed.push(keepingDetail({ ...change, after }, this.lab.tools));
        }
      }
      const changes = netChanges(this.lab.tools, proposed);
      if (seen.has(toJson(changes))) continue;
      seen.add(toJson(changes));
      const results = await this.lab.measure(this.#training, "candidate", variantOfChanges(changes));
      const candidate = { changes, training: passesOf([...results.values()], "failed") };
      this.findings.candidates.push(candidate);
      tried.push({ candidate, results });
      if (scoreOf(results) > scoreOf(best.results)) [best, faults] = [{ changes, results }, undefined];
    }
    return tried;
  }

  /** The rows that fail a second time. A chance failure would have a sound description rewritten for nothing. */
  async #repeatedFailures({ changes, results }: MeasuredWording): Promise<RowResults> {
    const failing = [...results].filter(([, { failed }]) => failed > 0);
    const doubted = failing.flatMap(([row, { failed }]) => (failed === 1 ? [row] : []));
    const withNextTrial = doubted.length + iterationsOfUnits(this.split.training);
    if (this.#budgetNeeded(withNextTrial, TOOLS_IN_A_ROUND) !== undefined) return new Map(failing);
    const variant = changes.length > 0 ? variantOfChanges(changes) : undefined;
    const again = await this.lab.measure(doubted, "candidate", variant, 1);
    return new Map(failing.filter(([row]) => !again.get(row)?.passed));
  }

  /** A coin decides which side a unit meets first, so that a model or a server that drifts favours neither. */
  async #measureHeldOut(variant: Variant): Promise<BothSides> {
    const half = (heads: boolean): SearchRow[] =>
      this.split.heldOut.filter((unit) => isHeads(unit, this.options.seed) === heads).flat();
    const before = await this.lab.measure(half(true), "confirmation");
    const changed = await this.lab.measure(this.#heldOut, "confirmation", variant);
    const after = await this.lab.measure(half(false), "confirmation");
    return { base: new Map([...before, ...after]), changed };
  }

  async #confirm(
    candidate: TriedCandidate,
    training: BothSides,
    unchecked: SearchRow[],
  ): Promise<SearchOutcome> {
    const variant = variantOfChanges(candidate.changes);
    const { base, changed } = await this.#measureHeldOut(variant);
    const of = (rows: SearchRow[], results: RowResults): PairedTries =>
      sumTries(rows.flatMap((row) => results.get(row) ?? []));
    const pairOf = (rows: SearchRow[]): Record<"base" | "variant", PairedTries> => ({
      base: of(rows, base),
      variant: of(rows, changed),
    });
    const test = pairedTest(this.split.heldOut.map(pairOf));
    const all = pairOf(this.#heldOut);
    this.findings.heldOut = { ...test, ...all };

    if (test.finding === "better") {
      const seen = {
        base: new Map([...training.base, ...base]),
        changed: new Map([...training.changed, ...changed]),
      };
      if (await this.#breaks(candidate, unchecked, seen)) return this.#vetoed(candidate);
      const message = "The change does better on rows that the proposer never saw, and breaks no case.";
      return { outcome: "improved", message, variant };
    }
    const { difference: gain, improved, worsened, units } = test;
    const isOpen = test.finding !== "worse" && test.interval[1] >= LEAST_GAIN;
    if (isOpen && all.base.lost + all.variant.lost > 0) throw this.#lost("whether the change is better");
    if (!isOpen || gain <= 0)
      return noneFound("notConfirmed", "The best candidate's gain did not hold on the held-out rows.");
    const needed = rowsToProve({ gain, moved: (improved + worsened) / units });
    return tooFewRows(
      "The best candidate is ahead, but chance could explain that.",
      Math.max(needed, 3 * units),
    );
  }

  async #breaks(candidate: TriedCandidate, rows: SearchRow[], seen: BothSides): Promise<boolean> {
    const variant = variantOfChanges(candidate.changes);
    const broken = await findBrokenCases(rows, seen, async (doubted, side, tries) => {
      if (doubted.length === 0) return new Map();
      if (!this.findings.heldOut) this.#keepBudget(tries * doubted.length, 0);
      return this.lab.measure(doubted, "recheck", side === "changed" ? variant : undefined, tries);
    });
    if (broken.length > 0) candidate.breaks = broken;
    return broken.length > 0;
  }

  #vetoed({ breaks = [] }: TriedCandidate): SearchOutcome {
    const ids = [...new Set(breaks.map(({ caseId }) => caseId))];
    return noneFound(
      "breaksCase",
      `The best candidate breaks ${plural(ids.length, "case")}: ${listSome(ids)}.`,
    );
  }

  #budgetNeeded(iterations: number, proposals: number): number | undefined {
    return this.lab.budgetNeeded(iterations + iterationsToConfirm(this.split), proposals);
  }

  /** Stops unless the budget holds this much and the confirmation too. */
  #keepBudget(iterations: number, proposals: number): void {
    const needed = this.#budgetNeeded(iterations, proposals);
    if (needed === undefined) return;
    const message = `What is left of the budget would not pay for the next step and the confirmation. It would take about ${formatUsd(needed)} in all.`;
    throw new SearchStopped("budget", message);
  }

  #lost(question: string): SearchStopped {
    return new SearchStopped("lost", `Too much was lost to tell ${question}.`);
  }
}
