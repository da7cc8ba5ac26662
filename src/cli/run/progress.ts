import { printableLine } from "../../core/terminal.js";
import type { ProgressEvent } from "../../options/values.js";
import { formatDuration } from "../../report/format.js";
import { say } from "../output.js";
import { CLEAR_LINE, canRedraw } from "../status-line.js";

const REDRAW_MS = 100;
/** A log cannot be redrawn, so it gets a line now and then. */
const LOG_EVERY_MS = 15_000;

/** Shows on stderr how far a run has got. */
export class ProgressLine {
  /** Notices that have been printed, which the summary need not repeat. */
  readonly shown = new Set<string>();
  /** The variant that is running. Its failures are not the run's. */
  wording?: string;
  readonly #live = canRedraw(process.stderr);
  readonly #counts = { passed: 0, failed: 0, notMeasured: 0, ofVariants: 0 };
  readonly #startedAt = performance.now();
  readonly #timer?: NodeJS.Timeout;
  #doing = "starting";
  #running = false;
  #restsUntil = 0;

  constructor(
    private total: number,
    private readonly quiet: boolean,
    private readonly signal: AbortSignal,
    /** What to call a failed iteration. */
    private readonly failedAs = "failed",
  ) {
    if (!quiet) this.#timer = setInterval(() => this.#draw(), this.#live ? REDRAW_MS : LOG_EVERY_MS).unref();
  }

  readonly onProgress = (event: ProgressEvent): void => {
    if (event.type === "iteration") this.#restsUntil = 0;
    if (event.type === "setup" && event.server) this.#doing = `connecting to ${event.server}`;
    else if (event.type === "rehearsal")
      [this.#doing, this.#running] = [`rehearsing, ${event.done} of ${event.total}`, true];
    else if (event.type === "rest") [this.#restsUntil, this.#running] = [performance.now() + event.ms, true];
    else if (event.type === "iteration")
      this.#counts[this.wording === undefined ? event.outcome : "ofVariants"]++;
    else if (event.type === "moreIterations") this.total += event.count;
    else if (event.type === "caseStart") [this.#doing, this.#running] = [event.caseId, true];
    else if (
      event.type === "notice" &&
      this.wording === undefined &&
      !this.quiet &&
      !this.shown.has(event.message)
    ) {
      this.#clear();
      this.shown.add(event.message);
      say(process.stderr, event.message);
    }
  };

  stop(): void {
    clearInterval(this.#timer);
    this.#clear();
  }

  #clear(): void {
    if (this.#live && !this.quiet) process.stderr.write(CLEAR_LINE);
  }

  #draw(): void {
    const { passed, failed, notMeasured, ofVariants } = this.#counts;
    const restSeconds = Math.ceil((this.#restsUntil - performance.now()) / 1000);
    const doing =
      restSeconds > 0 ? `waiting up to ${restSeconds} s in case the server limits its pace` : this.#doing;
    const parts = [
      `${passed + failed + notMeasured + ofVariants}/${this.total} iterations`,
      failed > 0 && `${failed} ${this.failedAs}`,
      notMeasured > 0 && `${notMeasured} not measured`,
      formatDuration(performance.now() - this.#startedAt),
      this.wording !== undefined && `variant ${this.wording}`,
      this.signal.aborted ? "stopping (Ctrl-C again exits now)" : doing,
    ];
    const line = printableLine(parts.filter(Boolean).join(" · "));
    if (this.#live) process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
    else if (this.#running) say(process.stderr, line);
  }
}
