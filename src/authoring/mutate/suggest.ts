import { type Outcome, outcomeOfScores } from "../../core/outcome.js";
import type { Redactor } from "../../core/redact.js";
import type { Entry } from "../../core/transcript.js";
import type { Assertion } from "../../grading/assertions.js";
import type { Tools } from "../../grading/evidence.js";
import { gradeTranscript } from "../../grading/grade.js";
import { buildScorers } from "../../grading/scorers.js";
import type { StepTraits } from "../../grading/step-traits.js";
import { holdsMarks } from "../../suite/values.js";
import { listItem } from "../init/yaml-text.js";
import { candidatesFor } from "./candidates.js";
import type { Suggestion, ToolId } from "./report.js";
import type { CaseRun } from "./runner.js";
import { callsTo } from "./targets.js";

export interface Grading extends Tools {
  redactor: Redactor;
}

type Grade = (entries: readonly Entry[]) => Outcome;

/** The engine's own grader, for a case with these steps and just this assertion. */
function graderOf(assertion: Assertion, steps: readonly StepTraits[], grading: Grading): Grade {
  const checks = [{ assertion, pointer: "" }];
  const scorers = buildScorers({ checks, isNegativeTest: false, casePointer: "", steps });
  return (entries) => outcomeOfScores(gradeTranscript(scorers, { ...grading, entries }));
}

/** Whether the case would have missed its threshold with the assertion added. */
function wouldFail({ result, transcripts }: CaseRun, grade: Grade): boolean {
  const { passedTrials = 0, eligibleTrials = 0 } = result.aggregation ?? {};
  const failing = transcripts.filter((entries) => grade(entries) === "failed").length;
  return (passedTrials - failing) / eligibleTrials < result.passThreshold;
}

/**
 * For each survivor of one tool, given as its rerun, an assertion that would have caught it. The one that catches
 * the most of them is preferred, so that there is little to paste.
 */
export function suggest(
  tool: ToolId,
  unbroken: readonly CaseRun[],
  survivors: readonly CaseRun[][],
  grading: Grading,
): (Suggestion | null)[] {
  const best = survivors.map((): { suggestion: Suggestion | null; reach: number } => ({
    suggestion: null,
    reach: 0,
  }));
  const plans = new Map(unbroken.map(({ plan }) => [plan.testCase.id, plan]));
  for (const [caseId, { testCase, scorers }] of plans) {
    const ofCase = (runs: readonly CaseRun[]): CaseRun[] =>
      runs.filter(({ result }) => result.caseId === caseId);
    const good = ofCase(unbroken).flatMap(({ transcripts }) => transcripts);
    // After a retry, it is the last call that gave the answer.
    const call = good.map((entries) => callsTo(tool, entries).at(-1)).find((each) => each !== undefined);
    for (const assertion of call ? candidatesFor(call, grading.redactor) : []) {
      if (best.every(({ reach }) => reach === survivors.length)) break;
      // Pasted into a version 3 file, it would be read as a name.
      if (holdsMarks(assertion)) continue;
      const grade = graderOf(assertion, scorers.steps, grading);
      if (!good.every((entries) => grade(entries) === "passed")) continue;
      const caught = best.filter((_, at) => ofCase(survivors[at] ?? []).some((run) => wouldFail(run, grade)));
      const suggestion = {
        caseId,
        key: testCase.assertionsKey,
        assertion,
        yaml: listItem(assertion).join("\n"),
      };
      for (const each of caught.filter(({ reach }) => reach < caught.length))
        Object.assign(each, { suggestion, reach: caught.length });
    }
  }
  return best.map(({ suggestion }) => suggestion);
}
