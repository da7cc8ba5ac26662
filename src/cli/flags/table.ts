import { type Command, Option } from "commander";
import { HOSTED_FLAGS, LOCAL_FLAGS, type TableFlag } from "../../options/flags.js";
import type { FlagGroup } from "../../options/row.js";
import { autoOrUpTo, between, collect, dollars, positiveInteger } from "./values.js";

/** Without `max`, the engine checks a count's upper limit. */
function optionOf({ usage, kind, conflicts = [] }: TableFlag, help: string, max?: number): Option {
  const option = new Option(usage, help).conflicts([...conflicts]);
  if (typeof kind.flag === "object") return option.choices(kind.flag.choices);
  if (kind.flag === "count") return option.argParser(max ? between(1, max) : positiveInteger);
  if (kind.flag === "countOrAuto") return option.argParser(autoOrUpTo(max));
  if (kind.flag === "dollars") return option.argParser(dollars);
  return kind.flag === "list" && !option.variadic ? option.argParser(collect) : option;
}

/** Adds one group of the option table's flags to `test` or `mutate`, or the global ones to any command. */
export function addTableFlags(command: Command, group: FlagGroup): Command {
  // Both rerun a suite under a model that may be misled, so they have the same options.
  const asCommand = command.name() === "improve" ? "mutate" : command.name();
  for (const flag of LOCAL_FLAGS.filter((each) => each.group === group)) {
    if (group !== "global" && !flag.commands.some((name) => name === asCommand)) continue;
    const usual = flag.row.default === undefined ? "" : ` (default: ${flag.row.default})`;
    command.addOption(optionOf(flag, flag.help + usual));
  }
  return command;
}

/** The same for `cloud eval run`. */
export function addHostedTableFlags(command: Command, ...groups: FlagGroup[]): Command {
  for (const flag of HOSTED_FLAGS.filter(({ group }) => groups.includes(group)))
    command.addOption(optionOf(flag, flag.help, flag.kind.max));
  return command;
}
