// Joins the earlier steps into one verdict, writes the job summary, and exits with the verdict's code.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { annotate, hasReplayMiss, reasonsIn } from "./annotations.mjs";
import { EXIT, input, setOutputs } from "./step.mjs";

const REPLAY_MISSED =
  "The recordings no longer fit. If the change is intended, run `mcp-verdict test` with `--replay DIR --update` on your machine, and commit the recordings.";
const SEE_LOG = "The log has each failure's calls and errors, and the command that reruns it.";

const [test, gate] = ["TEST", "GATE"].map((step) => JSON.parse(input(step) || "null") ?? {});

function outcome() {
  if (input("INSTALL") !== "success")
    return { code: EXIT.setup, problem: "The command could not be installed. See the log." };
  if (test.code === String(EXIT.failed)) return { code: EXIT.failed, problem: gate.problem };
  const last = test.code === String(EXIT.passed) ? gate : test;
  if (!last.code) return { code: EXIT.noVerdict, problem: "A step was cancelled or crashed. See the log." };
  if (last.code === String(EXIT.passed) && input("UPLOAD") !== "success")
    return {
      code: EXIT.setup,
      problem: "The run passed, but its report could not be uploaded. See the log.",
    };
  return { code: Number(last.code), problem: last.problem };
}

/** A run that was killed may leave its report unfinished. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const { code, problem } = outcome();
const verdict = ["passed", "failed"][code] ?? "notEstablished";
const headline = ["Passed", "Failed"][code] ?? `No verdict (exit code ${code})`;
const {
  GITHUB_SERVER_URL: server,
  GITHUB_REPOSITORY: repository,
  GITHUB_STEP_SUMMARY: summary,
} = process.env;
const baselineRun = gate["baseline-run"];
// What stopped the job comes first.
const stems =
  test.code === String(EXIT.passed) && code !== EXIT.passed ? ["gate", "report"] : ["report", "gate"];
const documents = (ending) =>
  (test.folder ? stems : [])
    .map((stem) => join(test.folder, `${stem}.${ending}`))
    .filter(existsSync)
    .map((path) => readFileSync(path, "utf8"));
const [decisive] = code === EXIT.passed ? [] : documents("json").map(parsed);
const advice = [
  problem,
  test.code === String(EXIT.failed) && SEE_LOG,
  decisive && hasReplayMiss(decisive) && REPLAY_MISSED,
].filter(Boolean);

const parts = [
  `# mcp-verdict: ${headline}`,
  ...advice,
  gate.warning,
  baselineRun &&
    `The baseline is from [run ${baselineRun}](${server}/${repository}/actions/runs/${baselineRun}).`,
  ...documents("md"),
];
appendFileSync(summary, `${parts.filter(Boolean).join("\n\n")}\n`);
setOutputs({ verdict, "exit-code": code });
if (gate.warning) annotate("warning", { message: gate.warning });
if (code !== EXIT.passed)
  annotate("error", { message: `${headline}. ${advice.join(" ") || "See the job summary."}` });
for (const reason of decisive ? reasonsIn(decisive, test.cwd) : []) annotate("error", reason);
process.exitCode = code;
