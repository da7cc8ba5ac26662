import type { Redactor } from "../../core/redact.js";
import { isReadOnly, type ToolDefinition } from "../../core/tools.js";
import { isDeprecated } from "../../grading/deprecation.js";
import { MAX_CASES } from "../../suite/file-schema.js";
import { MAX_SUITE_BYTES } from "../../suite/load.js";
import {
  type CaseReach,
  casesFor,
  negativeCase,
  type Readiness,
  readinessOf,
  type StarterCase,
  slug,
  tableCase,
} from "./cases.js";
import { inline } from "./yaml-text.js";

/** The longest name that MCP advises. */
const MAX_TOOL_NAME = 128;

interface SuiteInput {
  server: string;
  tools: readonly ToolDefinition[];
  model: string;
  /** Where an editor finds the JSON Schema. */
  schema: string;
  /** The file of model-written requests beside the suite, if there is one. */
  table?: string;
  redactor: Redactor;
}

interface StarterSuite {
  text: string;
  cases: StarterCase[];
}

/** The cases of each tool, the read-only ones ahead of the rest. */
function toolCases({ tools, redactor }: SuiteInput): StarterCase[] {
  const planned = tools
    .filter(({ name }) => name.trim() !== "" && name.length <= MAX_TOOL_NAME && redactor.text(name) === name)
    .toSorted((a, b) => Number(isReadOnly(b)) - Number(isReadOnly(a)))
    .slice(0, MAX_CASES)
    .map((tool) => ({ tool, readiness: readinessOf(tool, redactor) }));
  // Where every tool that reads needs a real value, a look-up ahead of a write could only be refused.
  const lookUpsFail =
    planned.some(({ readiness }) => readiness === "needsValues") &&
    !planned.some(({ tool, readiness }) => readiness === "run" && !isDeprecated(tool));
  const execute: Record<Readiness, CaseReach> = {
    run: true,
    needsValues: false,
    mayWrite: lookUpsFail ? false : "readOnly",
  };
  const stems = new Set<string>();
  return planned.flatMap(({ tool, readiness }) => {
    const base = slug(tool.name, "tool");
    let stem = base;
    for (let count = 2; stems.has(stem); count++) stem = `${base}_${count}`;
    stems.add(stem);
    return casesFor(tool, stem, execute[readiness], redactor);
  });
}

/** Those that a suite file has room for beside the negative case and the table. A prompt for every tool comes before direct calls. */
function fitting(cases: readonly StarterCase[]): StarterCase[] {
  const kept = new Set<StarterCase>();
  // The rest is for indentation and the head of the file.
  let room = MAX_SUITE_BYTES * 0.75;
  for (const each of cases.toSorted((a, b) => Number(a.kind === "smoke") - Number(b.kind === "smoke"))) {
    room -= Buffer.byteLength(each.lines.join("\n"));
    if (room > 0 && kept.size < MAX_CASES - 2) kept.add(each);
  }
  return cases.filter((each) => kept.has(each));
}

export function starterSuite(input: SuiteInput): StarterSuite {
  const { server, model, schema, table } = input;
  const forTools = fitting(toolCases(input));
  const cases = [
    ...forTools.filter(({ disabled }) => !disabled),
    negativeCase(),
    ...(table === undefined ? [] : [tableCase(table)]),
    ...forTools.filter(({ disabled }) => disabled),
  ];
  const lines = [
    `# yaml-language-server: $schema=${schema}`,
    "#",
    "# A starter suite, written by `mcp-verdict init` from the server's tool list. To make it yours:",
    "#   1. Reword the prompts as your users would put them, with values that exist on your server.",
    "#   2. A case with `execute` grades its call without sending it. To send it, remove that line,",
    "#      and add a tool that may write to `allow`.",
    "#   3. Check what comes back, as in `answer: some text`. `mcp-verdict mutate` finds the missing checks.",
    "schemaVersion: 3",
    `target: ${inline({ servers: [{ name: server }] })} # bound by your MCP config or the command's flags`,
    "defaults:",
    `  model: ${inline(model)}`,
    "  passThreshold: 0.7 # each case runs until that is settled: three times, if all pass",
    "  toolPolicy:",
    "    mode: readOnly # only calls to tools with readOnlyHint reach the server",
    "    allow: [] # and calls to these",
    "cases:",
    cases.map((each) => each.lines.map((line) => `  ${line}`).join("\n")).join("\n\n"),
  ];
  return { text: `${lines.join("\n")}\n`, cases };
}
