#!/usr/bin/env node
import module from "node:module";
import { CommanderError } from "commander";
import { asUsageError, faultCode, flagsSoFar, program, retireOutputs } from "./command-tree.js";
import { EXIT, exitCodeOfError, worstExitCode } from "./exit-codes.js";
import { formatOf, printError, say } from "./output.js";
import { registerCommands } from "./register.js";

function fail(error: unknown): number {
  const known = asUsageError(error);
  printError(known, formatOf(flagsSoFar()));
  const code = exitCodeOfError(known);
  return code === EXIT.usage ? code : (faultCode() ?? code);
}

// From Node 22.8, the chunks that a command loads are compiled once and kept in the temporary folder.
(module as { enableCompileCache?(): unknown }).enableCompileCache?.();

// Node's own exit code for a crash is 1, which here means that the server failed its suite.
process.on("uncaughtException", (error) => process.exit(fail(error)));

// A full disk or a closed terminal must not end the command before it has written --out.
let stdoutLost = false;
process.stderr.on("error", () => {});
process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
  if (code === "EPIPE" || stdoutLost) return;
  stdoutLost = true;
  say(process.stderr, `Cannot write to stdout: ${message}`);
});

// Building the whole tree is much of what a start costs.
if (!["-v", "--version"].includes(process.argv[2] ?? "")) registerCommands();
await program.parseAsync().catch(async (error: unknown) => {
  // Commander has printed the help or the version already.
  if (error instanceof CommanderError && /^commander\.(help|helpDisplayed|version)$/.test(error.code)) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
    return;
  }
  process.exitCode = fail(error);
  if (error instanceof CommanderError) await retireOutputs();
});
await Promise.all(
  [process.stdout, process.stderr].map(
    (stream) => new Promise((flushed) => stream.write("", () => setImmediate(flushed))),
  ),
);
if (stdoutLost) process.exitCode = worstExitCode([Number(process.exitCode), faultCode() ?? EXIT.setup]);
process.exit();
