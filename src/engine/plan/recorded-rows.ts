import { toJson } from "../../core/exact-json.js";
import type { Redactor } from "../../core/redact.js";
import type { ReportRow } from "../../core/rows.js";
import { cut } from "../../core/text.js";
import type { CasePlan } from "./case-plan.js";
import { rowPlanOf } from "./row-plan.js";

const VALUE_CHARS = 300;

/** A case's rows as its report gives them. */
export function recordedRows(plan: CasePlan, redactor: Redactor): ReportRow[] {
  return (plan.testCase.rows ?? []).map((row, index) => {
    const values = Object.entries(redactor.value(row.values)).map(([name, value]) => {
      const text = typeof value === "string" ? value : toJson(value);
      return [name, text.length > VALUE_CHARS ? cut(text, VALUE_CHARS) : value];
    });
    const { expectedTools } = rowPlanOf(plan, index).scorers;
    return { ...row, values: Object.fromEntries(values), expectedTools };
  });
}
