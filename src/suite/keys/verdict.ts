import * as z from "zod";
import { fraction, notBlank } from "../fields.js";

export const pooledShape = {
  minPassRate: fraction
    .optional()
    .describe("Decides the suite by this share of all its iterations, from 0 to 1, and not case by case."),
};

export const knownFailureShape = {
  knownFailure: z
    .union([z.boolean(), notBlank.max(500)], "Must be true, false, or a reason of at most 500 characters.")
    .optional()
    .describe(
      "true, or the reason. The case runs, but its failure does not fail the run, unless it tries a forbidden write.",
    ),
};
