import * as z from "zod";
import { text } from "../../core/fields.js";
import type { Isolation } from "../../core/isolation.js";

const MOST_LANES = 64;

const lanes = z.strictObject({
  lanes: z
    .int()
    .min(1)
    .max(MOST_LANES)
    .optional()
    .describe("The most at once. By default 1, unless each server's config uses a lane's variables."),
  fixture: text.optional().describe("A folder below the suite's, copied to each lane's MCP_VERDICT_DIR."),
  reset: z
    .enum(["restart", "setup"])
    .optional()
    .describe("restart refills the folder and restarts the server; setup runs only the setup calls."),
});

export const isolationSchema: z.ZodType<Isolation> = z.union([z.enum(["shared", "independent"]), lanes], {
  error: `Must be shared, independent, or a mapping with any of "lanes" (1 to ${MOST_LANES}), "fixture" (a folder) and "reset" (restart or setup).`,
});

export const isolationShape = {
  isolation: isolationSchema
    .optional()
    .describe(
      "shared keeps one server's calls in order; independent runs iterations side by side; a mapping gives each a server of its own.",
    ),
};
