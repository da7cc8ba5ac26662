import type { HubClient } from "../../cloud/client.js";
import { HubError } from "../../cloud/errors.js";
import { getGateEvidence } from "../../cloud/gates.js";
import { fetchDecisionSummary, fetchReport, type RunRef, type Waited, waitForRun } from "../../cloud/runs.js";
import type { Run } from "../../cloud/wire/runs.js";
import type { DecisionSummary } from "../../core/decision-summary.js";
import { messageOf, RunError } from "../../core/errors.js";
import type { RunEvidence } from "../../core/evidence.js";
import type { LocalRunReport } from "../../core/result.js";
import { EXIT } from "../exit-codes.js";
import { DEFAULT_WAIT_MS } from "../flags/hub.js";
import type { ReportFlags } from "../flags/report.js";
import { formatOf, say } from "../output.js";
import type { CloudFlags } from "./connection.js";

/** Progress goes into logs too, so it is a line now and then. */
const PROGRESS_EVERY_MS = process.stderr.isTTY ? 3000 : 15_000;

const QUEUED = "Either no worker is running or free, or an earlier run has its server.";

export type WaitFlags = CloudFlags & ReportFlags & { waitTimeout?: number };

/** All that was learnt of one run. */
export interface WatchedRun {
  ref: RunRef;
  run?: Run;
  report?: LocalRunReport;
  /** For uploaded results that have no report, as when they are too many. */
  evidence?: RunEvidence;
  decisionSummary?: DecisionSummary;
  /** Why there is no verdict, or no report. */
  fault?: RunError;
  exitCode: number;
}

export function wantsDocument({ out, also, reporter }: ReportFlags): boolean {
  return (out ?? also ?? reporter) !== undefined;
}

export function holdsResults(run: Run | undefined): boolean {
  return run?.upload?.minimumPassRate !== undefined;
}

function fault(code: string, message: string, { id }: RunRef, category?: "credentials"): RunError {
  return new RunError({
    code,
    category: category ?? "cancelled",
    phase: "execution",
    message,
    details: { runId: id },
  });
}

/** Only a rejected credential tells more than that no verdict was seen. */
function readFault(error: unknown, what: string, ref: RunRef): RunError {
  const known = error instanceof RunError ? error : undefined;
  const message = `Cannot read ${what} ${ref.id}: ${messageOf(error)}`;
  return fault(
    known?.code ?? "INTERNAL_ERROR",
    message,
    ref,
    known?.category === "credentials" ? "credentials" : undefined,
  );
}

function unfinished(waited: Exclude<Waited, { end: "finished" }>, ref: RunRef, limitMs: number): RunError {
  if (waited.end === "error") return readFault(waited.error, "the run", ref);
  const which = `--project ${ref.projectId} --run ${ref.id}`;
  const next = `It was not cancelled.\n  Keep waiting: mcp-verdict cloud eval wait ${which}\n  Stop it:      mcp-verdict cloud eval cancel ${which}`;
  if (waited.end === "interrupted") return fault("CANCELLED", `Stopped waiting for ${ref.id}. ${next}`, ref);
  const state = waited.outage
    ? `could not be read. ${waited.outage.message}`
    : `was ${waited.run ? `still ${waited.run.status}` : "not seen"}.`;
  const queued = !waited.outage && waited.run?.status === "pending" ? ` ${QUEUED}` : "";
  return fault("WAIT_TIMEOUT", `After ${limitMs} ms the run ${ref.id} ${state}${queued} ${next}`, ref);
}

function exitCodeOf(run: Run | undefined, why: RunError | undefined): number {
  const verdict = run?.status === "completed" ? run.result : null;
  if (verdict === "failed") return EXIT.failed;
  if (why) return why.category === "credentials" ? EXIT.credentials : EXIT.noVerdict;
  return verdict === "passed" ? EXIT.passed : EXIT.noVerdict;
}

export function progress({ id }: RunRef): (news: Run | HubError) => void {
  let shownAt = performance.now();
  return (news) => {
    if (performance.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = performance.now();
    if (news instanceof HubError) return say(process.stderr, `${id}: no answer from the hub; still trying`);
    const { total, unmeasured, planned, mayGrow } = news.summary;
    say(
      process.stderr,
      `${id}: ${news.status}, ${total + unmeasured}/${planned}${mayGrow ? "+" : ""} iterations`,
    );
  };
}

/** Waits for a run and fetches what the output needs. It never rejects. */
export async function observe(
  client: HubClient,
  ref: RunRef,
  flags: WaitFlags,
  signal: AbortSignal,
): Promise<WatchedRun> {
  const { waitTimeout = DEFAULT_WAIT_MS, quiet, reporter, also = [] } = flags;
  const deadline = performance.now() + waitTimeout;
  const waited = await waitForRun(client, ref, {
    deadline,
    signal,
    onPoll: quiet ? undefined : progress(ref),
  });
  const { run } = waited;
  const reachable = waited.end === "finished" || (waited.end === "deadline" && run && !waited.outage);
  const summarized = reachable ? fetchDecisionSummary(client, ref, { signal }) : undefined;
  let why: RunError | undefined;
  let report: LocalRunReport | undefined;
  let evidence: RunEvidence | undefined;
  if (waited.end !== "finished") why = unfinished(waited, ref, waitTimeout);
  else if (waited.run.error) {
    const { code, message } = waited.run.error;
    why = fault(code, `The run ${ref.id} ended without a verdict. ${message}`, ref);
  }
  if (waited.end === "finished" && (wantsDocument(flags) || formatOf(flags) === "human")) {
    const transcripts = flags.transcripts ?? [{ reporter }, ...also].some((each) => each.reporter === "html");
    try {
      report = await fetchReport(client, ref, transcripts, { signal }).catch((error: unknown) => {
        if (holdsResults(run) && error instanceof HubError && error.status === 404) return undefined;
        throw error;
      });
      if (!report && wantsDocument(flags)) evidence = (await getGateEvidence(client, ref)).evidence;
    } catch (error) {
      if (wantsDocument(flags)) why ??= readFault(error, "the report of", ref);
    }
  }
  return {
    ref,
    run,
    report,
    evidence,
    decisionSummary: await summarized,
    fault: why,
    exitCode: exitCodeOf(run, why),
  };
}
