import { usageError } from "../core/errors.js";
import { MB } from "../core/files.js";
import { sum } from "../core/lists.js";
import { MAX_TABLES_MB } from "./wire/suites.js";

/** Throws if a hub would not take tables of this size. */
export function checkTablesSize(tables: Iterable<string>): void {
  const bytes = sum([...tables].map((text) => Buffer.byteLength(text)));
  if (bytes <= MAX_TABLES_MB * MB) return;
  throw usageError(
    `The suite's tables have ${Math.ceil(bytes / MB)} MB together, and a hub takes ${MAX_TABLES_MB}.`,
    "Split it into several suites.",
  );
}
