import * as z from "zod";
import { count } from "../../core/fields.js";
import { PAIRED_FINDINGS } from "../../core/variant-report.js";
import { amount, anyText, costFields, maybeText, texts } from "./case.js";

const tries = z.object({ passed: count, failed: count, lost: count });
const side = tries.extend({ rate: amount.nullable(), tokens: amount.nullable(), steps: amount.nullable() });

const comparison = z.object({
  model: anyText,
  finding: z.enum(PAIRED_FINDINGS),
  difference: z.number(),
  interval: z.tuple([z.number(), z.number()]),
  level: amount,
  units: count,
  improved: count,
  worsened: count,
  base: side,
  variant: side,
  changed: z.array(
    z.object({ caseId: anyText, title: anyText, row: maybeText, base: tries, variant: tries }),
  ),
});

/** All of a variant's report but its cases. */
export const variantFields = {
  name: anyText,
  file: maybeText,
  hash: anyText,
  changes: texts,
  comparisons: z.array(comparison),
  notes: texts,
  cost: z.object(costFields),
};
