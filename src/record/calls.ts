import { resultOf, resultText } from "../core/outcome-text.js";
import type { CallCounts } from "../core/run-facts.js";
import { cut } from "../core/text.js";
import { answeredWithError, type CallEntry, callsOf, reachedServer } from "../core/transcript.js";
import type { CaseRecord } from "./cases.js";

function callsIn(cases: readonly CaseRecord[]): CallEntry[] {
  return cases.flatMap(({ iterations }) => iterations.flatMap(({ transcript = [] }) => callsOf(transcript)));
}

export function countCalls(cases: readonly CaseRecord[]): CallCounts {
  const calls = callsIn(cases);
  const byTool = new Map<string, CallCounts["errors"][number]>();
  for (const call of calls.filter(reachedServer)) {
    const { toolName } = call;
    const counts = byTool.get(toolName) ?? { toolName, errors: 0, sent: 0 };
    byTool.set(toolName, counts);
    counts.sent++;
    if (answeredWithError(call)) counts.errors++;
  }
  const mocked = calls.filter((call) => call.mocked).length;
  const unsent = calls.filter(({ outcome }) => outcome.kind === "unsent").length;
  return {
    sent: calls.filter(reachedServer).length,
    blocked: calls.filter(({ outcome }) => outcome.kind === "blocked").length,
    ...(mocked > 0 && { mocked }),
    ...(unsent > 0 && { unsent }),
    errors: [...byTool.values()].filter(({ errors }) => errors > 0).sort((a, b) => b.errors - a.errors),
  };
}

/** One message for each server that answered every call with an error, where a case passed without looking. */
export function serversThatNeverWorked(cases: readonly CaseRecord[]): string[] {
  const unnoticed = cases
    .filter(({ planned }) => !planned.readsContent)
    .flatMap(({ iterations }) => iterations.filter(({ taskVerdict }) => taskVerdict === "passed"))
    .flatMap(({ transcript = [] }) => callsOf(transcript).filter(reachedServer).filter(answeredWithError));
  const examples = new Map(unnoticed.map((call) => [call.server, call]));
  if (examples.size === 0) return [];
  for (const call of callsIn(cases).filter(reachedServer))
    if (call.outcome.kind === "result" && !answeredWithError(call)) examples.delete(call.server);
  return [...examples.values()].map(({ server, toolName, outcome }) => {
    const said = cut(resultText(resultOf(outcome)), 150);
    return `Every call to server "${server}" returned an error, so nothing shows that a model can use it. ${toolName} said: ${said} Check its credentials and the prompts' values. To test only the choice of tool, give the case \`execute: false\`.`;
  });
}
