import type { IterationResult, ReportCase } from "../core/case-result.js";
import { toJson } from "../core/exact-json.js";
import { groupBy } from "../core/lists.js";
import { listSome, plural } from "../core/text.js";
import { NO_CALL, type ToolChoice, type ToolFigures } from "../core/tool-choice.js";
import { wilsonInterval } from "../verdict/statistics.js";
import { outcomeOf } from "./outcomes.js";

const WORST_TOOLS = 5;

type Choice = Omit<ToolChoice["matrix"][number], "count">;

/** Any call to a tool that would do counts, since the model may look things up first. A miss counts against the first such tool. */
function choiceIn({ toolCalls, callers, policyBlocks }: IterationResult, wouldDo: readonly string[]): Choice {
  const own = toolCalls.filter((_, at) => (callers?.[at] ?? "model") === "model");
  const names = [...own, ...policyBlocks].map(({ toolName }) => toolName);
  const right = names.find((name) => wouldDo.includes(name));
  return { expected: right ?? wouldDo[0] ?? null, chosen: right ?? names[0] ?? null };
}

function figuresOf(matrix: ToolChoice["matrix"]): ToolFigures[] {
  const counts = new Map<string, Pick<ToolFigures, "expected" | "chosen" | "correct">>();
  const add = (name: string, key: "expected" | "chosen" | "correct", count: number): void => {
    const own = counts.get(name) ?? { expected: 0, chosen: 0, correct: 0 };
    counts.set(name, { ...own, [key]: own[key] + count });
  };
  for (const { expected, chosen, count } of matrix) {
    if (expected !== null) add(expected, "expected", count);
    if (chosen !== null) add(chosen, "chosen", count);
    if (chosen !== null && chosen === expected) add(chosen, "correct", count);
  }
  return [...counts]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, own]) => ({
      name,
      ...own,
      precision: own.chosen > 0 ? own.correct / own.chosen : null,
      recall: own.expected > 0 ? own.correct / own.expected : null,
    }));
}

/** `undefined` unless the case's rows differ in the one call that they expect. */
export function toolChoiceOf({ rows = [], iterations }: ReportCase): ToolChoice | undefined {
  const expectedBy = new Map(
    rows.flatMap(({ id, expectedTools, alternatives }) =>
      alternatives || expectedTools.length === 1 ? [[id, alternatives ?? expectedTools] as const] : [],
    ),
  );
  if (new Set([...expectedBy.values()].map(String)).size < 2) return undefined;
  const choices = iterations.flatMap((iteration) => {
    const expected = iteration.row?.tryNumber === 1 ? expectedBy.get(iteration.row.id) : undefined;
    if (expected === undefined || outcomeOf(iteration) === "unmeasured") return [];
    return choiceIn(iteration, expected);
  });
  if (choices.length === 0) return undefined;
  const matrix = groupBy(choices, (choice) => toJson(choice))
    .map((alike) => ({ ...alike[0], count: alike.length }))
    .sort((a, b) => b.count - a.count);
  const [total, correct] = [
    choices.length,
    choices.filter(({ expected, chosen }) => chosen === expected).length,
  ];
  const interval = wilsonInterval({ passed: correct, total });
  return { rows: total, correct, accuracy: correct / total, interval, tools: figuresOf(matrix), matrix };
}

/** `93.4%`. Nothing short of 1 is rounded up to 100%. */
export function shareText(share: number | null): string {
  if (share === null) return "–";
  return `${Math.min(Number((share * 100).toFixed(1)), share < 1 ? 99.9 : 100)}%`;
}

export function accuracyText({ rows, correct, accuracy, interval }: ToolChoice): string {
  return `The right tool in ${correct} of ${plural(rows, "row")} at the first try: ${shareText(accuracy)} (95% interval ${interval.map(shareText).join(" to ")}).`;
}

/** The tools that were missed or wrongly chosen, those with most mistakes first. */
export function worstTools({ tools }: ToolChoice): ToolFigures[] {
  const mistakes = ({ expected, chosen, correct }: ToolFigures): number => expected + chosen - 2 * correct;
  return tools.filter((tool) => mistakes(tool) > 0).sort((a, b) => mistakes(b) - mistakes(a));
}

/** For each expected tool, what was chosen in its place: `get_note (3), no call (1)`. */
export function chosenInstead({ matrix }: ToolChoice): Map<string | null, string> {
  const wrong = matrix.filter(({ expected, chosen }) => chosen !== expected);
  return new Map(
    groupBy(wrong, ({ expected }) => toJson(expected)).map((cells) => [
      cells[0].expected,
      listSome(
        cells.map(({ chosen, count }) => `${chosen ?? NO_CALL} (${count})`),
        3,
      ),
    ]),
  );
}

/** The accuracy, and a line for each of the worst tools. */
export function toolChoiceLines(choice: ToolChoice): string[] {
  const [worst, instead] = [worstTools(choice), chosenInstead(choice)];
  const lines = worst.slice(0, WORST_TOOLS).map(({ name, expected, chosen, correct }) => {
    const figures = [
      expected > 0 ? `recall ${correct}/${expected}` : "never expected",
      chosen > 0 ? `precision ${correct}/${chosen}` : "never chosen",
    ];
    return `${name}: ${figures.join(", ")}${instead.has(name) ? `; chosen instead: ${instead.get(name)}` : ""}`;
  });
  const rest = worst.length - lines.length;
  const more =
    rest > 0 ? [`Mistakes with ${plural(rest, "more tool")}: --reporter html shows them all.`] : [];
  const needless = instead.has(null) ? [`${NO_CALL} expected; chosen instead: ${instead.get(null)}`] : [];
  return [accuracyText(choice), ...needless, ...lines, ...more];
}
