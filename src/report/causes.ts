// Causes of a failure that lie in the suite's set-up, and that its checks cannot name.

import type { IterationResult, ReportCase } from "../core/case-result.js";
import { toJson } from "../core/exact-json.js";
import { listSome } from "../core/text.js";
import type { BlockReason } from "../core/tools.js";
import { outcomeOf, waysOfFailing } from "./outcomes.js";

/** The blocks that a case's `allow` lifts. */
const LIFTED_BY_ALLOW: readonly BlockReason[] = ["readOnlyModeUnclassified", "destructiveDefaultDeny"];
/** How many iterations must follow the first. Fewer could well all fail by chance. */
const FEWEST_LATER = 2;

function blockedByPolicy({ policyBlocks, triedForbiddenWrite }: IterationResult): string | undefined {
  const blocked = policyBlocks.filter(({ reason }) => LIFTED_BY_ALLOW.includes(reason));
  const names = [...new Set(blocked.map(({ toolName }) => toolName))];
  if (names.length === 0 || triedForbiddenWrite) return undefined;
  return `The suite's toolPolicy kept ${listSome(names)} from the server. If the call is right and may change data, give the case \`allow: ${toJson(names)}\`.`;
}

function leftoverState({ iterations, rows }: ReportCase, { toolCalls }: IterationResult): string | undefined {
  if (rows || !toolCalls.some(({ mocked, unsent }) => !mocked && !unsent)) return undefined;
  const calls = toJson(toolCalls);
  const alike = iterations.filter((each) => toJson(each.toolCalls) === calls);
  const [first, ...later] = alike.map(outcomeOf).filter((outcome) => outcome !== "unmeasured");
  return first === "passed" && later.length >= FEWEST_LATER && !later.includes("passed")
    ? "The same calls passed the first time and failed ever after, so they may have left state behind. Give the case `setup` and `teardown`, or the suite `isolation`."
    : undefined;
}

/** For a failed case, by its commonest way of failing. */
export function likelyCauses(row: ReportCase): string[] {
  const failure = row.verdict === "failed" && !row.knownFailure ? waysOfFailing(row)[0]?.[0] : undefined;
  return failure
    ? [blockedByPolicy(failure), leftoverState(row, failure)].filter((cause) => cause !== undefined)
    : [];
}
