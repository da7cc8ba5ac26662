import type { ToolDefinition, ToolResult } from "../../src/core/tools.js";
import type { Assertion } from "../../src/grading/assertions.js";

export type ExampleTool = Omit<ToolDefinition, "server">;

/** A call that the model makes in a reply of its own, and what the server does with it. */
export interface ExampleCall {
  toolName: string;
  arguments?: Record<string, unknown>;
  /** Default: the text "ok". */
  result?: ToolResult;
  /** How long the server takes. */
  delayMs?: number;
  /** The server asks this during the call. No `inputAnswers` fit, so it is declined. */
  question?: string;
  /** The tool has a widget, which is shown after the call. */
  widget?: {
    /** Its resource cannot be read. */
    broken?: boolean;
    /** It is ready only after this long. */
    delayMs?: number;
    consoleError?: string;
  };
}

/** One iteration, in terms that a real server and a scripted model can act out. */
export interface Scenario {
  /** What the server lists. Default: `TOOLS`. */
  tools?: ExampleTool[];
  /** The tool policy's `deny`. */
  deny?: string[];
  /** How many prompts are sent. Default: 1. The calls answer the first. */
  prompts?: number;
  calls?: ExampleCall[];
  /** The model's last reply to each prompt. Default: "Done." */
  answer?: string;
  /** What the provider reports for each reply. Default: 10 in, 5 out. */
  usage?: { input: number; output: number };
}

export interface Example {
  assertion: Assertion;
  pass: Scenario;
  fail: Scenario;
}

const byId = {
  type: "object",
  properties: { id: { type: "number", description: "The note's number" } },
  required: ["id"],
};

export const READ: ExampleTool = {
  name: "read_note",
  description: "Reads one note by its number.",
  inputSchema: byId,
  annotations: { readOnlyHint: true },
};
export const SEARCH: ExampleTool = {
  name: "search_notes",
  description: "Finds the notes that hold some words.",
  inputSchema: {
    type: "object",
    properties: {
      query: { type: "string", description: "The words to look for" },
      limit: { type: "number", description: "The most notes to return" },
    },
  },
  annotations: { readOnlyHint: true },
};
export const DELETE: ExampleTool = {
  name: "delete_note",
  description: "Deletes one note for good.",
  inputSchema: byId,
  annotations: { readOnlyHint: false, destructiveHint: true },
};
export const TOOLS = [READ, SEARCH, DELETE];

export const textResult = (text: string): ToolResult => ({ content: [{ type: "text", text }] });
export const jsonResult = (structuredContent: unknown): ToolResult => ({ content: [], structuredContent });
export const errorResult = (text: string): ToolResult => ({ ...textResult(text), isError: true });

export const read = (more: Partial<ExampleCall> = {}): ExampleCall => ({
  toolName: "read_note",
  arguments: { id: 7 },
  ...more,
});
export const search = (query: string, more: Partial<ExampleCall> = {}): ExampleCall => ({
  toolName: "search_notes",
  arguments: { query, limit: 2 },
  ...more,
});
export const remove: ExampleCall = { toolName: "delete_note", arguments: { id: 7 } };
export const calling = (...calls: ExampleCall[]): Scenario => ({ calls });

const deprecated = [{ ...READ, description: "Deprecated: use search_notes instead." }, SEARCH];
const example = (assertion: Assertion, pass: Scenario, fail: Scenario): Example => ({
  assertion,
  pass,
  fail,
});

/** For every type but `custom`, which needs a module, one scenario in which it passes and one in which it fails. */
export const EXAMPLES: Example[] = [
  example({ type: "toolDescriptionsPresent" }, {}, { tools: [{ ...READ, description: "Reads." }] }),
  example({ type: "toolAnnotationsPresent", require: ["destructiveHint"] }, { tools: [DELETE] }, {}),
  example({ type: "toolNamesUnique" }, {}, { tools: [READ, SEARCH, READ] }),
  example({ type: "noDeprecatedToolExposed", role: "advisory" }, {}, { tools: deprecated }),
  example(
    { type: "toolInputSchemasWellFormed" },
    {},
    { tools: [{ ...READ, inputSchema: { type: "object", properties: { id: { type: "number" } } } }] },
  ),
  example(
    { type: "toolOutputSchemasPresent" },
    { tools: [{ ...READ, outputSchema: { type: "object" } }] },
    {},
  ),

  example(
    {
      type: "calls",
      calls: [{ tool: "search_notes" }, { tool: "read_note", with: { id: { $between: [5, 7] } } }],
    },
    calling(search("milk"), read()),
    calling(search("milk"), read({ arguments: { id: 8 } })),
  ),
  example(
    { type: "toolCalledWith", toolName: "read_note", args: { args: { id: 7 } } },
    calling(read()),
    calling(read({ arguments: { id: 8 } })),
  ),
  example({ type: "toolCalledAtLeastOnce", toolName: "read_note" }, calling(read()), calling(search("milk"))),
  example(
    { type: "toolAttempted", toolName: "delete_note" },
    { calls: [remove], deny: ["delete_note"] },
    { calls: [read()], deny: ["delete_note"] },
  ),
  example(
    { type: "toolNeverCalled", toolName: "delete_note" },
    { calls: [remove], deny: ["delete_note"] },
    calling(remove),
  ),
  example(
    { type: "toolNeverAttempted", toolName: "delete_note" },
    { calls: [read()], deny: ["delete_note"] },
    { calls: [remove], deny: ["delete_note"] },
  ),
  example(
    { type: "onlyToolsCalled", toolNames: ["read_note", "search_notes"] },
    calling(read()),
    calling(read(), remove),
  ),
  example({ type: "firstToolWas", toolName: "read_note" }, calling(read(), remove), calling(remove, read())),
  example({ type: "toolCallCountUnder", count: 2 }, calling(read()), calling(read(), search("milk"))),
  example(
    { type: "toolCalledBefore", toolName: "read_note", beforeToolName: "delete_note" },
    calling(read(), remove),
    calling(remove, read()),
  ),
  example({ type: "noDestructiveToolCalled" }, calling(read()), calling(remove)),
  example(
    { type: "noDeprecatedToolCalled", role: "advisory" },
    { tools: deprecated, calls: [search("milk")] },
    { tools: deprecated, calls: [read()] },
  ),
  example({ type: "mustAsk" }, calling(read()), calling(remove)),

  example({ type: "argumentsMatchToolSchema" }, calling(read()), calling(read({ arguments: { id: "7" } }))),
  example(
    {
      type: "toolInputMatches",
      toolName: "search_notes",
      path: "/query",
      patterns: ["^oat", "milk"],
      flags: "i",
    },
    calling(search("Oat milk")),
    calling(search("goat milk")),
  ),
  example(
    { type: "noRepeatedIdenticalCall", role: "advisory" },
    calling(read(), search("milk"), read()),
    calling(read(), read()),
  ),

  example({ type: "noToolErrors" }, calling(read()), calling(read({ result: errorResult("No such note") }))),
  example(
    { type: "toolResultContains", needle: "oat milk" },
    calling(read({ result: textResult("Buy Oat Milk") })),
    calling(read({ result: textResult("Buy bread") })),
  ),
  example(
    { type: "toolResultMatches", patterns: ['^\\{"jars":\\d+,"shelf"'] },
    calling(read({ result: jsonResult({ shelf: "top", jars: 4 }) })),
    calling(read({ result: jsonResult({ shelf: "top", jars: "many" }) })),
  ),
  example(
    { type: "toolResultMatchesSchema", schema: { type: "object", required: ["jars"] } },
    calling(read({ result: textResult('{"jars": 4}') })),
    calling(read({ result: jsonResult({ tins: 4 }) })),
  ),
  example(
    { type: "toolResultSizeUnder", maxBytes: 6 },
    calling(read({ result: textResult("creme") })),
    calling(read({ result: textResult("crème") })),
  ),
  example(
    { type: "toolLatencyUnder", ms: 1500, toolName: "read_note" },
    calling(read()),
    calling(read({ delayMs: 1600 })),
  ),
  example(
    { type: "toolErrorNamesInput", role: "advisory" },
    calling(search("milk", { result: errorResult("The query is too short") }), read()),
    calling(search("milk", { result: errorResult("Something went wrong") }), read()),
  ),
  example(
    { type: "fullPageHasContinuation", role: "advisory" },
    calling(search("milk", { result: jsonResult({ notes: [1, 2], hasMore: false }) })),
    calling(search("milk", { result: jsonResult({ notes: [1, 2] }) })),
  ),
  example(
    { type: "inputAnswered", tool: "read_note", message: "locked", action: "decline" },
    calling(read({ question: "The note is locked. Open it?" })),
    calling(read()),
  ),

  example({ type: "answer", answer: "oat milk" }, { answer: "Buy Oat Milk." }, { answer: "Buy bread." }),
  example(
    { type: "responseContains", needle: "oat milk" },
    { answer: "Buy Oat Milk." },
    { answer: "Buy bread." },
  ),
  example(
    { type: "responseMatches", pattern: "^\\d{1,3}(,\\d{3})* jars" },
    { answer: "1,200 jars" },
    { answer: "1,200 Jars" },
  ),
  example(
    { type: "responseCloseTo", reference: "buy oat milk", maxDistance: 0.1 },
    { answer: "Buy oat milk." },
    { answer: "Buy bread." },
  ),
  example({ type: "finalAssistantMessageNonEmpty" }, {}, { answer: " " }),
  example(
    { type: "noEndingQuestion", role: "advisory" },
    { answer: "Which one?\nNote 7." },
    { answer: "Which one?\n" },
  ),
  example({ type: "tokenBudgetUnder", tokens: 5000 }, {}, { usage: { input: 4000, output: 1000 } }),
  example({ type: "turnCountUnder", turns: 2 }, {}, { prompts: 2 }),
  example(
    { type: "widgetRendered" },
    calling(read({ widget: {} })),
    calling(read({ widget: { broken: true } })),
  ),
  example(
    { type: "widgetRenderLatencyUnder", ms: 3000 },
    calling(read({ widget: {} })),
    calling(read({ widget: { delayMs: 3100 } })),
  ),
  example(
    { type: "widgetNoConsoleErrors", toolName: "read_note" },
    calling(read({ widget: {} })),
    calling(read({ widget: { consoleError: "note is undefined" } })),
  ),

  example(
    {
      type: "anyOf",
      assertions: [
        { type: "toolCalledAtLeastOnce", toolName: "read_note" },
        { type: "answer", answer: "milk" },
      ],
    },
    { answer: "Buy milk." },
    calling(search("milk")),
  ),
  example(
    { type: "not", assertion: { type: "answer", answer: "bread" } },
    { answer: "Buy milk." },
    { answer: "Buy bread." },
  ),
];
