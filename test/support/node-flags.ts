import { PGLITE_FLAG } from "./pglite-flag.js";

/** A test's command ends before V8's optimiser, its helper threads and its early collections have repaid their work. */
export const COMMAND_FLAGS = ["--no-opt", PGLITE_FLAG, "--single-threaded-gc", "--min-semi-space-size=16"];
