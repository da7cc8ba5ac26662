import type { Problem } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { refuse } from "../../core/refusal.js";
import { advised } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { checksOf } from "../../suite/case-steps.js";
import type { SuiteFile } from "../../suite/read.js";
import { allStateSteps, stateStepsOf } from "../../suite/state-steps.js";
import type { ResolvedCase } from "../../suite/types.js";

/** The modules of an assertion, and of those that it combines. */
function modulesOf(check: unknown): unknown[] {
  if (!isObject(check)) return [];
  return check.type === "custom"
    ? [check.module]
    : [check.assertion, check.assertions].flat().flatMap(modulesOf);
}

function codeOf(testCase: ResolvedCase): [pointer: string, what: string][] {
  const commands = allStateSteps(stateStepsOf(testCase)).filter(({ run }) => run !== undefined);
  return [
    ...commands.map(({ pointer }): [string, string] => [pointer, "runs a command"]),
    ...checksOf(testCase).flatMap(({ assertion, pointer }) =>
      modulesOf(assertion).map((module): [string, string] => [pointer, `loads ${module}`]),
    ),
  ];
}

/** A suite may come from a fork, so its commands and modules run only on the user's word, and never on a hub. */
export function checkOwnCode(
  { frame }: Pick<SuiteFile, "frame">,
  cases: readonly ResolvedCase[],
  { allowCode, audience }: Pick<Settings, "allowCode" | "audience">,
): void {
  const isHub = audience === "hub";
  if (allowCode && !isHub) return;
  const problems = [...new Map(cases.flatMap(codeOf))].map(([pointer, what]): Problem => {
    const line = frame(pointer)?.line;
    return { pointer, reason: "ownCode", message: `${pointer} ${what}${line ? ` (line ${line})` : ""}.` };
  });
  refuse(problems, {
    code: "CODE_NOT_ALLOWED",
    category: "usage",
    message: isHub
      ? "A hub never runs a suite's own code. Run these cases with mcp-verdict test --allow-code, or leave them out."
      : advised("The suite has code of its own, which would run on this machine.", audience, {
          option: "allowCode",
          say: "If you trust it, add {}.",
        }),
  });
}
