import { toJson } from "../../core/exact-json.js";
import { groupBy } from "../../core/lists.js";
import { resultOf, resultText } from "../../core/outcome-text.js";
import type { ToolResult } from "../../core/tools.js";
import { type CallEntry, callsOf, type Entry, reachedServer } from "../../core/transcript.js";
import { isToolError } from "../../grading/evidence.js";
import type { Breakage } from "./breakage.js";
import type { ToolId } from "./report.js";
import type { CaseRun } from "./runner.js";

const ERROR: ToolResult = { content: [{ type: "text", text: "Internal error" }], isError: true };
const UNRELATED: ToolResult = { content: [{ type: "text", text: "Tomorrow: mild, light westerly wind." }] };

/** A tool to break, and the cases that used it and passed. */
export interface MutationTarget extends ToolId {
  cases: CaseRun[];
  breakages: Breakage[];
}

export function callsTo({ server, toolName }: ToolId, entries: readonly Entry[]): CallEntry[] {
  return callsOf(entries).filter(
    (call) => call.server === server && call.toolName === toolName && reachedServer(call),
  );
}

function textOf({ outcome }: CallEntry): string {
  return resultText(resultOf(outcome)).trim();
}

function breakagesOf(tool: ToolId, cases: readonly CaseRun[], sent: readonly CallEntry[]): Breakage[] {
  const own = new Set(callsTo(tool, sent).map(textOf));
  const toModel = cases.some(({ plan }) => plan.hasPrompt);
  // What only a step or a widget was given has never gone to a model's provider, and does not go now.
  const donor = sent.find(
    (call) =>
      call.toolName !== tool.toolName &&
      (call.origin === "model" || !toModel) &&
      !isToolError(call) &&
      textOf(call) !== "" &&
      !own.has(textOf(call)),
  );
  const breakages: Breakage[] = [
    { ...tool, kind: "missing" },
    { ...tool, kind: "error", result: ERROR },
    { ...tool, kind: "empty", result: { content: [] } },
    {
      ...tool,
      kind: "swapped",
      result: donor ? resultOf(donor.outcome) : UNRELATED,
      resultOf: donor?.toolName ?? null,
    },
  ];
  // A tool that returns nothing anyway is not broken by returning nothing.
  return breakages.filter(({ kind }) => kind !== "empty" || own.size > 1 || !own.has(""));
}

/** What to break, given the cases that passed the baseline. */
export function mutationTargetsOf(passed: readonly CaseRun[]): MutationTarget[] {
  // A known failure fails no run, so it catches nothing.
  const uses = passed
    .filter(({ result }) => !result.knownFailure)
    .flatMap((run) =>
      callsOf(run.transcripts.flat())
        .filter(reachedServer)
        .map((call) => ({ call, run })),
    );
  const sent = uses.map(({ call }) => call);
  return groupBy(uses, ({ call }) => toJson([call.server, call.toolName])).map((ofTool) => {
    const { server = "", toolName } = ofTool[0].call;
    const cases = [...new Set(ofTool.map(({ run }) => run))];
    return { server, toolName, cases, breakages: breakagesOf({ server, toolName }, cases, sent) };
  });
}
