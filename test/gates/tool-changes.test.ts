import { expect, test } from "vitest";
import { toolChangesBetween } from "../../src/checks/diff/run-tools.js";
import { Redactor } from "../../src/core/redact.js";
import { hashedTools } from "../../src/engine/index.js";
import { formatSection } from "../../src/report/sheet.js";
import { toolChangeSection } from "../../src/report/tool-changes.js";

const SECRET = "a-token-that-the-server-echoes";
const tools = (...all) =>
  hashedTools(
    all.map((each) => ({ server: "jars", name: "find", ...each })),
    new Redactor([SECRET]),
  );
const PREAMBLE = "Looks on every shelf. ".repeat(30);

test.each([
  ["no change", tools({}), tools({}), /No tool changed/],
  ["a run that does not know its tools", null, tools({}), /not recorded in both runs/],
  [
    "a renamed tool",
    tools({}),
    tools({ name: "seek", description: "Seeks." }),
    /seek {2}added\n +\+ Seeks\.\n.*find {2}removed/,
  ],
  [
    "the end of a long description",
    tools({ description: `${PREAMBLE}Finds jars.` }),
    tools({ description: `${PREAMBLE}Finds lids.` }),
    /- ….*Finds jars\.\n +\+ ….*Finds lids\./,
  ],
  [
    "a new required argument",
    tools({ inputSchema: { type: "object" } }),
    tools({ inputSchema: { type: "object", required: ["shelf"] } }),
    /inputSchema\.shelf: .*\(breaking\)/,
  ],
  [
    "a report that has only hashes",
    [{ server: "jars", name: "find", hash: "0" }],
    tools({}),
    /did not keep its definition/,
  ],
  [
    "a huge definition",
    tools({}),
    tools({ description: "x".repeat(200_000) }),
    /did not keep its definition/,
  ],
  ["a secret in a description", tools({}), tools({ description: `Uses ${SECRET}` }), /\+ Uses \[REDACTED\]/],
])("a comparison shows %s", (_, before, after, shown) => {
  expect(formatSection(toolChangeSection(toolChangesBetween(before, after)))).toMatch(shown);
});
