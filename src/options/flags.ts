import type { RerunFlags } from "../core/run-facts.js";
import type { OptionFlag, OptionKind, ValueOfKind } from "./row.js";
import { type NamedOptionRow, OPTION_ROWS, type OptionName, type OptionRows } from "./settings.js";
import type { RunOptions } from "./table.js";

type Camel<Words> = Words extends `${infer First}-${infer Rest}`
  ? `${First}${Capitalize<Camel<Rest>>}`
  : Words & string;
type KeyOf<Usage> = Usage extends `${infer Flag} ${string}`
  ? KeyOf<Flag>
  : Usage extends `--no-${infer Words}`
    ? Camel<Words>
    : Usage extends `--${infer Words}`
      ? Camel<Words>
      : never;
type LocalKey<Row> = Row extends { flag: { usage: infer Usage } } ? KeyOf<Usage> : never;
type HostedKey<Row> = Row extends { hostedFlag: { usage: infer Usage } }
  ? KeyOf<Usage>
  : Row extends { hosted: object } | { hostedFlag: object }
    ? LocalKey<Row>
    : never;
type FlagValue<Row extends { kind: unknown }> = Row extends { flag: { raw: infer Raw } }
  ? ValueOfKind<Raw>
  : Exclude<ValueOfKind<Row["kind"]>, (...args: never) => unknown>;

/** The table's flags in `test` and `mutate`, as commander names them. */
export type LocalOptionFlags = {
  [Name in OptionName as LocalKey<OptionRows[Name]>]?: FlagValue<OptionRows[Name]>;
};
/** The same in `cloud eval run`. */
export type HostedOptionFlags = {
  [Name in OptionName as HostedKey<OptionRows[Name]>]?: FlagValue<OptionRows[Name]>;
};

/** The options that a command must make from their `raw` flags, among the rows that are `Of` a shape. */
type Converted<Of> = {
  [Name in OptionName as OptionRows[Name] extends Of & { flag: { raw: object } } ? Name : never]:
    | ValueOfKind<OptionRows[Name]["kind"]>
    | undefined;
};

/** A row's flag in one command. */
export interface TableFlag extends Omit<OptionFlag, "raw"> {
  row: NamedOptionRow;
  kind: OptionKind<unknown>;
  /** Such as `--max-cost`. */
  long: string;
  /** Such as `maxCost`. */
  key: string;
}

function tableFlag(row: NamedOptionRow, { raw, ...flag }: OptionFlag, kind: OptionKind<unknown>): TableFlag {
  const [long = ""] = flag.usage.split(" ");
  const key = long.replace(/^--(?:no-)?/, "").replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return { ...flag, row, kind: raw ?? kind, long, key };
}

export const LOCAL_FLAGS: readonly TableFlag[] = OPTION_ROWS.flatMap((row) =>
  row.flag ? tableFlag(row, row.flag, row.kind) : [],
);

export const HOSTED_FLAGS: readonly TableFlag[] = OPTION_ROWS.flatMap((row) => {
  const { flag, hosted, hostedFlag, kind } = row;
  if (!flag || !(hosted || hostedFlag)) return [];
  // The global flags of a cloud command are about its own requests to the hub.
  const group = flag.group === "global" ? "how" : flag.group;
  return tableFlag(row, { ...flag, ...hostedFlag, group }, hosted ? (hosted.kind ?? kind) : kind);
});

function valuesOf(table: readonly TableFlag[], flags: object): RunOptions {
  const given = new Map(Object.entries(flags));
  return Object.fromEntries(
    table.filter(({ row }) => row.library).map(({ row, key }) => [row.name, given.get(key)]),
  );
}

export function optionsOfLocalFlags(
  flags: LocalOptionFlags,
  converted: Converted<{ library: true }>,
): RunOptions {
  return { ...valuesOf(LOCAL_FLAGS, flags), ...converted };
}

export function optionsOfHostedFlags(
  flags: HostedOptionFlags,
  converted: Converted<{ hosted: object }>,
): RunOptions {
  return { ...valuesOf(HOSTED_FLAGS, flags), ...converted };
}

/** The flags of `table` that give these options again. A `raw` flag cannot be told from its option, and is left out. */
export function rerunFlagsOf(table: readonly TableFlag[], options: RunOptions): RerunFlags {
  const given = new Map(Object.entries(options));
  const flags = table.flatMap(({ row, long, rerun }) => {
    const value = given.get(row.name);
    const isFlag = row.flag && !row.flag.raw && rerun !== "omitted" && !long.startsWith("--no-");
    if (!isFlag || value === undefined || value === false || value === row.default) return [];
    const values = value === true ? [] : [value].flat().map(String);
    if (value !== true && values.length === 0) return [];
    return [[long, rerun === "shown" ? values : null] as const];
  });
  return Object.fromEntries(flags);
}
