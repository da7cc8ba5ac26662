import * as z from "zod";
import { count } from "../../core/fields.js";
import type { JsonObject } from "../../core/json.js";
import { id, stored, time } from "./common.js";
import { modelFigures, run } from "./runs.js";

export const suite = z.object({
  id,
  projectId: id,
  declaredSuiteId: z
    .string()
    .nullable()
    .describe("`suite.id` of its file; null if it has only uploaded runs"),
  name: z.string(),
  description: z.string().nullable(),
  sourceHash: z.string().nullable(),
  serverNames: z.array(z.string()),
  cases: count,
  enabledCases: count,
  createdAt: time,
  updatedAt: time,
});
export type Suite = z.infer<typeof suite>;

const trendLine = modelFigures.pick({ model: true, variant: true }).extend({
  host: z.string().nullable(),
  servers: z.array(z.string()),
  branch: z.string().nullable(),
  points: z
    .array(
      modelFigures.omit({ model: true, variant: true }).extend({ runId: id, runNumber: count, ranAt: time }),
    )
    .describe("The whole runs in which it passed or failed, oldest first"),
});

export const listedSuite = suite.extend({
  latestRun: run.nullable(),
  totals: z.object({ runs: count, passed: count, failed: count }).describe("Counts runs, by their result"),
  passRateTrend: z
    .array(z.number())
    .describe("Of the main branch's latest whole runs with a verdict, oldest first, over all their models"),
  trends: z
    .array(trendLine)
    .default([])
    .describe("The main branch's last 20 runs, by model, variant, host and servers"),
});
export type ListedSuite = z.infer<typeof listedSuite>;

/** Of all of a suite's table files together, in UTF-8. */
export const MAX_TABLES_MB = 16;

const suiteTexts = z.object({
  source: z.string().describe("The suite file's text"),
  tables: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      `The text of each table file, by its path as \`each\` gives it. At most ${MAX_TABLES_MB} MB together`,
    ),
});
export type SuiteTexts = z.infer<typeof suiteTexts>;

export const suiteFromFileRequest = z.strictObject({
  ...suiteTexts.shape,
  file: z
    .string()
    .max(1000)
    .optional()
    .describe("Its name, which names a version 3 suite that has no `suite.id`"),
});
export const suiteFromFileReply = z.object({ created: z.boolean(), suite });
export const suiteSource = suiteTexts.extend({ suite });

export const suiteCase = z.looseObject({
  id: z.string(),
  title: z.string(),
  model: z.string(),
  iterations: z.union([count, z.literal("auto")]),
  passThreshold: z.number(),
  disabled: z.boolean(),
  steps: z.array(stored<JsonObject>("A step, as in the suite file")),
});
