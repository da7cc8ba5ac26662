import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadSuite } from "../../src/suite/load.js";
import { readSuite } from "../../src/suite/read.js";
import { tablesBeside } from "../../src/suite/tables/source.js";
import { workspace } from "../support/command.js";

const suiteWith = (each: string, more = "") => `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5 }
cases:
  - each: ${each}
    prompt: "{{request}}"
    calls: [{ tool: "{{tool}}"${more} }]
`;

function load(name: string, content: string | Buffer, source = suiteWith(name)) {
  const folder = workspace({ [name]: content });
  return loadSuite(source, tablesBeside(join(folder, "suite.yaml")));
}

const rowsOf = (loaded: ReturnType<typeof load>) =>
  loaded.ok ? loaded.resolved.cases[0].rows : loaded.findings;
const faultsOf = (loaded: ReturnType<typeof load>) => loaded.findings.map(({ message }) => message);

const VALUES = [
  { request: "Café, please", tool: "get" },
  { request: 'Say "hi"', tool: "put" },
];
const CLEAN = 'request,tool\n"Café, please",get\n"Say ""hi""",put\n';
const [FIRST, SECOND] = VALUES.map((row) => JSON.stringify(row));

describe("a table", () => {
  test.each([
    ["as it should be", "t.csv", CLEAN, [2, 3]],
    ["with a BOM and CRLF", "t.csv", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`, [2, 3]],
    ["in UTF-16", "t.CSV", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), [2, 3]],
    ["in big-endian UTF-16", "t.csv", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16(), [2, 3]],
    ["with semicolons", "t.csv", 'request;tool\nCafé, please;get\n"Say ""hi""";put', [2, 3]],
    ["with tabs and bare quotes", "t.tsv", 'request\ttool\nCafé, please\tget\nSay "hi"\tput', [2, 3]],
    ["with sep=", "t.csv", 'sep=~\nrequest~tool\nCafé, please~get\nSay "hi"~put', [3, 4]],
    ["under a title", "t.csv", `Prompts, by tool\n,\n${CLEAN}`, [4, 5]],
    [
      "with empty rows and columns",
      "t.csv",
      'request,tool,,\n\n"Café, please",get,,\n,,,\nSay "hi",put,,',
      [3, 5],
    ],
    ["with capitals and spaces", "t.csv", 'Request , Tool\n "Café, please", get \nSay "hi",put', [2, 3]],
    ["with an index column", "t.csv", ',request,tool\n0,"Café, please",get\n1,Say "hi",put', [2, 3]],
    ["with its header repeated", "t.csv", CLEAN.replace("get\n", "get\nrequest,tool\n"), [2, 4]],
    ["in JSON", "t.json", `[\n${FIRST},\n// next\n${SECOND},\n]`, [2, 4]],
    ["in JSON Lines", "t.jsonl", `${FIRST}\n\n${SECOND}\n`, [1, 3]],
    ["in YAML", "t.yaml", `# rows\n- request: Café, please\n  tool: get\n- ${SECOND}`, [2, 4]],
  ])("%s gives the same rows", (_how, file, content, lines) => {
    const expected = VALUES.map((values, at) => ({ id: expect.any(String), values, file, line: lines[at] }));
    expect(rowsOf(load(file, content))).toEqual(expected);
  });

  test("counts the line breaks in a quoted cell", () => {
    expect(rowsOf(load("t.csv", 'request,tool\r\n"a\r\nb",get\r\nc,put'))).toMatchObject([
      { values: { request: "a\nb" }, line: 2 },
      { values: { request: "c" }, line: 4 },
    ]);
  });

  test("of one column keeps its commas", () => {
    const source = suiteWith("t.csv").replace("{{tool}}", "get");
    expect(rowsOf(load("t.csv", "request\nHello, world", source))).toMatchObject([
      { values: { request: "Hello, world" } },
    ]);
  });

  test.each([
    ["t.csv", "request,tool\na, b,get", /^t\.csv:2: The row has 3 cells.*Put quotes/],
    ["t.csv", 'request,tool\nok,get\n"open,get\nb,put\n"c",get', /^t\.csv:3: A quote opens a cell here/],
    ["t.csv", "request,tool,tool\na,b,c", /^t\.csv:1: Two columns are named "tool"/],
    ["t.csv", "request,tool\na,get\nb", /^t\.csv:3: The row has no "tool"/],
    ["t.csv", "request,tool\na,get\nb,", /^t\.csv:3: With this row, calls\[0\]\.tool: /],
    ["t.csv", "request,tools\na,get", /"{{tool}}" has no value\. Did you mean "tools"/],
    ["t.csv", "request,tool\n", /^t\.csv: It has no rows/],
    ["t.csv", Buffer.from("request,tool\nCafé,get", "latin1"), /not UTF-8 text.*"CSV UTF-8"/],
    ["t.csv", `request,tool\n${"a,get\n".repeat(10_001)}`, /10001 rows, and the limit is 10000/],
    ["t.csv", Buffer.from("request,tool\na,get", "utf16le"), /NUL characters/],
    ["t.xlsx", "PK", /Save a spreadsheet as CSV/],
    ["t.json", `{"rows": [${FIRST}]}`, /A table is a list of rows/],
    ["t.json", `[\n${FIRST}\n${SECOND}]`, /t\.json is not valid JSON at line 3/],
    ["t.jsonl", `${FIRST}\n{oops`, /^t\.jsonl:2: The line is not valid JSON/],
    ["t.yaml", `- ${FIRST}\n- just text`, /^t\.yaml:2: A row is a mapping/],
  ])("%s with fault %# names it", (name, content, message) => {
    expect(faultsOf(load(name, content))).toEqual([expect.stringMatching(message)]);
  });

  test("has its faults told with the suite's, and not more than ten of them", () => {
    const source = `${suiteWith("t.csv", ', with: { n: "{{n:json}}" }')}    passThreshold: 7\n`;
    const faults = faultsOf(load("t.csv", `request,tool,n\n${"a,get,x\n".repeat(12)}a,get,1`, source));
    expect(faults).toHaveLength(12);
    expect(faults.find((each) => each.startsWith("t.csv:"))).toBe(
      't.csv:2: "n" is not JSON, as {{n:json}} needs: "x". Correct it.',
    );
    expect(faults).toContain("t.csv has 2 more faults.");
    expect(faults.at(-1)).toMatch(/7/);
  });
});

describe("where a table is read from", () => {
  test.each([
    ["../out.csv", /its path has "\.\."/],
    ["sub/../in.csv", /its path has "\.\."/],
    ["ABSOLUTE", /its path is absolute/],
    ["link.csv", /a link leads out of the suite's folder/],
    ["up/out.csv", /a link leads out of the suite's folder/],
    ["none.csv", /there is no such file/],
    ["sub/in.csv", undefined],
    ["near.csv", undefined],
  ])("%s: %s", (path, message) => {
    const folder = workspace({ "out.csv": CLEAN, "evals/in.csv": CLEAN, "evals/sub/in.csv": CLEAN });
    symlinkSync(join(folder, "out.csv"), join(folder, "evals/link.csv"));
    symlinkSync(folder, join(folder, "evals/up"));
    symlinkSync("sub/in.csv", join(folder, "evals/near.csv"));
    const each = JSON.stringify(path === "ABSOLUTE" ? join(folder, "evals/in.csv") : path);
    const loaded = loadSuite(suiteWith(each), tablesBeside(join(folder, "evals/suite.yaml")));
    expect(faultsOf(loaded)).toEqual(message ? [expect.stringMatching(message)] : []);
  });

  test("a suite that is only text reads no file, but may be handed its tables", () => {
    expect(() => readSuite(suiteWith("t.csv"))).toThrow(/the suite has no folder here/);
    const [before, after] = [CLEAN, `${CLEAN}c,get`].map((text) =>
      readSuite(suiteWith("t.csv"), undefined, () => text),
    );
    expect([...before.tables]).toEqual([["t.csv", CLEAN]]);
    expect(after.sourceHash).not.toBe(before.sourceHash);
  });
});

test("rows in the suite have its lines, and equal rows have ids of their own", () => {
  const rows = rowsOf(loadSuite(suiteWith(`\n      - ${FIRST}\n      - ${SECOND}\n      - ${FIRST}`)));
  const { id } = (rowsOf(load("t.csv", CLEAN)) as { id: string }[])[0];
  expect(rows).toMatchObject([{ id, line: 5 }, { line: 6 }, { id: `${id}-2`, line: 7 }]);
});
