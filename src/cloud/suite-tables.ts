import { usageError } from "../core/errors.js";
import { MB } from "../core/files.js";
import { readSuite, type SuiteFile } from "../suite/read.js";
import { tablesIn } from "../suite/tables/source.js";
import { MAX_TABLES_MB, type SuiteTexts } from "./wire/suites.js";

/** A suite as a hub keeps it. Nothing is read from a disk, and `name` only names a suite that has no id. */
export function readStoredSuite({ source, tables = {} }: SuiteTexts, name?: string): SuiteFile {
  return readSuite(source, name, tablesIn(new Map(Object.entries(tables))));
}

/** Throws if a hub would not take tables of this size. */
export function checkTablesSize(tables: Iterable<string>): void {
  const bytes = [...tables].reduce((total, text) => total + Buffer.byteLength(text), 0);
  if (bytes <= MAX_TABLES_MB * MB) return;
  throw usageError(
    `The suite's tables have ${Math.ceil(bytes / MB)} MB together, and a hub takes ${MAX_TABLES_MB}.`,
    "Split it into several suites.",
  );
}
