import { advise, oneAtATime } from "../options/advice.js";
import type { IssueCode } from "../record/issues.js";
import type { Scheduler } from "./schedule/scheduler.js";
import type { RunContext } from "./setup/context.js";

/** With a code it is an issue, and otherwise a warning. Nothing in it is redacted. */
export interface RunNotice {
  code?: IssueCode;
  message: string;
}

const OVERLAP = oneAtATime("Reads were being made early or side by side; {} rules that out as the cause.");

/** What has happened so far to the run's servers, models and observer. */
export function noticesOf(context: RunContext, scheduler: Scheduler): RunNotice[] {
  const { lanes, agents, judges, observer } = context;
  const incidents = lanes.incidents.map(({ kind, message, server = "" }): RunNotice => {
    if (kind === "authRejected") return { code: "AUTHORIZATION_REQUIRED", message };
    if (kind !== "died") return { message };
    return {
      code: "SERVER_DIED",
      message: scheduler.diedUnderOverlap.has(server)
        ? `${advise(context.plan.settings.audience, OVERLAP)} ${message}`
        : message,
    };
  });
  const lostReads = scheduler.lostReads.map(
    ({ message, dueToOverlap }): RunNotice =>
      dueToOverlap ? { message } : { code: "CALL_UNANSWERED", message },
  );
  const ofModels = [...agents.values(), ...judges.values()].flatMap(({ model }) => [...model.warnings]);
  const { failure } = observer;
  return [
    ...[...context.warnings, ...ofModels].map((message) => ({ message })),
    ...incidents,
    ...lostReads,
    ...(failure ? [{ code: "OBSERVER_FAILED" as const, message: failure }, { message: failure }] : []),
  ];
}
