import * as z from "zod";
import { text } from "../../core/fields.js";

export const MAX_TABLE_ROWS = 10_000;

export const eachShape = {
  each: z
    .union(
      [text, z.array(z.record(z.string(), z.unknown())).min(1).max(MAX_TABLE_ROWS)],
      "Must be the path of a table, or a list of rows such as { request: Find note 7 }.",
    )
    .optional()
    .describe(
      "Rows, whose values fill {{name}}: a list, or a CSV, JSON, JSON Lines or YAML file beside the suite.",
    ),
};
