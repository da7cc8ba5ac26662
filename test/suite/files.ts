import { loadSuite } from "../../src/suite/load.js";

/** Lines 1 to 7 of a suite; what is appended starts on line 8. */
export const HEAD = `schemaVersion: "2"
mode: agentWorkflow
reportingMode: standard
suite: { id: pantry, name: Pantry }
target: { servers: [{ name: pantry }] }
defaults: { model: anthropic/haiku, iterations: 3, passThreshold: 0.5, validity: {} }
cases:
`;

export const SMALL = `${HEAD}  - id: honey
    title: counts honey
    steps:
      - id: ask
        kind: prompt
        prompt: |
          How many jars
          of crème 茶 are left?
      - id: looked
        kind: assert
        assertion:
          type: toolCalledWith
          toolName: count_jars
          args:
            args: { food: honey }
    assertions:
      - type: responseContains
        needle: four
`;

/** A valid suite that uses every key and every kind of step. */
export function fullSuite() {
  const toolName = "show_shelf";
  const target = {
    testId: "add",
    role: { role: "button", name: "Add", exact: true },
    text: "Add",
    css: "b",
    nth: 0,
    scope: "host",
  };
  const steps = [
    { kind: "prompt", prompt: "Show the shelf." },
    {
      kind: "toolCall",
      serverName: "pantry",
      serverId: "p",
      toolName,
      arguments: { shelf: [1, null] },
      renderTimeoutMs: 900,
      approval: "approve",
      expectedQuestions: 1,
    },
    { kind: "assert", assertion: { type: "toolNeverCalled", toolName: "discard" } },
    ...[
      { kind: "click", target: { ...target }, clickType: "double" },
      { kind: "type", target: { css: "input" }, text: "" },
      { kind: "key", key: "Enter" },
      { kind: "scroll", direction: "down", amount: 40 },
      { kind: "wait", ms: 10 },
    ].map((action) => ({ kind: "interact", toolName, action })),
    ...[
      { kind: "textVisible", text: "Honey" },
      { kind: "elementVisible", target: { text: "Honey" } },
      { kind: "elementHidden", target: { text: "Jam" } },
      { kind: "inputValue", target: { css: "input" }, equals: "" },
      { kind: "widgetToolCalled", calledToolName: "add_jar" },
    ].map((assertion) => ({ kind: "assert", assertion: { toolName, ...assertion } })),
  ].map((step, index) => ({ id: `s${index}`, ...step }));
  return {
    schemaVersion: "2",
    mode: "agentWorkflow",
    reportingMode: "standard",
    suite: { id: "pantry", name: "Pantry", description: "" },
    target: {
      servers: [{ name: "pantry", id: "p" }],
      environment: "staging",
      hosts: [{ name: "desk", servers: [] }],
    },
    defaults: {
      model: "haiku",
      provider: "anthropic",
      iterations: 3,
      passThreshold: 0.5,
      validity: { minEligibleTrials: 2, minCompletionRate: 1, maxEvaluatorErrorRate: 0 },
      systemPrompt: "",
      temperature: 0,
      toolPolicy: { mode: "readOnly", allow: ["add_jar"], deny: ["discard"] },
      captureLevel: "full",
      judge: {
        enabled: true,
        autoRun: false,
        role: "advisory",
        severity: "warn",
        model: "openai/mini",
        threshold: 0.6,
        rubric: {
          instructions: "Be strict.",
          criteria: [{ id: "kind", label: "Kind", description: "", required: true }],
        },
      },
      codeEvaluators: [
        {
          id: "e",
          name: "E",
          fileName: "e.py",
          script: "print(1)",
          role: "required",
          threshold: 1,
          evaluator: { id: "e", version: 1 },
        },
      ],
      scripts: { runSetup: "true", iterationSetup: "", iterationCleanup: "", runCleanup: "" },
      grading: { files: ["/home/user/jars.csv", "/home/user/out/"], network: "none" },
    },
    provenance: {
      sourceHash: "a",
      sourceFormat: "csv",
      reportHash: "b",
      sourceFormatVersion: "1",
      converter: "c",
      converterVersion: "1",
      model: "m",
      discoverySnapshotHash: "d",
      importedAt: "2026-02-28T10:00:00.5Z",
    },
    cases: [
      {
        id: "shelf",
        title: "shows the shelf",
        steps,
        assertions: [{ type: "responseContains", needle: "honey" }],
        model: "sonnet",
        iterations: 1,
        passThreshold: 0,
        isNegativeTest: false,
        disabled: false,
        expectedOutput: "A shelf.",
        intent: "browse",
        kind: "regression",
        judge: { enabled: false },
        suppressedSuiteStandardCheckIds: ["response.size"],
        import: { status: "exact", sourceCaseKey: "row 1", note: "Same prompt." },
        scenario: "A full pantry.",
        inputAnswers: [
          {
            server: "pantry",
            tool: toolName,
            message: "Which",
            action: "accept",
            content: { a: "x", b: 1, c: true, d: ["y"] },
          },
        ],
      },
      {
        id: "off",
        title: "is off",
        disabled: true,
        intent: null,
        kind: null,
        steps: [{ id: "", kind: "prompt", prompt: "" }],
      },
    ],
  };
}

/** The full suite with the value at each dotted path replaced; `undefined` removes it. */
export function edited(changes: Record<string, unknown>): string {
  const suite = fullSuite();
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((holder, key) => holder[key], suite)[keys.at(-1)] = value;
  }
  return JSON.stringify(suite, null, 1);
}

export const AS_VERSION_1 = {
  schemaVersion: "1",
  "defaults.iterations": undefined,
  "defaults.repetitions": 3,
  "cases.0.iterations": undefined,
  "cases.0.repetitions": 1,
  "cases.0.assertions": undefined,
  "cases.0.checks": [{ type: "responseContains", needle: "honey" }],
};

export function loaded(source: string) {
  const result = loadSuite(source);
  if (!result.ok) throw new Error(JSON.stringify(result.findings));
  return result;
}

/** Each finding as `line:column pointer: message`. */
export function findingsOf(source: string): string[] {
  return loadSuite(source).findings.map(
    ({ location, pointer, message }) => `${location?.line}:${location?.column} ${pointer}: ${message}`,
  );
}

/** A change to the full suite, and the one finding that it causes. Editors can see these too. */
export const SHAPE_FAULTS: [string, unknown, string][] = [
  [
    "schemaVersion",
    "4",
    `schemaVersion: Must be 3, 2 or 1, not the text "4". If the file is of a newer version, upgrade`,
  ],
  ["schemaVersion", undefined, `schemaVersion: "schemaVersion" is missing. Set it to "2".`],
  ["$schema", "x", `: Unknown key "$schema". Name the schema in a "# yaml-language-server`],
  ["mode", "serverContract", `mode: "serverContract" is not supported. Use "agentWorkflow".`],
  ["suite.id", "a b", `suite.id: Use only letters, digits`],
  ["suite.name", "n".repeat(201), "suite.name: Must have at most 200 characters, and has 201."],
  ["target", {}, `target: Needs at least one of "servers", "environment".`],
  [
    "target.servers",
    "pantry",
    `target.servers: Must be a list, not the text "pantry". Start each entry with "- "`,
  ],
  ["target.servers", ["pantry"], `target.servers[0]: Must be a mapping (name, id), not the text "pantry".`],
  ["defaults.validity", null, `"validity" has no value, and needs a mapping. Write "validity: {}"`],
  ["defaults.validity", undefined, `"validity" is missing. Write "validity: {}"`],
  ["defaults.passThreshold", 85, "Must be at most 1, not 85. For 85%, write 0.85."],
  ["defaults.passThreshold", "85%", "a share as a fraction such as 0.85"],
  ["defaults.iterations", "often", "Must be auto, or a whole number from 1 to 100 without quotes."],
  ["defaults.validity.minEligibleTrials", "3", `Must be a number, not the text "3". Remove the quotes.`],
  ["defaults.validity.minEligibleTrials", 1.5, "Must be a whole number, not the number 1.5."],
  ["defaults.minCompletionRate", 1, `It belongs one level down, inside "validity".`],
  ["defaults.toolPolicy.mode", "read-only", `Did you mean "readOnly"?`],
  ["defaults.judge.rubric", {}, `Needs at least one of "instructions", "criteria".`],
  ["defaults.codeEvaluators.0.threshold", 0, "Must be above 0, not 0."],
  ["defaults.grading.files", ["/home/user/.ssh/key"], "in no hidden folder"],
  ["provenance.importedAt", "2026-02-30T10:00:00Z", "Write a real UTC time"],
  ["cases", [], "cases: Must not be empty."],
  [
    "cases.0.repetitions",
    2,
    `cases[0]: Unknown key "repetitions". In this schemaVersion it is called "iterations".`,
  ],
  ["cases.1.checks", [], `it is called "assertions"`],
  ["cases.1.assertion", [], `Did you mean "assertions"?`],
  ["cases.0.temperature", 0, `It can only be set for the whole suite, inside "defaults".`],
  ["cases.0.constructor", 0, `Unknown key "constructor". Remove it, or use one of: id, title`],
  ["cases.0.disabled", "yes", `Must be true or false, not the text "yes".`],
  ["cases.0.intent", " x", "start or end with a space"],
  ["cases.0.title", [], "cases[0].title: Must be text, not a list."],
  ["cases.0.suppressedSuiteStandardCheckIds", ["response.sise"], `Did you mean "response.size"?`],
  [
    "cases.0.inputAnswers.0.content.a",
    {},
    "content.a: Must be text, a number, true, false or a list of text.",
  ],
  ["cases.0.steps.0", "Hello", `steps[0]: Must be a mapping, not the text "Hello".`],
  ["cases.0.steps.0.kind", "promt", `steps[0].kind: "promt" is not supported. Did you mean "prompt"?`],
  [
    "cases.0.steps.0.kind",
    undefined,
    `"kind" is missing. Set it to one of "prompt", "toolCall", "readResource", "serverPrompt", "interact", "assert".`,
  ],
  ["cases.0.steps.0", { id: "a", type: "prompt", prompt: "" }, `Unknown key "type". Did you mean "kind"?`],
  ["cases.0.steps.0", { id: "a", kind: "prompt", promt: "" }, `Unknown key "promt". Did you mean "prompt"?`],
  ["cases.0.steps.1.arguments", null, `Write "arguments: {}"`],
  ["cases.0.steps.2.assertion", undefined, `"assertion" is missing.`],
  ["cases.0.steps.2.assertion", "noToolErrors", "assertion: Must be a mapping"],
  ["cases.0.steps.2.role", "advisory", `It belongs one level down, inside "assertion".`],
  [
    "cases.0.steps.2.assertion.toolName",
    undefined,
    `assertion.toolName: "toolName" is missing. Add it, as text.`,
  ],
  [
    "cases.0.steps.2.assertion.type",
    "toolNotCalled",
    `Unknown assertion type "toolNotCalled". Did you mean "toolNeverCalled"?`,
  ],
  ["cases.0.steps.2.assertion.kind", "textVisible", `An assertion has "type" or "kind", not both.`],
  ["cases.0.steps.2.assertion", { kind: "noToolErrors" }, `Write "type: noToolErrors" instead of "kind".`],
  ["cases.0.steps.3.action.target", { nth: 1 }, `action.target: Needs at least one of "testId"`],
  ["cases.0.steps.8.assertion.text", "", "steps[8].assertion.text: Must not be empty."],
  ["cases.0.assertions.0.needle", 5, `Must be text, not the number 5. Put it in quotes: "5".`],
  ["cases.0.assertions.0.casesensitive", true, `Did you mean "caseSensitive"?`],
  [
    "cases.0.assertions.0",
    { kind: "textVisible", toolName: "t", text: "x" },
    "A widget assertion can only be",
  ],
];

/** The same, for rules that only the loader has. */
export const RULE_FAULTS: [string, unknown, string][] = [
  ["cases.1.id", "shelf", `cases[1].id: The id "shelf" is already used by cases[0].`],
  ["cases.0.steps.1.id", "s0", `cases[0].steps[1].id: The id "s0" is already used by cases[0].steps[0].`],
  ["provenance", undefined, `cases[0].import: An imported case needs a top-level "provenance".`],
  ["cases.0.import.note", undefined, `cases[0].import.note: Status "exact" needs a "note"`],
  ["cases.0.inputAnswers.0.action", "decline", "content: Only an accepted question has content."],
  ["cases.0.inputAnswers.0.content.a", "x".repeat(4000), "Must be at most 4000 characters as JSON."],
  ["cases.0.steps.1.arguments.a", "x".repeat(100_000), "Must be at most 100000 characters as JSON."],
  ["defaults.judge.role", "gating", "severity: Only an advisory judge has a severity."],
  ["defaults.judge.rubric.instructions", "  ", "Must not be blank."],
  [
    "defaults.judge.rubric.criteria.1",
    { id: "kind", label: "L" },
    `criteria[1].id: The id "kind" is already used`,
  ],
  [
    "defaults.codeEvaluators.1",
    { id: "e", fileName: "f.sh", script: "x" },
    `codeEvaluators[1].id: The id "e"`,
  ],
];
