import { toJson } from "../../core/exact-json.js";
import type { LocalRunReport } from "../../core/result.js";
import { runWithoutTranscripts } from "../../report/json.js";
import { type LocalReportRequest, transcriptsReply, type UploadReply, uploadReply } from "../wire/ingest.js";
import { BATCH } from "./batches.js";
import type { Post } from "./run-upload.js";

export interface ReportUpload extends UploadReply {
  /** How many were sent, and how many of those the hub lacked. */
  transcripts?: { sent: number; added: number };
}

/** Sends a local run's report, then its transcripts in batches, so that no request grows with them. */
export async function uploadReport(
  post: Post,
  report: LocalRunReport,
  origin: Omit<LocalReportRequest, "report">,
): Promise<ReportUpload> {
  const reply = await post("local-report", uploadReply, {
    ...origin,
    report: runWithoutTranscripts(report),
  });
  const counts = { sent: 0, added: 0 };
  let [transcripts, size]: [object[], number] = [[], 0];
  const flush = async (): Promise<void> => {
    if (transcripts.length === 0) return;
    const { added } = await post("local-report/transcripts", transcriptsReply, {
      runId: reply.runId,
      transcripts,
    });
    counts.sent += transcripts.length;
    counts.added += added;
    [transcripts, size] = [[], 0];
  };
  const iterations = report.metadata.cases.flatMap((row) => row.iterations);
  for (const [position, { transcript: entries, screenshot }] of iterations.entries()) {
    if (!entries && !screenshot) continue;
    const each = { position, entries, screenshot };
    transcripts.push(each);
    size += toJson(each).length;
    if (size >= BATCH.bytes || transcripts.length >= BATCH.results) await flush();
  }
  await flush();
  return { ...reply, transcripts: counts };
}
