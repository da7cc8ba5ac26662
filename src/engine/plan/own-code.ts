import { optionsError, type Problem } from "../../core/errors.js";
import { refuse } from "../../core/refusal.js";
import { customAssertionsIn } from "../../grading/assertions.js";
import type { AuthoredCheck } from "../../grading/scorers.js";
import { advised } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { checksOf } from "../../suite/case-steps.js";
import type { SuiteFile } from "../../suite/read.js";
import { savedNames } from "../../suite/saved-values.js";
import { allStateSteps, stateStepsOf, variableFor } from "../../suite/state-steps.js";
import type { ResolvedCase } from "../../suite/types.js";
import { namesIn } from "../../suite/values.js";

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

/** Other `{{ }}` may be the command's own, as in a Go template. */
export function valuesInCommands(testCase: ResolvedCase): Problem[] {
  return allStateSteps(stateStepsOf(testCase)).flatMap(({ run, pointer }) => {
    if (!run?.includes("{{")) return [];
    const known = [...savedNames(testCase), ...Object.keys(testCase.rows?.[0]?.values ?? {})];
    const name = namesIn(run).find((each) => known.includes(each.name))?.name;
    if (name === undefined) return [];
    const message = `${pointer} has {{${name}}} in its command, where a value could run as code. Write "$${variableFor(name)}".`;
    return { caseId: testCase.id, pointer, reason: "invalidCase", message };
  });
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
