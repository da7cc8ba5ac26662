// Each of a case's `phrasings` is a row. Unlike a row's values, it is the author's own text, so `{{name}}` works in it.
import type { JsonObject } from "../core/json.js";
import type { TableRow } from "../core/rows.js";
import type { Path, SuiteFault } from "./findings.js";
import { MAX_TABLE_ROWS } from "./keys/each.js";
import type { SourceMap } from "./source-map.js";
import { promptStep } from "./steps/short.js";
import { identifyRows } from "./tables/identify.js";
import type { ResolvedCase } from "./types.js";

/** Adds the rows of `phrasings` to `rows`. With a table, every row is asked in every phrasing. */
export function* addPhrasings(
  { cases }: JsonObject,
  map: SourceMap,
  rows: Map<number, TableRow[]>,
): Generator<SuiteFault> {
  for (const [index, testCase] of Array.isArray(cases) ? cases.entries() : []) {
    const phrasings: unknown = testCase?.phrasings;
    if (!Array.isArray(phrasings)) continue;
    const path: Path = ["cases", index, "phrasings"];
    const table: Partial<TableRow>[] = rows.get(index) ?? [{}];
    const count = table.length * phrasings.length;
    if (rows.has(index) && count > MAX_TABLE_ROWS) {
      yield {
        path,
        message: `With "each", that makes ${count} rows, and the limit is ${MAX_TABLE_ROWS}. Split the case.`,
      };
    } else if (table.some(({ values }) => values?.phrasing !== undefined)) {
      yield { path, message: `The table has a column "phrasing", which is the name of these. Rename it.` };
    } else {
      const asked = table.flatMap(({ id: _, values, ...place }) =>
        phrasings.map((phrasing, at) => ({
          line: map.locate([...path, at]).line,
          ...place,
          values: { phrasing, ...values },
        })),
      );
      rows.set(index, identifyRows(asked));
    }
  }
}

/** The case with the row's phrasing as its prompt, still to be filled. */
export function withPhrasing({ phrasings, ...testCase }: ResolvedCase, { values }: TableRow): ResolvedCase {
  if (!phrasings) return testCase;
  const steps = [promptStep(String(values.phrasing))];
  if (!testCase.template) return { ...testCase, steps };
  const { phrasings: _, ...written } = testCase.template.written;
  return { ...testCase, steps, template: { ...testCase.template, written: { ...written, steps } } };
}
