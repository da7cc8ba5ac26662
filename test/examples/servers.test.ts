import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EXAMPLES, NAMES, ROOT, readExample } from "../../scripts/real-servers/examples.mjs";
import { playing } from "../../scripts/real-servers/stand-in.mjs";
import { runSuiteFile } from "../../src/sdk/index.js";
import { loadSuite } from "../../src/suite/load.js";
import { startModelApi } from "../support/model-api.js";

test.each(NAMES)("the suite for %s loads, has stand-in moves, and is in the table", (name) => {
  const { folder, direct, prompted, standIn, current, previous } = readExample(name);
  expect(loadSuite(readFileSync(join(folder, "suite.yaml"), "utf8")).findings).toEqual([]);
  expect(direct).not.toEqual([]);
  expect(Object.keys(standIn)).toEqual(prompted.map(({ id }) => id));
  const [was, now] = [previous, current].map(([pin]) => pin.split(/==|@/).at(-1));
  expect(readFileSync(join(EXAMPLES, "README.md"), "utf8")).toContain(`${was} → ${now}`);
});

test.each([
  ["right", "passed", []],
  ["wrong", "failed", ["platform:verify#0"]],
])("the memory server's end state tells a %s model", async (side, verdict, failing) => {
  const example = readExample("memory");
  const api = await startModelApi(playing(example, side));
  onTestFinished(api.close);
  const file = join(example.folder, "suite.yaml");
  const args = [join(ROOT, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")];
  const { report } = await runSuiteFile(readFileSync(file, "utf8"), {
    ...{ file, caseIds: ["retires_a_service"], iterations: 2, inference: api.inference },
    servers: { memory: { config: { command: process.execPath, args, env: example.entry.env } } },
  });
  // Without a fresh graph, the second iteration would find what the first had left.
  const failed = report.metadata.cases[0].iterations.map(({ scores }) =>
    scores.filter(({ passed }) => passed === false).map(({ scorerId }) => scorerId),
  );
  expect([report.verdict, failed]).toEqual([verdict, [failing, failing]]);
});
