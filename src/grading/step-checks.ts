import { plural } from "../core/text.js";
import type { WidgetEntry } from "../core/transcript.js";
import type { WidgetAssertion } from "../core/widgets.js";
import { type Call, type Evidence, namesOf, type Placed, wasAccepted } from "./evidence.js";
import { type Finding, fail, notMeasured, PASS } from "./finding.js";

function browserEntry(step: number | undefined, { entries }: Evidence): Placed<WidgetEntry> | undefined {
  return entries.filter((entry) => entry.kind === "widget").find((entry) => entry.step === step);
}

/** Assertions that hold after a click that never happened prove nothing, so the click itself is graded. */
export function gradeInteraction(step: number, whole: Evidence): Finding {
  const entry = browserEntry(step, whole);
  if (!entry) return notMeasured("The browser did not reach this step.");
  if (entry.ok) return PASS;
  const reason = `The ${entry.action} step on the widget of ${entry.toolName} could not be done.`;
  return fail({ reason, actual: entry.detail, entries: [entry] });
}

export function gradeQuestionCount(step: number, expected: number, { calls }: Evidence): Finding {
  const made = calls.filter((call) => call.step === step && call.origin === "step");
  const asked = made.flatMap(({ questions = [] }) => questions).length;
  if (asked === expected) return PASS;
  const reason = "The server did not ask the expected number of questions.";
  return fail({
    reason,
    expected: plural(expected, "question"),
    actual: plural(asked, "question"),
    entries: made,
  });
}

/** The browser evaluated the assertion when its step came, and left the outcome in the transcript. */
export function readBrowserCheck(
  assertion: WidgetAssertion,
  step: number | undefined,
  whole: Evidence,
): Finding {
  const entry = browserEntry(step, whole);
  if (!entry) return notMeasured("The browser did not evaluate this step.");
  if (entry.ok) return PASS;
  const { kind, toolName, ...expected } = assertion;
  const reason = `The ${kind} check failed on the widget of ${toolName}.`;
  return fail({ reason, expected, actual: entry.detail, entries: [entry] });
}

export function gradeWidgetCall(toolName: string, calledToolName: string, { entries }: Evidence): Finding {
  const calls: Call[] = [];
  let onScreen: string | undefined;
  for (const entry of entries) {
    if (entry.kind === "render" && entry.status === "rendered") onScreen = entry.toolName;
    if (entry.kind === "call" && entry.origin === "widget" && onScreen === toolName) calls.push(entry);
  }
  const attempts = calls.filter((call) => call.toolName === calledToolName);
  if (attempts.some(wasAccepted)) return PASS;
  return fail({
    reason:
      attempts.length > 0
        ? `The widget of ${toolName} tried to call ${calledToolName}, but the call was not sent.`
        : `The widget of ${toolName} did not call ${calledToolName}.`,
    expected: `a call to ${calledToolName}`,
    actual: namesOf(calls.filter(wasAccepted)),
    entries: calls,
  });
}
