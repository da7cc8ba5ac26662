import type * as z from "zod";
import type { JsonObject } from "../../core/json.js";
import { ruleFaults } from "../rules.js";
import { schemaFaults, UNWORDED } from "../schema-faults.js";
import type { SourceMap } from "../source-map.js";
import type { CaseChecker } from "./load-rows.js";

/** Holds a case that is filled with a row to the rules of one that is written out in `file`. */
export function caseChecker(schema: z.ZodType, file: JsonObject, map: SourceMap): CaseChecker {
  return (testCase) => {
    const alone = { ...file, cases: [testCase] };
    const issues = schema.safeParse(alone, { error: () => UNWORDED }).error?.issues ?? [];
    return [...ruleFaults(alone), ...schemaFaults(schema, alone, issues, map)].flatMap(({ path, message }) =>
      path[0] === "cases" ? { path: path.slice(2), message } : [],
    );
  };
}
