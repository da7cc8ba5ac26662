import { C } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

export const UNANNOTATED = { ...C, cases: 100, iterations: 1, server: { annotated: false } };

export default shape("100 cases × 1, no annotations: 300 ms a model call", UNANNOTATED, { peer: null });
