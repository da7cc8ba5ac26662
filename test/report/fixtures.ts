import type { IterationResult, ReportCase } from "../../src/core/case-result.js";
import type { ValiditySettings } from "../../src/core/decision.js";
import type { ReportMetadata } from "../../src/core/result.js";
import type { RunFacts } from "../../src/core/run-facts.js";
import { assembleReport } from "../../src/report/assemble.js";
import { decide } from "../../src/verdict/decide.js";

export const POINTER = "cases[0].steps[1].assertion";
const tokens = { input: 2400, output: 90, cacheRead: 1800, cacheWrite: 0 };
export const cost = (usd: number | null = 0.0012, calls = 2) => ({ calls, tokens, usd });

function ran(toolName: string, result: string): Omit<IterationResult, "scores"> {
  const call = { id: "call_1", toolName, arguments: { id: 7 } };
  const timed = { step: 0, durationMs: 300 };
  return {
    iterationNumber: 1,
    status: "completed",
    toolCalls: [{ toolName, arguments: call.arguments }],
    policyBlocks: [],
    durationMs: 612,
    tokens: { input: 2400, output: 90, total: 2490 },
    transcript: [
      { kind: "prompt", step: 0, text: "What does note 7 say?" },
      { kind: "reply", ...timed, text: "", calls: [call], finish: "stop" },
      {
        kind: "call",
        ...timed,
        ...call,
        origin: "model",
        outcome: { kind: "result", result: { content: [{ type: "text", text: result }] } },
      },
      { kind: "reply", ...timed, text: "Note 7 is a shopping list.", calls: [], finish: "stop" },
    ],
  };
}

export function pass(extra: Partial<IterationResult> = {}): IterationResult {
  return {
    ...ran("read_note", "RESULT-TEXT buy oat milk"),
    taskVerdict: "passed",
    scores: [
      { scorerId: "predicate:toolCalledAtLeastOnce#0", role: "gating", status: "scored", passed: true },
    ],
    ...extra,
  };
}

export function fail(
  reason = "read_note was never called",
  extra: Partial<IterationResult> = {},
): IterationResult {
  return {
    ...ran("search_notes", "RESULT-TEXT 3 matches"),
    taskVerdict: "failed",
    scores: [
      {
        scorerId: "predicate:toolCalledAtLeastOnce#0",
        role: "gating",
        status: "scored",
        passed: false,
        reason,
        expected: "a call to read_note",
        actual: "search_notes",
        entries: [2],
        pointer: POINTER,
      },
    ],
    stage: {
      stageAnalyzerVersion: 1,
      firstFailedStage: "selection",
      stageResults: [
        { stage: "connection", state: "passed" },
        { stage: "discovery", state: "passed" },
        { stage: "selection", state: "failed", reason: "missingToolCall" },
        { stage: "call", state: "notReached" },
        { stage: "response", state: "notReached" },
        { stage: "userValue", state: "notReached" },
      ],
    },
    ...extra,
  };
}

export function outage(error = "The provider answered 529: overloaded."): IterationResult {
  return { ...cancelled(), status: "failed", refusal: "unavailable", error };
}

export function cancelled(): IterationResult {
  const none = { input: 0, output: 0, total: 0 };
  return {
    iterationNumber: 1,
    status: "cancelled",
    toolCalls: [],
    policyBlocks: [],
    scores: [],
    durationMs: 0,
    tokens: none,
  };
}

export function row(
  caseId: string,
  iterations: IterationResult[],
  extra: Partial<ReportCase> = {},
): ReportCase {
  const unstarted = iterations.filter(({ status }) => status === "cancelled").length;
  const model = extra.executionVariant?.model ?? "anthropic/claude-haiku-4.5";
  return {
    caseId,
    title: `title of ${caseId}`,
    isNegativeTest: false,
    declaredModel: model,
    effectiveModel: model,
    rail: "byok",
    provider: "anthropic",
    configuredIterations: iterations.length,
    passThreshold: 1,
    definitionHash: `definition of ${caseId}`,
    evaluationConfigHash: "e".repeat(64),
    scorerIds: ["predicate:toolCalledAtLeastOnce#0"],
    judge: {
      configured: true,
      effective: { enabled: false, autoRun: true, role: "advisory" },
      run: false,
      skipReason: "disabled",
    },
    state: unstarted === 0 ? "completed" : unstarted === iterations.length ? "notStarted" : "interrupted",
    iterations: iterations.map((iteration, index) => ({ ...iteration, iterationNumber: index + 1 })),
    cost: cost(),
    frames: {
      [POINTER]: {
        line: 24,
        column: 11,
        firstLine: 23,
        lines: [
          "        assertion:",
          "          type: toolCalledAtLeastOnce",
          "          toolName: read_note",
        ],
      },
    },
    verdict: "notRun",
    ...extra,
  };
}

/** The parts of a report, decided by the real policy. */
export function parts(
  rows: ReportCase[],
  { validity = {}, ...metadata }: Partial<ReportMetadata> & { validity?: ValiditySettings } = {},
  run: Partial<RunFacts> = {},
) {
  const decision = decide({
    rows: rows.map(({ caseId, executionVariant, configuredIterations, passThreshold, iterations }) => ({
      caseId,
      executionVariant,
      configuredTrials: configuredIterations,
      passThreshold,
      trials: iterations,
    })),
    validity,
  });
  const complete = rows.every(({ state }) => state === "completed");
  const { configuredTrials, attemptedTrials } = decision.validity;
  return {
    durationMs: 4100,
    metadata: {
      schemaVersion: 1,
      verdictAuthority: "local-policy-v2",
      verdictPolicyVersion: 2,
      execution: {
        mode: "local",
        engine: "emulated",
        host: { templateId: null },
        sdkVersion: "0.1.0",
        evaluatorVersion: "predicates-v1",
        declaredHosts: [],
        declaredEnvironment: null,
        servers: [{ name: "notes", source: ".mcp.json", transport: "stdio" }],
        settings: {
          concurrency: 1,
          iterationTimeoutMs: 120_000,
          maxSteps: 10,
          setupTimeoutMs: 30_000,
          systemPrompt: "default",
          temperature: null,
        },
      },
      verdict: complete ? decision.verdict : "notEstablished",
      decision,
      termination: complete ? "completed" : "aborted",
      complete,
      issues: [],
      warnings: [],
      population: {
        unit: "case",
        cases: rows.length,
        configuredIterations: configuredTrials,
        executedIterations: attemptedTrials,
        notStartedIterations: configuredTrials - attemptedTrials,
      },
      suite: { id: "s_notes", name: "Notes server", schemaVersion: "2", sourceHash: "a".repeat(64) },
      selection: { requested: null, selected: rows.map(({ caseId }) => caseId), skipped: [] },
      cases: rows.map((each, index) => ({
        ...each,
        verdict: each.state === "notStarted" ? "notRun" : decision.cases[index].verdict,
      })),
      toolPolicy: {
        declared: null,
        snapshot: null,
        blocks: rows.flatMap((each) => each.iterations.flatMap((it) => it.policyBlocks)),
      },
      upload: { requested: false, declaredReportingMode: "standard", note: "Nothing was uploaded." },
      ...metadata,
    } as ReportMetadata,
    run: {
      startedAt: "2026-05-01T10:00:00.000Z",
      file: "evals/notes.yaml",
      inference: "live",
      flags: {},
      cost: { ...cost(0.0345, 12), pricesAsOf: "2026-04-01" },
      scheduling: { mode: "ordered", discarded: cost(0, 0), heldBackBy: [] },
      coverage: { tools: 4, untested: [], confusions: [] },
      tools: [],
      ...run,
    } as RunFacts,
  };
}

export const report = (...args: Parameters<typeof parts>) => assembleReport(parts(...args));

/** A failed run with `text` wherever a user, a server or a model can put some. */
export function reportHolding(text: string) {
  const call = { id: text, toolName: text, arguments: { [text]: text } };
  const timed = { step: 0, durationMs: 1 };
  const iteration = fail(text, {
    toolCalls: [call],
    policyBlocks: [
      { caseId: "c", iterationNumber: 1, toolName: text, reason: "denyList", classification: "unknown" },
    ],
    screenshot: text,
    transcript: [
      { kind: "prompt", step: 0, text },
      { kind: "reply", ...timed, text, calls: [call], finish: "pause", rawFinish: text },
      {
        kind: "call",
        ...timed,
        ...call,
        origin: "model",
        questions: [{ message: text, action: "accept", content: { text } }],
        outcome: { kind: "result", result: { content: [{ type: "text", text }] } },
      },
      { kind: "render", ...timed, toolName: text, status: "failed", error: text, consoleErrors: [text] },
      { kind: "widget", ...timed, toolName: text, action: text, ok: false, detail: text },
    ],
  });
  Object.assign(iteration.scores[0], { scorerId: text, expected: text, actual: text });
  const frames = { [POINTER]: { line: 1, column: 1, firstLine: 1, lines: [text] } };
  return report(
    [row("c", [iteration, pass(), pass(), pass(), outage(text)], { title: text, intent: text, frames })],
    {
      warnings: [text],
      issues: [{ code: text, phase: "execution", category: "cleanup", message: text }],
      suite: { id: "s", name: text, schemaVersion: "2", sourceHash: "a".repeat(64) },
    },
    {
      file: text,
      coverage: { tools: 2, untested: [text], confusions: [{ expected: text, chosen: text, count: 1 }] },
    },
  );
}

export const FILE_NOT_RUN = {
  file: "evals/broken.yaml",
  code: "SERVER_UNBOUND",
  message: "No binding for notes.",
};
