// The library's published types derive from these, so this file must not import zod.

/** What an option accepts. `kinds.ts` makes these. */
export interface OptionKind<Value> {
  /** How the command reads its flag. A list is a flag that may be repeated. */
  flag: "switch" | "text" | "list" | "count" | "countOrAuto" | "dollars" | { choices: readonly string[] };
  /** The limit of a count. */
  max?: number;
  /** It is handed zod by `schemaOf`, so that `--help` need not load it. */
  schema(zod: never): { parse(value: unknown): Value };
}

/**
 * How a flag appears in the command that reruns a failed case. A `secret` is shown only as the variable that
 * holds it, and so is a `url` that may carry a credential.
 */
export type RerunForm = "shown" | "url" | "secret" | "omitted";

/** The section of `--help`. Every command has the `global` flags. */
export type FlagGroup = "what" | "how" | "cost" | "stored" | "output" | "global";

export interface OptionFlag {
  /** As commander takes it. `--max-cost <usd>` gives `flags.maxCost`, and `--no-x` gives `flags.x`. */
  usage: `--${string}`;
  /** The row's default is added to it. */
  help: string;
  group: FlagGroup;
  commands: readonly ("test" | "mutate" | "init")[];
  rerun: RerunForm;
  /** Flags that it cannot be given with, by their names in `flags`. */
  conflicts?: readonly string[];
  /** For a flag that is not yet the option's value, such as a file's path. The command must convert it. */
  raw?: OptionKind<unknown>;
}

/** A hosted option never names a command, a path or an address: the hub's worker would use it. */
export interface HostedOption<Value> {
  /** Its name in the launch API and in the stored run, so it never changes once it is released. */
  wire: string;
  /** For the OpenAPI document. Default: the flag's help. */
  description?: string;
  /** Where a hub accepts less than the library does. */
  kind?: OptionKind<Value>;
  /**
   * An option that can make a pass easier must show in the name of the run's GitHub check: `{}` stands for its
   * value. `checkName` words the `custom` ones itself. Rows show in their order, so add new ones after the old.
   */
  checkName: `${string}{}${string}` | "custom" | false;
}

export interface OptionRow<Value> {
  /** Whether `runSuiteFile` takes it, under the row's name, and the engine sees it in its settings. */
  library: boolean;
  /** How advice names it in evals as code, if not by the row's name. */
  inEvals?: string;
  default?: Value;
  /** Its flag in `test` and `mutate`. */
  flag: OptionFlag | false;
  /** Whether the launch API takes it. */
  hosted: HostedOption<Value> | false;
  /** Its flag in `cloud eval run`, where that differs, or where a row that is not `hosted` has one. */
  hostedFlag?: Partial<Pick<OptionFlag, "usage" | "help">>;
}

/** Keeps the row's literal types, from which the names of its flag and its wire field derive. */
export function option<Value, const Row extends OptionRow<NoInfer<Value>>>(
  kind: OptionKind<Value>,
  row: Row & Record<Exclude<keyof Row, keyof OptionRow<Value>>, never>,
): Row & { kind: OptionKind<Value> } {
  return { ...row, kind };
}

export type ValueOfKind<Kind> = Kind extends OptionKind<infer Value> ? Value : never;
