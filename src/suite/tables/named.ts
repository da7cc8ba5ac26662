import { dirname, resolve } from "node:path";
import { isObject } from "../../core/json.js";
import { parseSource } from "../parse.js";

/** The absolute paths of the tables that a suite names, even if it or they are faulty. None is read. */
export function tablesNamedIn(suiteFile: string, source: string): string[] {
  // Most suites name none, and need not be parsed for this.
  const parsed = /\beach["']?\s*:\s*(?!- )[^\s[]/.test(source) ? parseSource(source) : undefined;
  const cases = parsed?.ok && isObject(parsed.data) ? parsed.data.cases : undefined;
  return (Array.isArray(cases) ? cases : []).flatMap((testCase) =>
    typeof testCase?.each === "string" ? resolve(dirname(suiteFile), ...testCase.each.split(/[\\/]/)) : [],
  );
}
