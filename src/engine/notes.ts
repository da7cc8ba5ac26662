import { advise, oneAtATime } from "../options/advice.js";
import type { IssueCode } from "../record/issues.js";
import type { Scheduler } from "./schedule/scheduler.js";
import type { RunContext } from "./setup/context.js";

/** With a code it is an issue, and otherwise a warning. Nothing in it is redacted. */
export interface RunNotice {
  code?: IssueCode;
  message: string;
}

const HURRY = oneAtATime("Calls came faster than one at a time; {} rules that out as the cause.");

/** What has happened so far to the run's servers, models and observer. */
export function noticesOf(context: RunContext, scheduling: Scheduler["facts"]): RunNotice[] {
  const { lanes, agents, judges, observer } = context;
  const { limitedBy, lostInHurry = [] } = scheduling;
  const toSkip = new Map(scheduling.rehearsalIncidents);
  const incidents = lanes.incidents.map(({ kind, message, server = "" }): RunNotice => {
    const left = toSkip.get(server) ?? 0;
    toSkip.set(server, left - 1);
    if (kind === "authRejected") return { code: "AUTHORIZATION_REQUIRED", message };
    if (kind !== "died") return { message };
    return left > 0
      ? { message: `During the rehearsal, whose reads are out of order and not graded: ${message}` }
      : { code: "SERVER_DIED", message };
  });
  const ofPace = [
    ...Array.from(
      lostInHurry,
      (server) =>
        `Server "${server}" left a call unanswered. ${advise(context.plan.settings.audience, HURRY)}`,
    ),
    ...(limitedBy === undefined
      ? []
      : [
          `Server "${limitedBy}" answers differently when calls come fast, so the run went at the model's pace.`,
        ]),
  ];
  const ofModels = [...agents.values(), ...judges.values()].flatMap(({ model }) => [...model.warnings]);
  const { failure } = observer;
  return [
    ...[...context.warnings, ...ofModels].map((message) => ({ message })),
    ...incidents,
    ...ofPace.map((message) => ({ message })),
    ...(failure ? [{ code: "OBSERVER_FAILED" as const, message: failure }, { message: failure }] : []),
  ];
}
