import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cannotResume } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { whyUnusable } from "../../core/files.js";
import { type JsonObject, parseObject } from "../../core/json.js";
import type { ReportDocument } from "../../core/result.js";
import type { RunState, RunStore } from "../record.js";
import {
  processStart,
  pruneIdleProjects,
  pruneRuns,
  type ReadableRun,
  RUN_FORMAT,
  type RunIndex,
  recordBytes,
  recordPath,
} from "./folder.js";
import { LineWriter, type RecordLine } from "./lines.js";
import { runTotalsOf } from "./totals.js";
import { setUnstoredMark } from "./unstored-mark.js";

/** How far a killed run's issues, warnings and cost may lag behind its iterations. */
const STATE_EVERY_MS = 1000;

export type NewRunIndex = Omit<
  RunIndex,
  "format" | "version" | "startedAt" | "pid" | "pidStart" | "ending" | "files"
> & {
  files: string[];
};

/** Writes one run into its folder, which appears with its first record. A fault ends the writing, never the run. */
export class RunWriter {
  /** Why the run is not stored, or not all of it. */
  problem?: string;
  #begun = false;

  constructor(readonly run: ReadableRun) {}

  static create(project: string, { files: names, ...index }: NewRunIndex): RunWriter {
    const files = names.map((name) => ({ name, path: resolve(name) }));
    const now = new Date();
    const id = `${now.getTime().toString(36)}-${randomBytes(2).toString("hex").slice(1)}`;
    return new RunWriter({
      id,
      folder: join(project, id),
      index: { ...RUN_FORMAT, startedAt: now.toISOString(), files, ...index },
    });
  }

  /** Some of the run is in its folder. */
  get begun(): boolean {
    return this.#begun;
  }

  /** For the record of the Nth of its files. */
  storeOf(file: number, wording?: string): RunStore {
    let lines: LineWriter | undefined;
    let stateNow: () => RunState;
    let stateAt = 0;
    const written = new Set<string>();
    const write = (line: RecordLine): void => this.#try(() => lines?.write(line));
    const writeState = (): void => {
      stateAt = performance.now();
      write({ state: stateNow() });
    };
    return {
      begin: (plan, tools, state) => {
        stateNow = state;
        if (!this.#begun) this.#checkUntouched();
        this.#try(() => {
          if (!this.#begun) {
            this.#writeIndex({ pid: process.pid, pidStart: processStart(process.pid), ending: undefined });
            setUnstoredMark(dirname(this.run.folder), false);
          }
          this.#begun = true;
          lines = new LineWriter(recordPath({ ...this.run, wording }, file));
        });
        write({ begin: { plan, tools: tools() } });
        writeState();
      },
      writing: (server) => {
        if (!written.has(server)) write({ written: server });
        written.add(server);
      },
      owing: (key, owes) => write(owes ? { owing: key } : { settled: key }),
      add: ({ result: { transcript: _shown, screenshot: _screenshot, ...result }, ...iteration }) => {
        write({ iteration: { ...iteration, result } });
        if (result.error !== undefined || performance.now() - stateAt > STATE_EVERY_MS) writeState();
      },
      end: (state, plan) => {
        write({ state, plan });
        lines?.close();
      },
      ofVariant: (name) => this.storeOf(file, name),
    };
  }

  /** Notes how the run ended, and makes room for it. */
  async finish(report: ReportDocument): Promise<void> {
    if (!this.#begun) return;
    this.#try(() =>
      this.#writeIndex({
        pid: undefined,
        pidStart: undefined,
        ending: { ...runTotalsOf(report), bytes: recordBytes(this.run) },
      }),
    );
    const project = dirname(this.run.folder);
    // Another process may be pruning too.
    await Promise.allSettled([pruneRuns(project), pruneIdleProjects(project)]);
  }

  /** While this process set up its servers, a second resume may have begun. Both would pay for the same iterations. */
  #checkUntouched(): void {
    const { id, folder, index } = this.run;
    let now: JsonObject | undefined;
    try {
      now = parseObject(readFileSync(join(folder, "run.json"), "utf8"));
    } catch {
      // A new run has no index yet.
    }
    if (now && toJson(now) !== toJson(index))
      throw cannotResume(`another command has just taken up ${id}`, "Wait for that one.");
  }

  #writeIndex(changes: Partial<RunIndex>): void {
    const path = join(this.run.folder, "run.json");
    mkdirSync(this.run.folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.new`, toJson({ ...this.run.index, ...changes }), { mode: 0o600 });
    renameSync(`${path}.new`, path);
  }

  #try(work: () => void): void {
    if (this.problem) return;
    try {
      work();
    } catch (error) {
      const effect = this.#begun ? "Only its start is stored" : "It is not stored";
      this.problem = `The run could not be written to ${this.run.folder}: ${whyUnusable(error)}. ${effect}. Its verdict stands.`;
    }
  }
}
