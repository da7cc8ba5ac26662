import { readSuite, type SuiteFile } from "./read.js";
import { tablesIn } from "./tables/source.js";

/** A suite as a hub keeps it. Nothing is read from a disk, and `name` only names a suite that has no id. */
export function readStoredSuite(
  { source, tables = {} }: { source: string; tables?: Record<string, string> },
  name?: string,
): SuiteFile {
  return readSuite(source, name, tablesIn(new Map(Object.entries(tables))));
}
