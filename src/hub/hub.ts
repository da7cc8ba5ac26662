import { setMaxListeners } from "node:events";
import { messageOf } from "../core/errors.js";
import type { Resolver } from "./addresses.js";
import { type DatabasePlace, type Db, openDriver, queryBuilder } from "./db/database.js";
import type { SqlDriver } from "./db/driver.js";
import { migrate } from "./db/migrate.js";
import { checkServer, unusable } from "./db/requirements.js";
import { healthCheck } from "./health.js";
import { newId } from "./ids.js";
import { JOBS } from "./jobs.js";
import type { Log } from "./log.js";
import { Queue } from "./queue.js";
import { answerExports } from "./transfer/running-hub.js";
import { openVault, type Vault } from "./vault.js";

export interface HubOptions extends DatabasePlace {
  /** The encryption key, and the providers' keys and base URLs, come from here. */
  env: NodeJS.ProcessEnv;
  log: Log;
  /** Stands in for DNS. */
  resolver?: Resolver;
}

/** What routes and workers work with. */
export interface Hub extends Pick<HubOptions, "env" | "log" | "resolver"> {
  db: Db;
  database: SqlDriver["kind"];
  queue: Queue;
  vault: Vault;
  /** A hub is one organization. */
  organizationId: string;
  /** Resolves to what keeps the hub from storing, if anything does. */
  checkHealth(): Promise<string | undefined>;
  /** Aborted when the process begins to shut down. */
  stopping: AbortSignal;
  /** `close` waits for this task, with the database and the queue still open. */
  onClose(task: () => Promise<unknown>): void;
  close(): Promise<void>;
}

/** The migrated database alone. */
export async function openDatabase(options: HubOptions): Promise<{ driver: SqlDriver; db: Db }> {
  let driver: SqlDriver | undefined;
  try {
    driver = await openDriver(options, options.log);
    if (driver.kind === "server") await checkServer(driver);
    await migrate(driver);
    return { driver, db: queryBuilder(driver) };
  } catch (error) {
    await driver?.close();
    throw unusable(error, options);
  }
}

async function ensureOrganization(db: Db): Promise<string> {
  const { value } = await db
    .insertInto("settings")
    .values({ name: "organizationId", value: newId("org") })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ name: "organizationId" }))
    .returning("value")
    .executeTakeFirstOrThrow();
  return value;
}

/** Opens the database, the vault and the queue. It serves nothing and takes no job. */
export async function openHub(options: HubOptions): Promise<Hub> {
  const { env, log, resolver, dataDir } = options;
  const { driver, db } = await openDatabase(options);
  const queue = new Queue(driver, log);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const tasks: (() => Promise<unknown>)[] = [];
  const warn = (error: unknown): void => log.warn("shutdown.error", { message: messageOf(error) });
  const shutDown = async (): Promise<void> => {
    stop.abort();
    await Promise.all(tasks.map((task) => task().catch(warn)));
    await queue.stop().catch(warn);
    await driver.close();
  };
  let closing: Promise<void> | undefined;

  try {
    const vault = await openVault(db, dataDir, env);
    const organizationId = await ensureOrganization(db);
    await queue.start(JOBS);
    if (driver.kind === "embedded") tasks.push(await answerExports(driver, dataDir, log));
    return {
      db,
      database: driver.kind,
      queue,
      vault,
      organizationId,
      env,
      log,
      resolver,
      checkHealth: healthCheck(db, driver, log),
      stopping: stop.signal,
      onClose: (task) => void tasks.push(task),
      close: () => (closing ??= shutDown()),
    };
  } catch (error) {
    await shutDown();
    throw unusable(error, options);
  }
}
