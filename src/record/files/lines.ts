import { closeSync, openSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { toJson } from "../../core/exact-json.js";
import { parseObject } from "../../core/json.js";
import type { Tools } from "../../grading/evidence.js";
import type { IterationKey, OwedCleanUp, RecordedPlan, RunState, WholeIteration } from "../record.js";

/** One line of a record's file. The file only grows, so a killed run loses at most the line that it was writing. */
export interface RecordLine {
  begin?: { plan: RecordedPlan; tools: Tools };
  /** Replaces the plan of `begin`. */
  plan?: RecordedPlan;
  /** The latest counts. */
  state?: RunState;
  /** Its result is without the transcript and the screenshot, which are in its attempt. */
  iteration?: WholeIteration;
  /** A server that was sent a write. */
  written?: string;
  /** An iteration owes its clean-up from the one line until the other. */
  owing?: OwedCleanUp;
  settled?: IterationKey;
}

export class LineWriter {
  readonly #file: number;

  /** It starts with a line break, in case the file ends in half a line. */
  constructor(path: string) {
    this.#file = openSync(path, "a", 0o600);
    writeFileSync(this.#file, "\n");
  }

  /** Returns once the system has the line, so that it outlives this process. */
  write(line: RecordLine): void {
    writeFileSync(this.#file, `${toJson(line)}\n`);
  }

  close(): void {
    closeSync(this.#file);
  }
}

/**
 * `undefined` stands for a line that cannot be read. No more than one is in memory, where `readline` would read up
 * to 1,024 ahead of a caller that waits for a judge.
 */
export async function* readLines(path: string): AsyncGenerator<RecordLine | undefined> {
  const file = await open(path);
  let buffer = Buffer.allocUnsafe(1 << 20);
  /** Bytes at the start of the buffer whose line has not ended yet. */
  let held = 0;
  try {
    for (;;) {
      if (held === buffer.length) buffer = Buffer.concat([buffer], held * 2);
      const { bytesRead } = await file.read(buffer, held, buffer.length - held);
      if (bytesRead === 0) break;
      const filled = buffer.subarray(0, held + bytesRead);
      let start = 0;
      for (let end = filled.indexOf(10, held); end >= 0; end = filled.indexOf(10, start)) {
        if (end > start) yield parseObject(filled.toString("utf8", start, end));
        start = end + 1;
      }
      held = filled.copy(buffer, 0, start);
    }
    if (held > 0) yield parseObject(buffer.toString("utf8", 0, held));
  } finally {
    await file.close();
  }
}
