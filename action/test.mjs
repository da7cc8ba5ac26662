// Checks the inputs, runs the suites, and writes their report in every format.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { documents, EXIT, input, mcpVerdict, NoVerdict, noteProblem, setOutputs, words } from "./step.mjs";

const REFUSALS = {
  [EXIT.usage]: "A suite file or a flag was refused. The log names the cause.",
  [EXIT.credentials]:
    "A key is missing or was rejected. The log names it: make it a repository secret, and pass it in this step's `env`.",
  [EXIT.setup]: "A server, a model or a recording could not be set up. The log names the cause.",
};
const NO_SECRETS =
  "A key is missing, as GitHub gives no repository secrets to a pull request from a fork or from Dependabot. To test those, commit the folder that `mcp-verdict test --record DIR` writes, and set `args: --replay DIR`.";

function getsNoSecrets() {
  const { GITHUB_EVENT_NAME: event, GITHUB_EVENT_PATH: path, GITHUB_ACTOR: actor } = process.env;
  if (event !== "pull_request") return false;
  const { head, base } = JSON.parse(readFileSync(path, "utf8")).pull_request;
  return actor === "dependabot[bot]" || head?.repo?.id !== base.repo?.id;
}

/** The same for a job on every branch, and different for each job of a matrix. */
function defaultName() {
  const matrix = Object.entries(JSON.parse(input("MATRIX") || "null") ?? {}).sort();
  const name = `mcp-verdict-${process.env.GITHUB_JOB}`;
  if (matrix.length === 0) return name;
  const values = matrix.flatMap(([, value]) => (typeof value === "object" ? [] : value)).join("-");
  const hash = createHash("sha256").update(JSON.stringify(matrix)).digest("hex").slice(0, 8);
  return `${name}-${values.replace(/[^\w.]+/g, "-").slice(0, 60)}-${hash}`;
}

function newFolder(name) {
  if (!/^\w[\w .-]*$/.test(name))
    throw new NoVerdict(
      EXIT.usage,
      "The input name may have ASCII letters, digits, spaces, dots and hyphens.",
    );
  const folder = join(process.env.RUNNER_TEMP, "mcp-verdict", "reports", name);
  if (existsSync(folder))
    throw new NoVerdict(EXIT.usage, "This job runs the Action twice. Give each step its own input name.");
  mkdirSync(folder, { recursive: true });
  return folder;
}

async function runSuites(folder) {
  // The gate's inputs are checked here, before a model is paid.
  if (!["optional", "required", "none"].includes(input("BASELINE")))
    throw new NoVerdict(EXIT.usage, "The input baseline must be optional, required or none.");
  words("gate-args", input("GATE_ARGS"));

  const suites = input("SUITES").split(/\s*\n\s*/);
  const stem = join(folder, "report");
  // Whoever can read the repository can download an artifact, so tool results stay out unless asked for.
  const output = ["--format", "human", "--no-transcripts", ...documents(stem)];
  const code = await mcpVerdict(["test", ...suites, ...output, ...words("args", input("ARGS"))]);
  if (existsSync(`${stem}.json`)) return setOutputs({ code: code ?? EXIT.noVerdict, report: `${stem}.json` });
  // Node exits 1 when it crashes, so neither 0 nor 1 is believed without a report.
  if (code === EXIT.credentials && getsNoSecrets()) throw new NoVerdict(code, NO_SECRETS);
  if (code in REFUSALS) throw new NoVerdict(code, REFUSALS[code]);
  throw new NoVerdict(EXIT.noVerdict, "The run ended without a report. See the log.");
}

let folder;
try {
  const name = input("NAME") || defaultName();
  folder = newFolder(name);
  setOutputs({ name, folder, cwd: process.cwd() });
  await runSuites(folder);
} catch (error) {
  noteProblem(error, folder);
}
