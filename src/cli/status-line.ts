import { say } from "./output.js";

export const CLEAR_LINE = "\r\u001b[2K";

export function canRedraw(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== "dumb";
}

/** A line of progress on stderr, for work that keeps timers from firing. A log gets one now and then. */
export class StatusLine {
  readonly #live = canRedraw(process.stderr);
  #nextAt = 0;

  show(line: string): void {
    if (performance.now() < this.#nextAt) return;
    this.#nextAt = performance.now() + (this.#live ? 100 : 5000);
    if (this.#live) process.stderr.write(CLEAR_LINE + line);
    else say(process.stderr, line);
  }

  clear(): void {
    if (this.#live) process.stderr.write(CLEAR_LINE);
  }
}
