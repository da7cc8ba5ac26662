// Says on the pull request itself why a job did not pass: a failed case at the line of its check, and a gate in its words.
import { relative, resolve, sep } from "node:path";

/** GitHub shows ten errors of a step, and the verdict takes one. */
const MOST_REASONS = 9;
const LONGEST_MESSAGE = 1000;

/** Prints a workflow command. Its escapes keep a server's text from ending it or starting another. */
export function annotate(level, { message, title = "mcp-verdict", file, line }) {
  const escaped = (text, signs) => String(text).replace(signs, encodeURIComponent);
  const properties = Object.entries({ title, file, line })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${escaped(value, /[%\r\n:,]/g)}`);
  console.log(
    `::${level} ${properties.join(",")}::${escaped(message.slice(0, LONGEST_MESSAGE), /[%\r\n]/g)}`,
  );
}

/** A report is of one suite file, has one for each, or is only a mark that its command did not end. */
function runsOf(report) {
  return report.runs ?? (report.cases ? [report] : []);
}

export function hasReplayMiss(report) {
  return runsOf(report).some(({ metadata }) => metadata.issues?.some(({ code }) => code === "REPLAY_MISS"));
}

/** The line of the first check that failed, in a case that has a source. */
function lineOf({ iterations, frames }) {
  return iterations
    .flatMap(({ scores }) => scores)
    .filter(({ role, passed }) => role === "gating" && passed === false)
    .map(({ pointer }) => frames[pointer]?.line)
    .find(Boolean);
}

function reasonsOfRun({ cases, metadata, run }, cwd) {
  const file = run?.file && relative(process.env.GITHUB_WORKSPACE ?? ".", resolve(cwd, run.file));
  return cases.flatMap(({ passed, classification, title, error }, at) => {
    const row = metadata.cases?.[at];
    if (passed || row?.knownFailure || !error) return [];
    const isMeasured = classification !== "informational";
    const line = isMeasured && row ? lineOf(row) : undefined;
    const place = line && file ? { file: file.replaceAll(sep, "/"), line } : {};
    return { isMeasured, title, message: error, ...place };
  });
}

/**
 * The annotations for the JSON report of a run or a gate. Failures come first, and what kept several cases from being
 * measured is said once. `cwd` is where the run was started.
 */
export function reasonsIn(report, cwd) {
  const all = runsOf(report).flatMap((run) => reasonsOfRun(run, cwd));
  const gaps = [
    ...(report.notRun ?? []).map(({ file, message }) => `${file} did not run. ${message}`),
    ...all.flatMap(({ isMeasured, message }) => (isMeasured ? [] : message)),
  ];
  return [
    ...all.filter(({ isMeasured }) => isMeasured),
    ...[...new Set(gaps)].map((message) => ({ title: "Not measured", message })),
  ].slice(0, MOST_REASONS);
}
