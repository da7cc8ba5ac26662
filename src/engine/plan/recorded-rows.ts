import { posix } from "node:path";
import type { CaseResult } from "../../core/case-result.js";
import { sha256 } from "../../core/hash.js";
import { textOrJson } from "../../core/json.js";
import type { Redactor } from "../../core/redact.js";
import { cut } from "../../core/text.js";
import type { CaseScript } from "../../record/record.js";
import type { CasePlan } from "./case-plan.js";
import { rowPlanOf, rowPlansOf } from "./row-plan.js";

const VALUE_CHARS = 300;

function pathFromSuite(suiteFile: string | undefined, table: string | undefined): string | undefined {
  if (table === undefined) return suiteFile;
  const slashed = (path: string): string => path.replaceAll("\\", "/");
  return posix.join(posix.dirname(slashed(suiteFile ?? "")), slashed(table));
}

/** What a report says of a case's rows. `hashOf` hashes a definition, and reads no rows. */
export function rowFacts(
  plan: CasePlan,
  hashOf: (plan: CasePlan) => string,
  suiteFile: string | undefined,
  redactor: Redactor,
): Pick<CaseResult, "definitionHash" | "templateHash" | "rows"> {
  if (!plan.testCase.rows) return { definitionHash: hashOf(plan) };
  // The prompt of a case with phrasings is that of its first row.
  const templateHash = hashOf(
    plan.testCase.phrasings ? { ...plan, testCase: { ...plan.testCase, steps: [] } } : plan,
  );
  const file = pathFromSuite(suiteFile, plan.testCase.rows[0]?.file);
  const rows = plan.testCase.rows.map(({ id, line, part, values }, index) => {
    const shown = Object.entries(redactor.value(values)).map(([name, value]) => {
      const text = textOrJson(value);
      return [name, text.length > VALUE_CHARS ? cut(text, VALUE_CHARS) : value];
    });
    const { scorers, testCase } = rowPlanOf(plan, index);
    const { expectedTools, expectedCalls } = scorers;
    const allowsNone = testCase.assertions.some((each) => each.type === "calls" && each.calls.length === 0);
    const [tools = [], ...others] = expectedCalls;
    return {
      id,
      ...(file !== undefined && { file }),
      line,
      ...(part && { part }),
      values: Object.fromEntries(shown),
      expectedTools,
      ...((tools.length > 1 || allowsNone) && others.length === 0 && { alternatives: [...tools] }),
    };
  });
  const definitionHash = sha256([templateHash, ...rows.map(({ id }) => id).sort()].join());
  return { definitionHash, templateHash, rows };
}

/** The script of a case from those of its rows. Their order counts, since it numbers the iterations. */
export function scriptOfRows(plan: CasePlan, scriptOf: (plan: CasePlan) => CaseScript): CaseScript {
  if (!plan.testCase.rows) return scriptOf(plan);
  const scripts = rowPlansOf(plan).map(scriptOf);
  const { performed = [], checks = [] } = scripts[0] ?? {};
  return {
    hash: sha256(scripts.map(({ hash }) => hash).join()),
    performed,
    checks: checks.map((_, at) => sha256(scripts.map((each) => each.checks[at]).join()).slice(0, 16)),
  };
}
