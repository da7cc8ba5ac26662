import { basename, extname } from "node:path";
import { readArtifact } from "../../../cloud/artifacts/read.js";
import { type CiMetadata, ciMetadataOf, detectRevision } from "../../../cloud/ci.js";
import { runApiPath, viewUrl } from "../../../cloud/runs.js";
import { type ReportUpload, uploadReport } from "../../../cloud/upload/report-upload.js";
import { ingestPath, type Post, RunUpload } from "../../../cloud/upload/run-upload.js";
import { run as wireRun } from "../../../cloud/wire/runs.js";
import { usageError } from "../../../core/errors.js";
import { toJson } from "../../../core/exact-json.js";
import { isObject } from "../../../core/json.js";
import { parseJson } from "../../../core/json-text.js";
import { Redactor } from "../../../core/redact.js";
import type { ReportDocument } from "../../../core/result.js";
import { secretsInEnvironment } from "../../../core/secrets.js";
import { flagOf, plural } from "../../../core/text.js";
import { isRunning } from "../../../record/files/folder.js";
import { evidenceOfReport } from "../../../report/evidence.js";
import { withoutTranscripts } from "../../../report/json.js";
import { isRunSet, runsOf } from "../../../report/outcomes.js";
import { checkReport } from "../../../report/read.js";
import { type CloudFlags, connectToProject, projectRef } from "../../cloud/connection.js";
import { runLines } from "../../cloud/run-text.js";
import { readResultsFile } from "../../files.js";
import { loadStoredReport, nameOfArgument, namesStoredRun, type StoredReport } from "../../load-report.js";
import { say, show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

interface UploadFlags extends CloudFlags {
  notes?: string;
  commitSha?: string;
  branch?: string;
  suiteName?: string;
  minPassRate?: number;
  idempotencyKey?: string;
  transcripts?: boolean;
}

const NO_TRANSCRIPTS =
  "The report holds no transcripts. To add them, upload one that was written with --transcripts, or the stored run with --transcripts.";

type Send = (post: Post, origin: { notes?: string; ci: CiMetadata }) => Promise<ReportUpload[]>;

function reportSender(report: ReportDocument, name: string, flags: UploadFlags): Send {
  const needless = (["suiteName", "minPassRate", "idempotencyKey"] as const).find(
    (flag) => flags[flag] !== undefined,
  );
  if (needless) {
    const fix = "Leave it out: a report names its own suite, keeps its own verdict and is stored once.";
    throw usageError(`${flagOf(needless)} is for a test runner's file, and ${name} is a report.`, fix);
  }
  const runs = runsOf(report);
  if (runs.length === 0) throw usageError(`${name} holds no run.`, "None of its suite files ran.");
  if (runs.some(({ kind }) => kind === "eval-run"))
    throw usageError(`${name} is the report of a hosted run.`, "Its hub has the run already.");
  for (const { file, message } of isRunSet(report) ? report.notRun : [])
    say(process.stderr, `Warning: ${file} did not run, so the hub gets nothing of it: ${message}`);
  const runGroupId = isRunSet(report) ? `group_${evidenceOfReport(report).runId}` : undefined;
  return async (post, origin) => {
    const replies: ReportUpload[] = [];
    for (const each of runs) replies.push(await uploadReport(post, each, { ...origin, runGroupId }));
    return replies;
  };
}

function storedSender({ report, label, gap, run: stored }: StoredReport, flags: UploadFlags): Send {
  // The hub would keep this part as a run of its own.
  if (isRunning(stored.index))
    throw usageError(`Run ${stored.id} is still running.`, "Upload it once it has ended.");
  if (gap) say(process.stderr, `Warning: ${gap}`);
  return reportSender(flags.transcripts ? report : withoutTranscripts(report), label, flags);
}

/** Reads and checks the whole file before the hub hears of it. */
async function prepareSender(file: string, flags: UploadFlags): Promise<Send> {
  const name = nameOfArgument(file);
  if (flags.transcripts) {
    const fix =
      "Leave it out: a file is sent with what it holds, and `test --out FILE --transcripts` writes them into it.";
    throw usageError(`--transcripts is for a stored run, and ${name} is a file.`, fix);
  }
  const source = await readResultsFile(file, "the file");
  if (isObject(source) && "kind" in source) return reportSender(checkReport(source, name), name, flags);
  const text = typeof source === "string" ? source : toJson(source);
  if (/^\s*[^\s<{/]/.test(text) && !/^\{/m.test(text)) {
    const fix = "Give a report of `test --out`, JUnit XML, or Jest's or Vitest's JSON.";
    throw usageError(`${name} is neither XML nor a JSON object.`, fix);
  }
  const isXml = /^\s*(?:<|$)/.test(text);
  const value = isXml ? undefined : parseJson(text, name);
  if (isObject(value) && "kind" in value) return reportSender(checkReport(value, name), name, flags);
  const results = await readArtifact(text, isXml ? "junit-xml" : "jest-json", name);
  if (file === "-" && !flags.suiteName?.trim())
    throw usageError("Standard input has no name to give the suite.", "Add --suite-name.");
  // A failure's message may quote anything that the test saw.
  const redactor = new Redactor([...secretsInEnvironment(process.env), flags.apiKey]);
  return async (post, origin) => {
    const head = {
      ...origin,
      suiteName: flags.suiteName?.trim() || basename(file, extname(file)),
      framework: isXml ? "junit-xml" : "jest-json",
      externalRunId: flags.idempotencyKey,
      passCriteria: { minimumPassRate: flags.minPassRate },
    };
    const upload = new RunUpload(head, post);
    for (const { durationMs, ...result } of results) {
      const safe = { ...redactor.value(result), durationMs };
      upload.add(safe);
    }
    return [await upload.finalize()];
  };
}

export async function run(flags: UploadFlags, [file = ""]: string[]): Promise<number> {
  const local = namesStoredRun(file) ? await loadStoredReport(file) : undefined;
  const send = local ? storedSender(local, flags) : await prepareSender(file, flags);
  const transcripts = flags.transcripts === true;
  const { client, project } = await connectToProject(flags);
  const ci = {
    ...ciMetadataOf(process.env),
    ...(await detectRevision(flags, process.env, process.cwd())),
  };
  const post: Post = (suffix, reply, body) =>
    client.send("POST", ingestPath(project.id, suffix), reply, { body, retry: true });
  const uploads = [];
  for (const { runId: id, reused = false, reason, transcripts: sent } of await send(post, {
    notes: flags.notes,
    ci,
  })) {
    const stored = await client.get(runApiPath({ projectId: project.id, id }), wireRun);
    uploads.push({ runId: id, reused, reason, transcripts: sent, url: viewUrl(client, stored), run: stored });
  }
  return show(
    flags,
    {
      project: projectRef(project),
      storedRun: local && { id: local.run.id, startedAt: local.run.index.startedAt, transcripts },
      runId: uploads.length === 1 ? uploads[0]?.runId : undefined,
      uploads,
    },
    local &&
      `Sent ${local.label}, ${transcripts ? "with its transcripts" : "without its transcripts (--transcripts adds them)"}.`,
    ...uploads.flatMap(({ run: stored, reused, reason, transcripts: sent, url }) => [
      reused &&
        `The hub had this run already.${sent?.added ? ` Added ${plural(sent.added, "transcript")} to it.` : ""}`,
      !local && !reused && sent?.sent === 0 && NO_TRANSCRIPTS,
      runLines(stored),
      reason && `  ${"Why".padEnd(10)}  ${reason}`,
      `View: ${url}`,
    ]),
  );
}
