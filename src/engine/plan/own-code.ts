import { optionsError, type Problem } from "../../core/errors.js";
import { refuse } from "../../core/refusal.js";
import { customAssertionsIn } from "../../grading/assertions.js";
import type { AuthoredCheck } from "../../grading/scorers.js";
import { advised } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { checksOf } from "../../suite/case-steps.js";
import type { SuiteFile } from "../../suite/read.js";
import { allStateSteps, stateStepsOf } from "../../suite/state-steps.js";
import type { ResolvedCase } from "../../suite/types.js";

function modulesOf({ assertion }: AuthoredCheck): string[] {
  return "type" in assertion ? customAssertionsIn(assertion).map(({ module }) => module) : [];
}

function codeOf(testCase: ResolvedCase): [pointer: string, what: string][] {
  const commands = allStateSteps(stateStepsOf(testCase)).filter(({ run }) => run !== undefined);
  return [
    ...commands.map(({ pointer }): [string, string] => [pointer, "runs a command"]),
    ...checksOf(testCase).flatMap((check) =>
      modulesOf(check).map((module): [string, string] => [check.pointer, `loads ${module}`]),
    ),
  ];
}

/** A suite may come from a fork, so its commands and modules run only on the user's word, and never on a hub. */
export function checkOwnCode(
  { frame, suite }: Pick<SuiteFile, "frame" | "suite">,
  cases: readonly ResolvedCase[],
  { allowCode, audience }: Pick<Settings, "allowCode" | "audience">,
): void {
  const isHub = audience === "hub";
  if (allowCode && !isHub) {
    const [module] = suite.modules ? [] : cases.flatMap(checksOf).flatMap(modulesOf);
    if (module === undefined) return;
    throw optionsError(
      `Cannot load ${module}: the suite has no folder here.`,
      'Give the suite\'s path as "file".',
    );
  }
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
