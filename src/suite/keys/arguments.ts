import * as z from "zod";
import type { JsonObject } from "../../core/json.js";
import { jsonUnder, mappingsIn } from "../fields.js";
import type { Path, SuiteFault } from "../findings.js";
import { isLoneName, LONE_NAME } from "../values.js";

const NOT_A_MAPPING = 'Must be a mapping, such as { id: 7 }. Write "arguments: {}" for none.';

/** What a step sends. A step never runs while a name stands in place of the mapping. */
export const stepArguments = z
  .union([z.record(z.string(), z.unknown()), z.string().regex(LONE_NAME, NOT_A_MAPPING)], {
    error: ({ input }) => (input === undefined ? undefined : NOT_A_MAPPING),
  })
  .check(jsonUnder(100_000)) as z.ZodType<JsonObject>;

/** Before version 3, nothing would fill such a name. `owner` is a case, or `defaults`. */
export function* unfillableArguments(owner: JsonObject, path: Path): Generator<SuiteFault> {
  const message = `Must be a mapping: {{name}} is plain text before version 3. Write "schemaVersion: 3".`;
  for (const key of ["steps", "setup", "verify", "teardown"])
    for (const [step, at] of mappingsIn(owner[key], [...path, key]))
      if (isLoneName(step.arguments)) yield { path: [...at, "arguments"], message };
}
