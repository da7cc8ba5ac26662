import { findBrowser } from "../../config/browser.js";
import { hubInference } from "../../config/inference.js";
import { RunError } from "../../core/errors.js";
import { Redactor } from "../../core/redact.js";
import type { SuiteFileRunResult } from "../../core/result.js";
import { secretsInEnvironment } from "../../core/secrets.js";
import type { ServerBinding } from "../../core/server.js";
import { redactedSetupError, runPlan, STOPPING } from "../../engine/index.js";
import { runStatusOf } from "../../report/evidence.js";
import type { Db } from "../db/database.js";
import type { Hub } from "../hub.js";
import { getPrices } from "../store/prices.js";
import type { RunRow } from "../store/runs.js";
import { serverConfig } from "../store/servers.js";
import { releaseClaim } from "./claims.js";
import { guardedFetch } from "./guarded-fetch.js";
import { readHistory } from "./history.js";
import { endRun, type RunEnd } from "./lifecycle.js";
import { storedPlan } from "./plan.js";
import type { RunClaim } from "./run-claim.js";
import { SqlRunStore } from "./run-store.js";
import { startWidgetProxy } from "./widget-proxy.js";

/** The session header, or an open stream as in HTTP+SSE, shows a server that knows one client from another. */
function noticingSessions(send: typeof fetch, onSession: () => void): typeof fetch {
  return async (url, init) => {
    const response = await send(url, init);
    const streams = !init?.body && /event-stream/i.test(response.headers.get("content-type") ?? "");
    if (streams || response.headers.has("mcp-session-id")) onSession();
    return response;
  };
}

async function bindings(
  hub: Hub,
  runId: string,
  send: typeof fetch,
  sessions: Set<string>,
): Promise<Record<string, ServerBinding>> {
  const rows = await hub.db.selectFrom("runServers").selectAll().where("runId", "=", runId).execute();
  const bound = rows.map(async ({ name, serverId }) => {
    const config = {
      ...(await serverConfig(hub, serverId)),
      fetch: noticingSessions(send, () => sessions.add(name)),
    };
    return [name, { config, source: "hub" }] as const;
  });
  return Object.fromEntries(await Promise.all(bound));
}

async function runEngine(
  hub: Hub,
  { run, signal }: RunClaim,
  store: SqlRunStore,
): Promise<SuiteFileRunResult> {
  const prices = await getPrices(hub.db, run.projectId);
  const plan = await storedPlan(hub.db, run.id, { inference: hubInference(hub.env), prices, signal });
  const needsWidgets = plan.cases.some(({ scorers }) => scorers.needsWidgets);
  if (needsWidgets) plan.settings.browserPath = findBrowser(hub.env);
  const proxy = needsWidgets ? await startWidgetProxy(hub.resolver) : undefined;
  const network = guardedFetch(hub.resolver);
  try {
    // The budget is known before the first model call.
    await store.account();
    const servers = await bindings(hub, run.id, network.fetch, store.sessions);
    // The hub's own folder is no business of a project's server.
    return await runPlan(plan, servers, { ...store.parts, browserProxy: proxy?.url, roots: [] });
  } finally {
    proxy?.close();
    network.close();
  }
}

function endingOf({ issues, report }: SuiteFileRunResult): RunEnd {
  const status = runStatusOf(report);
  if (status !== "failed") return { status, report };
  const cause = issues.find((issue) => STOPPING.some((code) => code === issue.code));
  const error = cause && { code: cause.code, category: cause.category, message: cause.message };
  return { status, report, error };
}

function endingOfError(hub: Hub, error: RunError): RunEnd {
  const { code, category, message } = redactedSetupError(error, new Redactor(secretsInEnvironment(hub.env)));
  return code === "CANCELLED"
    ? { status: "cancelled" }
    : { status: "failed", error: { code, category, message } };
}

/** The engine knows a server by the suite's name for it, and a launch may have put another in its place. */
async function nameStandIns(db: Db, { id, target }: RunRow, ending: RunEnd): Promise<RunEnd> {
  const { error } = ending;
  if (!error) return ending;
  const rows = await db.selectFrom("runServers").selectAll().where("runId", "=", id).execute();
  const notes = rows.flatMap(({ name, serverId }) => {
    const registered = target.servers.find((server) => server.id === serverId)?.name ?? name;
    return registered !== name && error.message.includes(`"${name}"`)
      ? `In this run, "${name}" was the registered server "${registered}".`
      : [];
  });
  return { ...ending, error: { ...error, message: [error.message, ...notes].join(" ") } };
}

/** Runs a claimed run until it ends or must go elsewhere, and returns what became of it. */
export async function execute(hub: Hub, claim: RunClaim): Promise<string> {
  const { id } = claim.run;
  const store = new SqlRunStore(hub.db, claim, await readHistory(hub.db, claim.run));
  const leave = (): void => store.handOver();
  hub.stopping.addEventListener("abort", leave);
  if (hub.stopping.aborted) leave();
  const ending = await runEngine(hub, claim, store).then(endingOf, (error: unknown) => {
    if (error instanceof RunError) return endingOfError(hub, error);
    // Not the run's own fault, as when the database is away: another try may do better.
    hub.log.error("run.error", { runId: id, message: String(error) });
    return undefined;
  });
  hub.stopping.removeEventListener("abort", leave);

  const { stop } = claim;
  const ends = ending && (stop === undefined || stop === "cancelled");
  const kept = await store.close(async (trx) =>
    ends
      ? endRun(hub, trx, id, await nameStandIns(trx, claim.run, ending))
      : releaseClaim(hub, trx, id, stop === "handedOver" ? stop : "lost"),
  );
  if (!kept) return "lost";
  return ends ? ending.status : (stop ?? "lost");
}
