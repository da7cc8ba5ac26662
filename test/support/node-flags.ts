import { PGLITE_FLAG } from "./pglite-flag.js";

/** For Vitest's workers and the command. V8's defaults suit a program that runs for long and has the cores to itself. */
export const NODE_FLAGS = [
  PGLITE_FLAG,
  "--single-threaded-gc",
  "--min-semi-space-size=16",
  // Optimises only code that is 15 times as hot as usual. Later versions of V8 lack this flag.
  ...(process.versions.node.startsWith("20.") ? ["--interrupt-budget=1000000"] : []),
];
