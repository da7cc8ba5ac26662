// The test behind `iterations: auto`: Wald's sequential probability ratio test, looked at in rounds, with a cap.

export type Settled = "passed" | "failed";

export interface TryCounts {
  passed: number;
  failed: number;
  /** Not measured. A pass must hold with these as failures, and a failure with these as passes. */
  lost: number;
  /** Not measured, and left out because the file tolerates it. */
  excused: number;
}

/** The odds of the healthy and the broken rate, against the threshold's. At 0.8 they are 90% and 50%. */
const ODDS = { healthy: 2.25, broken: 0.25 };
/** The likelihood ratios that settle a case. A suite has many healthy cases, so a failure takes far more evidence. */
const EVIDENCE = { pass: Math.log(10), fail: -Math.log(500) };
/** A threshold nearer to 0 or 1 takes the test of these, as its own would need hundreds of tries. */
const TESTED = { lowest: 0.05, highest: 0.95 };
const LEAST_CAP = 60;
/** The cap leaves room for this many of the rarer outcome. */
const RARE_OUTCOMES = 12;
/** A round adds at least this share of the tries so far, which bounds the number of rounds. */
const GROWTH = 1 / 3;
/** Fewer losses than this are no sign of an outage. */
const OUTAGE_LOSSES = 4;

export function isMostlyLost(unmeasured: number, measured: number): boolean {
  return unmeasured >= OUTAGE_LOSSES && unmeasured > measured;
}

export class SequentialTest {
  /** The rates that it tells apart. */
  readonly healthy: number;
  readonly broken: number;
  /** The most tries that it asks for, excused ones aside. */
  readonly cap: number;
  /** The passes in a row that pass a case. */
  readonly firstTries: number;
  readonly #ofPass: number;
  readonly #ofFailure: number;

  constructor(private readonly threshold: number) {
    const tested = Math.min(Math.max(threshold, TESTED.lowest), TESTED.highest);
    const rateAt = (factor: number): number => (tested * factor) / (tested * factor + 1 - tested);
    this.healthy = rateAt(ODDS.healthy);
    this.broken = rateAt(ODDS.broken);
    this.#ofPass = Math.log(this.healthy / this.broken);
    this.#ofFailure = Math.log((1 - this.healthy) / (1 - this.broken));
    this.cap = Math.max(LEAST_CAP, Math.round(RARE_OUTCOMES / Math.min(tested, 1 - tested)));
    this.firstTries = threshold === 0 ? 1 : Math.ceil(EVIDENCE.pass / this.#ofPass);
  }

  /** It never contradicts the observed rate: a pass is at or above the threshold, and a failure below it. */
  verdictOf(passed: number, failed: number): Settled | undefined {
    const { threshold, cap } = this;
    const tries = passed + failed;
    const evidence = passed * this.#ofPass + failed * this.#ofFailure;
    const most = Math.max(cap, tries);
    if (passed / tries >= threshold)
      return evidence >= EVIDENCE.pass || passed / most >= threshold ? "passed" : undefined;
    return evidence <= EVIDENCE.fail || (most - failed) / most < threshold ? "failed" : undefined;
  }

  /** The verdict that holds whatever the lost tries would have shown. */
  settle({ passed, failed, lost }: TryCounts): Settled | undefined {
    if (passed + failed === 0) return undefined;
    if (this.verdictOf(passed, failed + lost) === "passed") return "passed";
    return this.verdictOf(passed + lost, failed) === "failed" ? "failed" : undefined;
  }

  /** The size of the next round. 0 once it is settled, or when too much is lost for it ever to pass. */
  more(counts: TryCounts): number {
    const { passed, failed, lost, excused } = counts;
    const [measured, tries] = [passed + failed, passed + failed + lost];
    if (tries + excused === 0) return this.firstTries;
    if (this.settle(counts) || isMostlyLost(lost + excused, measured)) return 0;
    if (this.verdictOf(measured, lost) === "failed") return 0;
    const room = this.cap - tries;
    for (let more = 1; more <= room; more++) {
      if (
        this.settle({ ...counts, passed: passed + more }) ||
        this.settle({ ...counts, failed: failed + more })
      )
        return Math.min(room, Math.max(more, Math.ceil(tries * GROWTH)));
    }
    return 0;
  }
}
