import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { formatLocalEvalRunSummary } from "../../src/report/terminal/summary.js";
import { command, ROOT, workspace } from "../support/command.js";
import { startModelApi } from "../support/model-api.js";
import { PAGES } from "./manual.js";

/** Plays a model that guesses a note's id where it should search, and does the rest well. */
function guesser({ prompt, results }) {
  if (results[0]) return { text: results[0].text };
  return { calls: [{ name: "read_note", args: { id: prompt.includes("dentist") ? 3 : 7 } }] };
}

const STYLES = { 1: "bold", 2: "dim", 31: "red", 32: "green", 33: "yellow", 36: "cyan" };
const ESCAPE = new RegExp(`${"\u001b"}\\[(\\d+)m`);

function spans(line: string) {
  const parts = line.split(ESCAPE);
  const tag = (code) => (STYLES[code] ? `<tspan class="${STYLES[code]}">` : "</tspan>");
  return parts
    .map((part, index) => (index % 2 ? tag(part) : part.replaceAll("&", "&amp;").replaceAll("<", "&lt;")))
    .join("");
}

function terminalPicture(output: string) {
  const lines = output.trimEnd().split("\n");
  const columns = Math.max(...lines.map((line) => stripVTControlCharacters(line).length));
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${Math.ceil(columns * 7.9) + 32} ${lines.length * 18 + 28}" role="img">
<title>The summary of a run in a terminal</title>
<style>text{font:13px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#e6edf3;white-space:pre}
.bold{font-weight:700}.dim{fill:#9198a1}.red{fill:#ff7b72}.green{fill:#56d364}.yellow{fill:#e3b341}.cyan{fill:#56d4dd}</style>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${lines.map((line, row) => `<text x="16" y="${row * 18 + 27}" xml:space="preserve">${spans(line)}</text>`).join("\n")}
</svg>
`;
}

test("the README's picture is what its suite prints (`npm run generate` draws it again)", async () => {
  const api = await startModelApi(guesser);
  onTestFinished(api.close);
  // One at a time, since the number of calls that look-ahead discards varies.
  const run = await command(["test", "notes.yaml", "--concurrency", "1"], {
    cwd: workspace({
      "notes.yaml": PAGES[0].blocks[0].text,
      ".mcp.json": {
        mcpServers: { notes: { command: "node", args: [join(ROOT, "examples/notes/notes-server.mjs")] } },
      },
    }),
    env: api.env,
  });
  const rerun = (file, caseId) => `mcp-verdict test ${file} --case ${caseId}`;
  const summary = formatLocalEvalRunSummary({ ...run.json(), durationMs: 400 }, { color: true, rerun });
  expect(run.code).toBe(1);
  await expect(terminalPicture(`$ mcp-verdict test notes.yaml\n\n${summary}`)).toMatchFileSnapshot(
    join(ROOT, "docs/summary.svg"),
  );
});
