import { readFile } from "node:fs/promises";
import { formatLocalEvalRunSummary, runSuiteFile } from "mcp-verdict";

const file = "examples/notes/notes.yaml";
const result = await runSuiteFile(await readFile(file, "utf8"), {
  file, // tables and fixtures are found beside it
  servers: { notes: { config: { command: "node", args: ["examples/notes/notes-server.mjs"] } } },
  inference: {
    providerKeys: { anthropic: process.env.ANTHROPIC_API_KEY },
    baseUrls: { anthropic: process.env.ANTHROPIC_BASE_URL },
  },
  caseIds: ["c_reads_a_note"],
});

console.log(formatLocalEvalRunSummary(result.report));
process.exitCode = result.passed ? 0 : 1;
