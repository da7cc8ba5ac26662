import { randomUUID } from "node:crypto";
import { clearInterval, setInterval } from "node:timers";
import * as z from "zod";
import { usageError } from "../../core/errors.js";
import { path } from "../client.js";
import {
  appendReply,
  UPLOAD_SILENCE_MS,
  type UploadHead,
  type UploadReply,
  uploadedResult,
  uploadReply,
} from "../wire/ingest.js";
import { BATCH, nextBatch, type Sized, sized } from "./batches.js";

/** Posts to one of a project's ingest routes. Any request may be repeated. `bytes` is about the body's size. */
export type Post = <Reply>(
  suffix: string,
  reply: z.ZodType<Reply>,
  body: object,
  bytes?: number,
) => Promise<Reply>;

export function ingestPath(projectId: string, suffix: string): string {
  return `${path`/projects/${projectId}/eval-ingest`}/${suffix}`;
}

/** Six hours of them without a result: a reporter that was forgotten must not keep its run going for good. */
const MAX_IDLE_HEARTBEATS = 720;

/** One run of results on its way to a hub. After a failure, calling again goes on where it stopped. */
export class RunUpload {
  readonly #head: UploadHead;
  readonly #post: Post;
  readonly #waiting: Sized[] = [];
  #waitingBytes = 0;
  #added = 0;
  #runId: string | undefined;
  /** Flushes take turns, so that none sends another's results or overtakes it. */
  #turn: Promise<unknown> = Promise.resolve();
  #heartbeat?: NodeJS.Timeout;
  #idleHeartbeats = 0;

  constructor(
    head: UploadHead,
    post: Post,
    private readonly heartbeatMs = UPLOAD_SILENCE_MS / 4,
  ) {
    this.#head = { ...head, externalRunId: head.externalRunId || `sdk-${Date.now()}-${randomUUID()}` };
    this.#post = post;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  get full(): boolean {
    return this.waiting >= BATCH.results || this.#waitingBytes >= BATCH.bytes;
  }

  /** Refuses here what the hub would, so that no run is begun that cannot be finished. */
  add(result: { caseTitle: string; externalIterationId?: string }): void {
    const [issue] = uploadedResult.safeParse(result).error?.issues ?? [];
    if (issue) {
      const fault = `Result ${this.#added + 1} is not valid: ${z.core.toDotPath(issue.path)}: ${issue.message}.`;
      throw usageError(fault, "Each needs at least a caseTitle, and passed as true or false.");
    }
    const externalIterationId =
      result.externalIterationId || `${this.#head.externalRunId}-${this.#added + 1}`;
    const each = sized({ ...result, externalIterationId });
    this.#waiting.push(each);
    this.#waitingBytes += each.bytes;
    this.#added++;
    this.#idleHeartbeats = 0;
  }

  /** Gives the run's id. */
  flush(): Promise<string> {
    const sent = this.#turn.then(() => this.#send());
    this.#turn = sent.catch(() => {});
    return sent;
  }

  async finalize(expectedIterations?: number): Promise<UploadReply> {
    const runId = await this.flush().finally(() => clearInterval(this.#heartbeat));
    const body = { runId, externalRunId: this.#head.externalRunId, expectedIterations };
    return this.#post("runs/finalize", uploadReply, body);
  }

  /** Tells the hub between batches that the run goes on. It keeps no process alive, and its failure is the next batch's to report. */
  #keepAlive(runId: string): void {
    const beat = (): void => {
      if (++this.#idleHeartbeats > MAX_IDLE_HEARTBEATS) clearInterval(this.#heartbeat);
      else this.#post("runs/iterations", appendReply, { runId, results: [] }).catch(() => {});
    };
    clearInterval(this.#heartbeat);
    this.#heartbeat = setInterval(beat, this.heartbeatMs).unref();
  }

  async #send(): Promise<string> {
    const head = { ...this.#head, expectedIterations: this.#head.expectedIterations ?? this.#added };
    // Results go to a run that the hub has already, too: it refuses them if they are not the same.
    this.#runId ??= (await this.#post("runs/start", uploadReply, head)).runId;
    this.#keepAlive(this.#runId);
    while (this.waiting > 0) {
      const { results, bytes } = nextBatch(this.#waiting);
      await this.#post("runs/iterations", appendReply, { runId: this.#runId, results }, bytes);
      this.#waiting.splice(0, results.length);
      this.#waitingBytes -= bytes;
    }
    return this.#runId;
  }
}
