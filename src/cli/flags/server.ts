import type { Command } from "commander";
import type { ServerFlags } from "../../config/flags.js";
import { type GlobalFlags, showRpcFlag, unlisted } from "./global.js";
import { collect, wholeNumber } from "./values.js";

export interface TargetFlags extends GlobalFlags, ServerFlags {
  retries?: number;
  retryDelayMs?: number;
  host?: string;
}

export function addServerFlags(command: Command): Command {
  return command
    .optionsGroup("Servers (by default from .mcp.json or another project config):")
    .option(
      "--server <name[=url]>",
      "pick a configured server, or bind a target to a URL (repeatable)",
      collect,
    )
    .option("--mcp-config <path>", "an MCP config of any client, to read first")
    .option("--url <url>", "bind the only target to an HTTP server")
    .option("--transport <kind>", "http, sse or stdio; must agree with --url or --command")
    .option("--header <header>", '"Name: value" for --url (repeatable)', collect)
    .option("--access-token <token>", "bearer token for --url")
    .addOption(unlisted("--oauth-access-token <token>"))
    .option("--refresh-token <token>", "OAuth refresh token for --url; needs --client-id")
    .option("--client-id <id>", "OAuth client id")
    .option("--client-secret <secret>", "OAuth client secret")
    .option("--credentials-file <path>", "OAuth credentials for --url; refreshed tokens are saved back")
    .option("--credentials-out <path>", "where to save refreshed tokens")
    .option("--client-capabilities <json>", "capabilities to advertise: JSON, @path or -")
    .option("--command <command>", "bind the only target to a stdio server")
    .option("--args <args...>", "arguments of --command")
    .option("--command-args <arg>", "one more argument, which may start with a dash (repeatable)", collect)
    .option("-e, --env <KEY=value...>", "environment of --command")
    .option("--cwd <dir>", "working folder of --command");
}

/** Where the flags mean something else than they do for a suite. */
const REWORDED: Record<string, { flags?: string; description: string }> = {
  server: { flags: "--server <name>", description: "a server in .mcp.json or another project config" },
  url: { description: "the address of an HTTP server" },
  command: { description: "the program of a stdio server" },
};

/** The flags that name one server. A command that must not repeat its work leaves out the retries. */
export function addTargetFlags(command: Command, { retries = true } = {}): Command {
  const heading = "Server (one of --url, --command and --server; by default the only one configured):";
  const before = command.options.length;
  for (const option of addServerFlags(command).options.slice(before)) {
    Object.assign(option.helpGroup(heading), REWORDED[option.name()]);
  }
  showRpcFlag(command).optionsGroup(heading);
  if (!retries) return command;
  return command
    .option("--retries <n>", "further attempts after an outage (default: 0)", wholeNumber)
    .option("--retry-delay-ms <ms>", "pause before each of them (default: 3000)", wholeNumber);
}
