import * as z from "zod";
import type { LocalReportRequest, TranscriptsRequest } from "../../cloud/wire/ingest.js";
import type { IterationResult, ReportCase } from "../../core/case-result.js";
import type { Cost } from "../../core/cost.js";
import { sum } from "../../core/lists.js";
import type { LocalRunReport } from "../../core/result.js";
import { evidenceOfReport, runStatusOf } from "../../report/evidence.js";
import { isRunSet } from "../../report/outcomes.js";
import { checkReport } from "../../report/read.js";
import { rowOfIteration } from "../../report/rows.js";
import { entry } from "../../report/schema/case.js";
import { json } from "../db/text.js";
import { invalid, orNotFound } from "../http/errors.js";
import { checked } from "../http/input.js";
import { iterationKey } from "../store/iterations.js";
import { finishRun } from "../store/run-writes.js";
import { getRunRow } from "../store/runs.js";
import { openRun, type Uploader } from "./open.js";
import { insertIterations, type NewIteration } from "./rows.js";

/** Ids and names go into indexes. Those of a valid suite file are far shorter. */
const MAX_NAME_LENGTH = 400;

/** Refuses a report that `gate` would refuse, and one that is not of a single local run. */
export function checkedReport({ report: sent }: LocalReportRequest): LocalRunReport {
  const report = checkReport(sent, "The report");
  if (isRunSet(report)) throw invalid("Send each of a set's runs by itself.");
  if (report.kind === "eval-run")
    throw invalid("This is the report of a hosted run, which its hub has already.");
  const { suite, cases } = report.metadata;
  const names = [suite.id, ...cases.flatMap(({ caseId, effectiveModel }) => [caseId, effectiveModel])];
  if (!suite.id || names.some(({ length }) => length > MAX_NAME_LENGTH))
    throw invalid("The report has an id that no suite file can have.");
  const keys = cases.flatMap(({ caseId, effectiveModel: model, iterations }) =>
    iterations.map(({ iterationNumber }) => iterationKey({ caseId, model, iterationNumber })),
  );
  if (new Set(keys).size < keys.length)
    throw invalid(
      "The report has two iterations with one case, model and number. Send it as it was written.",
    );
  return report;
}

/** A report of 0.1.0 prices only whole cases, so each iteration gets the share of its tokens. */
function shareOf({ calls, tokens, usd }: Cost, share: number, own: IterationResult["tokens"]): Cost {
  const part = (whole: number): number => Math.round(whole * share);
  const cached = { cacheRead: part(tokens.cacheRead), cacheWrite: part(tokens.cacheWrite) };
  return {
    calls: part(calls),
    tokens: { input: own.input, output: own.output, ...cached },
    usd: usd === null ? null : usd * share,
  };
}

/** Each keeps its number, which says what row it ran. */
function rowsOf(testCase: ReportCase): NewIteration[] {
  const { caseId, title, effectiveModel: model, provider, iterations, cost } = testCase;
  const total = sum(iterations.map(({ tokens }) => tokens.total));
  return iterations.map(({ cost: own, ...result }) => {
    const row = rowOfIteration(testCase, result);
    return {
      ...{ caseId, title, model, provider, result, row, definition: null },
      expectedToolCalls: row?.expectedTools.map((toolName) => ({ toolName })) ?? [],
      cost:
        own ?? shareOf(cost, total > 0 ? result.tokens.total / total : 1 / iterations.length, result.tokens),
    };
  });
}

/** Stores a local run with its own decision. A second upload of the same report finds the first. */
export async function storeReport(
  who: Uploader,
  report: LocalRunReport,
  { report: _sent, ...origin }: LocalReportRequest,
): Promise<{ runId: string; reused: boolean }> {
  const { suite, execution, cases } = report.metadata;
  const rows = cases.flatMap(rowsOf);
  const { run, reused } = await openRun(who, {
    ...origin,
    framework: report.run.origin ? "mcp-verdict" : "mcp-verdict test",
    externalRunId: evidenceOfReport(report).runId,
    declaredSuiteId: suite.id,
    suiteName: suite.name ?? suite.id,
    serverNames: execution.servers.map(({ name }) => name),
    host: execution.host.templateId ?? undefined,
    models: [...new Set(cases.flatMap((row) => (row.rail === "none" ? [] : row.effectiveModel)))],
  });
  if (!reused) {
    await insertIterations(who.trx, run, rows);
    await finishRun(who.trx, run.id, runStatusOf(report), report);
  }
  return { runId: run.id, reused };
}

const entryList = z.array(entry).optional();

/** Adds transcripts to a run that this user uploaded, and gives their number. One that is there already stays. */
export async function addTranscripts(
  { trx, projectId, userId }: Uploader,
  { runId, transcripts }: TranscriptsRequest,
): Promise<number> {
  const run = await getRunRow(trx, projectId, runId);
  orNotFound(
    run.source === "sdk" && run.createdBy === userId ? run : undefined,
    "upload of yours with that id",
  );
  const iterations = await trx
    .selectFrom("iterations")
    .select(["id", "position"])
    .where("runId", "=", run.id)
    .where(
      "position",
      "in",
      transcripts.map(({ position }) => position),
    )
    .execute();
  const ids = new Map(iterations.map(({ position, id }) => [position, id]));
  const rows = transcripts.map(({ position, entries, screenshot = null }) => {
    const valid = checked(entryList, entries, "transcript");
    return {
      iterationId: orNotFound(ids.get(position), `iteration at position ${position}`),
      entries: valid ? json(valid) : null,
      screenshot,
    };
  });
  const added = await trx
    .insertInto("transcripts")
    .values(rows)
    .onConflict((conflict) => conflict.doNothing())
    .returning("iterationId")
    .execute();
  return added.length;
}
