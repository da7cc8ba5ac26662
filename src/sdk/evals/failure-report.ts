import { toJson } from "../../core/exact-json.js";
import { groupBy } from "../../core/lists.js";
import { scorerName } from "../../core/scores.js";
import { printable, printableLine } from "../../core/terminal.js";
import { plural } from "../../core/text.js";
import { likeness } from "../../report/outcomes.js";
import type { PromptResult } from "../conversation/prompt-result.js";
import { safeText } from "../secrets.js";
import type { EvalIterationResult, EvalRunResult } from "./types.js";

const MAX_WAYS = 5;

function reasonsOf({ fault, scores }: EvalIterationResult, { evaluationConfig }: EvalRunResult): string[] {
  if (fault) return [fault.message];
  const gating = evaluationConfig.definitions
    .filter(({ role }) => role === "gating")
    .map(({ scorerId }) => scorerId);
  return scores
    .filter(({ scorerId, passed }) => passed === false && gating.includes(scorerId))
    .map(({ scorerId, rationale, value, passThreshold }) => {
      const said = rationale ?? `It scored ${value}, and needs ${passThreshold}.`;
      return scorerId === "legacy:test" ? said : `${scorerName({ scorerId })}: ${said}`;
    });
}

function turnLines(prompt: PromptResult): string[] {
  const { toolCalls = [] } = prompt.toJSON();
  const calls = toolCalls.map((call) => `call: ${call.toolName} ${toJson(call.arguments)}`);
  const asked = prompt.getPrompt() ? [`prompt: ${prompt.getPrompt()}`] : [];
  const answer = prompt.text ? [`answer: ${prompt.text}`] : [];
  return [...asked, ...calls, ...answer].map((line) => printableLine(safeText(line)));
}

/** What went wrong in a test's run, with iterations that went wrong alike told once. */
export function failureReport(run: EvalRunResult): string {
  const { name, iterations, failures, unmeasured } = run;
  if (failures + unmeasured === 0) return "No failures.";
  const bad = run.iterationDetails.flatMap((each, at) =>
    each.passed ? [] : { ...each, number: at + 1, reasons: reasonsOf(each, run) },
  );
  const ways = groupBy(bad, ({ outcome, reasons }) => outcome + likeness(reasons.join()));
  const blocks = ways.slice(0, MAX_WAYS).map(([{ outcome, number, reasons, prompts }, ...alike]) => {
    const more = alike.length > 0 ? ` and ${alike.length} more` : "";
    const turns = prompts.flatMap(turnLines);
    const heading = `${outcome === "failed" ? "Failed" : "Not measured"}: iteration ${number}${more}`;
    return [heading, ...reasons.map(printable), ...turns].join("\n").replaceAll("\n", "\n  ");
  });
  const rest =
    ways.length > MAX_WAYS ? [`And ${plural(ways.length - MAX_WAYS, "more way")} of going wrong.`] : [];
  const apart = unmeasured > 0 ? `, and ${unmeasured} could not be measured` : "";
  const heading = `${printableLine(safeText(name))}: ${failures} of ${plural(iterations, "iteration")} failed${apart}.`;
  return [heading, ...blocks, ...rest].join("\n\n");
}
