import { Command, CommanderError } from "commander";
import { usageError } from "../core/errors.js";
import { didYouMean } from "../core/text.js";
import { VERSION } from "../core/version.js";
import { EXAMPLES, QUICK_START } from "./examples.js";
import { addGlobalFlags, type GlobalFlags } from "./flags/global.js";
import { HELP_NOTES } from "./help-notes.js";
import { formatOf, printError } from "./output.js";
import { swallowedAdvice } from "./swallowed.js";

/** Resolves to the exit code. */
type Run = (flags: never, args: string[]) => Promise<number>;
type ExitCodeOfError = (error: unknown, flags: never) => number;

interface CommandModule {
  run: Run;
  /** For a command whose errors do not have the exit codes of `test`. */
  exitCodeOfError?: ExitCodeOfError;
}

/** A command's module is loaded only when it is the one that runs. */
export type Load = () => Promise<CommandModule>;

type CommandNames<Module> = { [Name in keyof Module]: Module[Name] extends Run ? Name : never }[keyof Module];

/** For a module of several commands: gives the `Load` of the one that it exports by a name. */
export function commandsIn<Module extends { exitCodeOfError: ExitCodeOfError }>(
  load: () => Promise<Module>,
): (name: CommandNames<Module>) => Load {
  return (name) => async () => {
    const loaded = await load();
    return { run: loaded[name] as Run, exitCodeOfError: loaded.exitCodeOfError };
  };
}

export const program: Command = addGlobalFlags(new Command("mcp-verdict"))
  .description("Find out whether a real model can use your MCP server.")
  .version(VERSION, "-v, --version")
  .enablePositionalOptions()
  // Its own would offer --quiet for --no-quiet.
  .showSuggestionAfterError(false)
  .configureOutput({ outputError: () => {} })
  // Every command has options, and a list that says so leaves no room for the descriptions.
  .configureHelp({ subcommandTerm: (each) => each.name() })
  .addHelpText("after", section("Quick start:", QUICK_START))
  .exitOverride();

function section(heading: string, lines: string[]): string {
  return ["", heading, ...lines.map((line) => `  ${line}`)].join("\n");
}

/** Such as `cloud eval run`. */
export function commandPathOf(each: Command): string {
  return each.parent ? `${commandPathOf(each.parent)} ${each.name()}`.trimStart() : "";
}

/** A command's own examples, then the first of each command under it. */
function examplesOf(each: Command): string[] {
  const path = commandPathOf(each);
  const own = (EXAMPLES[path] ?? []).map((rest) => `mcp-verdict ${path} ${rest}`.trimEnd());
  return [...own, ...each.commands.flatMap((child) => examplesOf(child).slice(0, 1))];
}

/** The commands that the arguments have led through. */
const entered: Command[] = [program];
const enter = (_parent: Command, child: Command): void => void entered.push(child);
program.hook("preSubcommand", enter);

/** Adds a command, or without `load` a group of commands. */
export function command(parent: Command, usage: string, description: string, load?: Load): Command {
  const added = addGlobalFlags(parent.command(usage).description(description));
  added.hook("preSubcommand", enter).addHelpText("after", () => section("Examples:", examplesOf(added)));
  const notes = HELP_NOTES[commandPathOf(added)];
  if (notes) added.addHelpText("after", `\n${notes}`);
  if (!load) return added;
  if (!EXAMPLES[commandPathOf(added)])
    throw new Error(`"${commandPathOf(added)}" needs an example in cli/examples.ts.`);
  return added.action(async () => {
    const { run, exitCodeOfError } = await load();
    const flags = flagsSoFar() as never;
    try {
      if (["out", "also", "debugOut"].some((name) => name in flags))
        await (await import("./outputs.js")).prepareOutputs(commandPathOf(added), flags, added.args);
      process.exitCode = await run(flags, added.args);
    } catch (error) {
      if (!exitCodeOfError) throw error;
      printError(error, formatOf(flags));
      process.exitCode = exitCodeOfError(error, flags);
    }
  });
}

/** After a fault in the command line, what it names as an output must not pass for its result. */
export async function retireOutputs(): Promise<void> {
  const refused = entered.at(-1) ?? program;
  const known = refused.options.map((option) => option.name());
  await (await import("./outputs.js")).retireNamedReports(commandPathOf(refused), known);
}

const faultCodes = new Map<Command, number>();

/** For a command with exit codes of its own: a crash or a lost stdout gives `code`, and not 4 or 5. */
export function exitOnFault(added: Command, code: number): Command {
  faultCodes.set(added, code);
  return added;
}

/** What `exitOnFault` set for the command that runs. */
export function faultCode(): number | undefined {
  return faultCodes.get(entered.at(-1) ?? program);
}

/** The flags that have been read, at whichever level they stood. The later one wins. */
export function flagsSoFar(): GlobalFlags {
  return Object.assign({}, ...entered.map((each) => each.opts()));
}

function suggestionFor(complaint: string): string {
  const [, kind, typed = ""] = /^unknown (option|command) '(.*)'/s.exec(complaint) ?? [];
  const { options, commands } = entered.at(-1) ?? program;
  if (kind === "command")
    return didYouMean(
      typed,
      commands.map((each) => each.name()),
    );
  return didYouMean(
    typed,
    options.flatMap(({ long, hidden }) => (long && !hidden ? long : [])),
  );
}

/** Commander's complaint as a usage error. The value of a misspelt flag is left out: it may be a secret. */
export function asUsageError(error: unknown): unknown {
  if (!(error instanceof CommanderError)) return error;
  const message = error.message
    .replace(/^error: /, "")
    .replace(/^(unknown option '[^=]*)=.*'/s, "$1'")
    .replace(/(?<![.?])$/, ".");
  const swallowed = error.code === "commander.missingArgument" && swallowedAdvice();
  if (swallowed) return usageError(message, swallowed);
  if (error.code === "commander.unknownOption" && process.argv.includes("--args"))
    return usageError(message, "To give the server an argument that starts with a dash, use --command-args.");
  if (message.startsWith("unknown command 'validate'"))
    return usageError(message, "Use `mcp-verdict cloud eval validate --file FILE`.");
  return usageError(message + suggestionFor(message), "See --help.");
}
