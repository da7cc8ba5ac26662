import type { Problem } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { pointerKeys } from "../../core/json-pointer.js";
import { refuse } from "../../core/refusal.js";
import { rowPlace } from "../../core/rows.js";
import { didYouMean } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import { type Assertion, simpleAssertionsIn } from "../../grading/assertions.js";
import { toolsOf } from "../../grading/calls/fields.js";
import { checksOf, directCallsOf } from "../../suite/case-steps.js";
import type { SuiteDefaults } from "../../suite/types.js";
import type { CasePlan } from "../plan/case-plan.js";
import type { Plan } from "../plan/plan.js";
import { rowPlansOf } from "../plan/row-plan.js";

/** The names that a suite may use without a doubt: those of `tools`, and those that it says are missing. */
export function knownNames(
  tools: readonly { name: string }[],
  { absentTools = [] }: Pick<SuiteDefaults, "absentTools">,
): string[] {
  return [...tools.map(({ name }) => name), ...absentTools];
}

function namedIn({ scorers, rules, testCase }: CasePlan): string[] {
  return [
    ...scorers.namedTools,
    ...rules.allow,
    ...directCallsOf(testCase).map(({ toolName }) => toolName),
    ...(testCase.inputAnswers ?? []).flatMap(({ tool }) => tool ?? []),
  ];
}

/** Arguments that the model's call to one of `tools` is matched by. */
interface NamedArguments {
  tools: readonly string[];
  keys: string[];
}

function keysOf(matcher: unknown): string[] {
  return isObject(matcher) ? Object.keys(matcher).filter((key) => !key.startsWith("$")) : [];
}

function argumentsNamedBy(check: Assertion): NamedArguments[] {
  if (check.type === "calls")
    return check.calls.map((entry) => ({ tools: toolsOf(entry), keys: keysOf(entry.with) }));
  if (check.type === "toolCalledWith") return [{ tools: [check.toolName], keys: keysOf(check.args.args) }];
  if (check.type !== "toolInputMatches" || check.path === undefined) return [];
  return [{ tools: [check.toolName], keys: pointerKeys(check.path).slice(0, 1) }];
}

/** A direct call may send any argument, as to see it refused. */
function argumentsNamedIn({ testCase, hasPrompt }: CasePlan): NamedArguments[] {
  if (!hasPrompt) return [];
  return [
    ...checksOf(testCase)
      .flatMap(({ assertion }) => ("kind" in assertion ? [] : simpleAssertionsIn(assertion)))
      .flatMap(argumentsNamedBy),
    ...(testCase.mocks ?? []).map(({ tool, when }) => ({ tools: [tool], keys: keysOf(when) })),
  ];
}

const MORE_ARGUMENTS = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"];

/** `undefined` if the tool may have others. */
function parametersOf(tool: ToolDefinition | undefined): string[] | undefined {
  const schema: unknown = tool?.inputSchema;
  if (!isObject(schema) || !isObject(schema.properties)) return undefined;
  return MORE_ARGUMENTS.some((keyword) => schema[keyword]) ? undefined : Object.keys(schema.properties);
}

/**
 * Refuses a name that looks like a misspelling of a listed tool or its argument: a prohibition of it could not fail,
 * and an expectation could not pass. Any other may be gone or yet to come. Versions 1 and 2 promise to only warn.
 */
export function checkSpelling({ suite, cases }: Plan, catalog: readonly ToolDefinition[]): void {
  if (suite.schemaVersion !== "3") return;
  const byName = new Map(catalog.map((tool) => [tool.name, tool]));
  const seen = new Set(knownNames(catalog, suite.defaults));
  const problems: Problem[] = [];
  const checkTool = (where: string, toolName: string, caseId?: string): void => {
    if (seen.has(toolName) || toolName.includes("{{")) return;
    seen.add(toolName);
    const hint = didYouMean(toolName, byName.keys());
    const message = `${where} names "${toolName}", which no server has.${hint} If it was removed or appears later, list it in defaults.absentTools.`;
    if (hint) problems.push({ caseId, toolName, message });
  };
  const checkArguments = (where: string, { tools, keys }: NamedArguments, caseId: string): void => {
    const lists = tools.map((name) => parametersOf(byName.get(name)));
    const parameters = lists.flatMap((list) => list ?? []);
    for (const key of lists.includes(undefined) ? [] : keys) {
      const argument = `the argument "${key}", which ${tools.join(" or ")} does not have.`;
      if (parameters.includes(key) || seen.has(argument)) continue;
      seen.add(argument);
      const hint = didYouMean(key, parameters);
      if (hint) problems.push({ caseId, message: `${where} names ${argument}${hint}` });
    }
  };
  for (const name of suite.defaults.toolPolicy?.allow ?? []) checkTool("toolPolicy.allow", name);
  for (const plan of cases.flatMap(rowPlansOf)) {
    const { id, index } = plan.testCase;
    const where = `cases[${index}]${plan.row ? `, in the row at ${rowPlace(plan.row)},` : ""}`;
    for (const name of namedIn(plan)) checkTool(where, name, id);
    for (const named of argumentsNamedIn(plan)) checkArguments(where, named, id);
  }
  const message = "A name in the suite looks misspelt.";
  refuse(problems, { code: "CASE_INVALID", category: "usage", phase: "setup", message });
}
