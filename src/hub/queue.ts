import { setTimeout as sleep } from "node:timers/promises";
import { CompiledQuery } from "kysely";
import PgBoss from "pg-boss";
import { messageOf } from "../core/errors.js";
import type { Db } from "./db/database.js";
import type { SqlConnection, SqlDriver } from "./db/driver.js";
import { underStartLock } from "./db/migrate.js";
import { QUEUE_SCHEMA } from "./db/requirements.js";
import type { Log } from "./log.js";

/** A kind of background work. Its data is stored as `jsonb`, so it holds ids and no free text. */
export interface QueueJob<Data extends object = object> {
  name: string;
  /** How often it is tried again after its handler threw or ran out of time. */
  retries: number;
  retryDelaySeconds: number;
  /** After this long it counts as lost, though its handler goes on. Under 24 hours. */
  timeLimitSeconds: number;
  /** Carries the type only. */
  data?: Data;
}

const POLL_MS = 500;
const STOP_MS = 5000;

/** The job queue. No other module knows pg-boss. A job may be delivered more than once. */
export class Queue {
  readonly #boss: PgBoss;
  readonly #slots: { name: string; woken: AbortController }[] = [];
  readonly #loops: Promise<void>[] = [];
  #stopping = false;
  /** The connection that holds the start lock. */
  #locked?: SqlConnection;

  constructor(
    private readonly driver: SqlDriver,
    private readonly log: Log,
  ) {
    this.#boss = new PgBoss({
      db: { executeSql: (text, values) => this.#execute(text, values) },
      schema: QUEUE_SCHEMA,
      schedule: false,
      maintenanceIntervalSeconds: 30,
    });
    this.#boss.on("error", (error) => this.#warn(error));
  }

  async start(jobs: readonly QueueJob[]): Promise<void> {
    // Apart, because pg-boss commits its own tables, which ends the lock.
    await this.#alone(() => this.#boss.start());
    for (const { name } of jobs) await this.#alone(() => this.#boss.createQueue(name));
  }

  /** With a transaction as `db`, the job exists exactly if that commits. */
  async send<Data extends object>(db: Db, job: QueueJob<Data>, data: Data): Promise<void> {
    const id = await this.#boss.send(job.name, data, {
      db: { executeSql: (text, values) => db.executeQuery(CompiledQuery.raw(text, values)) },
      retryLimit: job.retries,
      retryDelay: job.retryDelaySeconds,
      expireInSeconds: job.timeLimitSeconds,
    });
    if (!id) throw new Error(`The job "${job.name}" is not listed in JOBS.`);
  }

  /**
   * Handles jobs of one kind until the queue stops, `slots` at a time. pg-boss's own `work` does not await the
   * storing of a job's end, so an outage of the database at that moment would end the process.
   */
  work<Data extends object>(
    { name }: QueueJob<Data>,
    handle: (data: Data) => Promise<void>,
    slots = 1,
  ): void {
    const loop = async (): Promise<void> => {
      const slot = { name, woken: new AbortController() };
      this.#slots.push(slot);
      while (!this.#stopping) {
        if (slot.woken.signal.aborted) slot.woken = new AbortController();
        // It gives no job, and no error, while the database is away.
        const [taken] = await this.#boss.fetch<Data>(name);
        if (taken) await this.#carryOut(taken, handle).catch((error) => this.#warn(error));
        else await sleep(POLL_MS, undefined, { signal: slot.woken.signal }).catch(() => {});
      }
    };
    for (let slot = 0; slot < slots; slot++) this.#loops.push(loop());
  }

  /** Has this process's workers look now and not at their next poll. Call it after the commit. */
  wake({ name }: QueueJob): void {
    for (const slot of this.#slots) if (slot.name === name) slot.woken.abort();
  }

  /** Waits a little for handlers. The job of one that has not ended runs out of time. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const { woken } of this.#slots) woken.abort();
    await Promise.race([Promise.all(this.#loops), sleep(STOP_MS, undefined, { ref: false })]);
    await this.#boss.stop({ graceful: false, close: false });
  }

  async #carryOut<Data>(
    { name, id, data }: PgBoss.Job<Data>,
    handle: (data: Data) => Promise<void>,
  ): Promise<void> {
    try {
      await handle(data);
    } catch (error) {
      this.log.error("job.failed", { job: name, message: messageOf(error) });
      // Without the error, which the queue would store as it is, secrets and all.
      return this.#boss.fail(name, id);
    }
    await this.#boss.complete(name, id);
  }

  /** Processes that create a queue's tables at once can deadlock. A pooler may have no second connection to give. */
  async #alone(task: () => Promise<unknown>): Promise<void> {
    await underStartLock(this.driver, (connection) => {
      this.#locked = { ...connection, release() {} };
      return task().finally(() => {
        this.#locked = undefined;
      });
    });
  }

  async #execute(text: string, values?: unknown[]): Promise<{ rows: object[]; rowCount: number }> {
    const { query, script, release } = this.#locked ?? (await this.driver.connect());
    try {
      const { rows, count } = await (values?.length ? query(text, values) : script(text));
      return { rows, rowCount: count };
    } catch (error) {
      // Its scripts open transactions of their own.
      await script("rollback").catch(() => {});
      throw error;
    } finally {
      release();
    }
  }

  #warn(error: unknown): void {
    this.log.warn("queue.error", { message: messageOf(error) });
  }
}
