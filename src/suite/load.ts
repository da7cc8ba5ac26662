import { isObject } from "../core/json.js";
import { fileSchema, type Version } from "./file-schema.js";
import { finding, pathOf, pointerOf, type SuiteFault, someFindings } from "./findings.js";
import { lackFaults } from "./lacks.js";
import { describe } from "./messages.js";
import { readModules } from "./modules.js";
import { parseSource } from "./parse.js";
import { addPhrasings } from "./phrasings.js";
import { resolveSuite } from "./resolve.js";
import { ruleFaults } from "./rules.js";
import { schemaFaults, UNWORDED } from "./schema-faults.js";
import type { SourceMap } from "./source-map.js";
import { inferKinds } from "./steps/short.js";
import { caseChecker } from "./tables/check-row.js";
import { loadRows } from "./tables/load-rows.js";
import { noTables, type TableSource } from "./tables/source.js";
import type { LoadedSuite } from "./types.js";
import { nameFaults } from "./unknown-names.js";

export const MAX_SUITE_BYTES = 4 * 1_048_576;

const VERSIONS = new Map<unknown, Version>([
  ["1", "1"],
  [1, "1"],
  ["2", "2"],
  [2, "2"],
  ["3", "3"],
  [3, "3"],
]);

/** Reads a suite from YAML or JSON text. Whatever is wrong with it comes back as findings. Without a `tableSource`, nothing beside `file` is read. */
export function loadSuite(source: string, tableSource: TableSource = noTables, file?: string): LoadedSuite {
  const bytes = Buffer.byteLength(source);
  if (bytes > MAX_SUITE_BYTES) {
    const message = `The file has ${bytes} bytes, and the limit is ${MAX_SUITE_BYTES}. Split it into several suites.`;
    return { ok: false, stage: "input", findings: [finding("SUITE_FILE_TOO_LARGE", message)] };
  }
  const parsed = parseSource(source);
  if (!parsed.ok) return { ok: false, stage: "parse", findings: parsed.findings };

  const { data, map } = parsed;
  if (!isObject(data)) {
    const message = `A suite is a mapping that starts with "schemaVersion: 3", but this file holds ${describe(data)}.`;
    return invalid([{ path: [], message }], map);
  }
  // With no version the rest is still worth checking; with an unknown one, its rules are unknown too.
  const version = VERSIONS.get(data.schemaVersion ?? (data.mode === undefined ? "3" : "2"));
  if (!version) {
    const message = `Must be 3, 2 or 1, not ${describe(data.schemaVersion)}. If the file is of a newer version, upgrade mcp-verdict.`;
    return invalid([{ path: ["schemaVersion"], message }], map);
  }
  if (data.schemaVersion) data.schemaVersion = version;
  if (version === "3") inferKinds(data);

  const schema = fileSchema(version);
  // A schema that is used once does not repay the cost of compiling it.
  const checked = schema.safeParse(data, { jitless: true, error: () => UNWORDED });
  const { rows, tables, ...inRows } = loadRows(data, map, tableSource, caseChecker(schema, data, map));
  const faults = [...parsed.faults, ...ruleFaults(data), ...inRows.faults, ...addPhrasings(data, map, rows)];
  const { modules, faults: inModules } = readModules(data, tableSource.suiteFile);
  faults.push(...inModules);
  const inNames = version === "3" ? [...nameFaults(data, rows)] : [];
  const lacking = [...lackFaults(data, version)];
  if (!checked.success || faults.length + inNames.length + lacking.length > 0) {
    const shapeFaults = schemaFaults(schema, data, checked.error?.issues ?? [], map);
    return invalid(withLacks(withoutRepeats([...faults, ...inNames], shapeFaults), lacking), map);
  }
  const authored = checked.data;
  return {
    ok: true,
    authored,
    resolved: { ...resolveSuite(authored, rows, file), ...(modules.size > 0 && { modules }) },
    tables,
    findings: [],
    frame: framer(map),
  };
}

/** A closure of its own keeps only the map alive, not the raw data beside it. */
function framer(map: SourceMap): Extract<LoadedSuite, { ok: true }>["frame"] {
  return (pointer) => map.frame(pathOf(pointer));
}

/** `first`, then those of `rest` that are not about a value which `first` has covered. */
function* withoutRepeats(first: SuiteFault[], rest: Iterable<SuiteFault>): Generator<SuiteFault> {
  yield* first;
  const covered = new Set(first.filter(({ key }) => key === undefined).map(({ path }) => pointerOf(path)));
  for (const fault of rest) if (fault.key !== undefined || !covered.has(pointerOf(fault.path))) yield fault;
}

/** What a case or the defaults lack counts only if they have no other fault, which may be that very thing misspelt. */
function* withLacks(faults: Iterable<SuiteFault>, lacking: SuiteFault[]): Generator<SuiteFault> {
  const section = ({ path }: SuiteFault): string => pointerOf(path.slice(0, path[0] === "cases" ? 2 : 1));
  const doubtful = new Set<string>();
  for (const fault of faults) {
    doubtful.add(section(fault));
    yield fault;
  }
  if (!doubtful.has("")) yield* lacking.filter((fault) => !doubtful.has(section(fault)));
}

function invalid(faults: Iterable<SuiteFault>, map: SourceMap): LoadedSuite {
  const findings = someFindings(faults, ({ path, key, message }) =>
    finding("SUITE_FILE_INVALID", message, map.locate(key === undefined ? path : [...path, key]), path),
  );
  return { ok: false, stage: "contract", findings };
}
