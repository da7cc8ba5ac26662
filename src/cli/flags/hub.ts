import type { Command } from "commander";
import { command, type Load } from "../command-tree.js";
import { collect, positiveInteger } from "./values.js";

export const DEFAULT_WAIT_MS = 600_000;
export const WAIT_TIMEOUT = [
  "--wait-timeout <ms>",
  `how long to wait (default: ${DEFAULT_WAIT_MS})`,
  positiveInteger,
] as const;

/** The flags that name a hub, a credential and a project. `project` describes the last. */
export function addHubFlags(added: Command, project: string): Command {
  return added
    .option("--api-url <url>", "the hub (default: MCPJAM_API_URL, or that of your login)")
    .option("--api-key <key>", "an sk_ key (default: MCPJAM_API_KEY, or your login)")
    .option("--api-header <header>", '"Name: value" for a proxy before the hub (repeatable)', collect)
    .option(
      "--project <project>",
      `${project} (default: MCPJAM_PROJECT, the link, or the latest updated; a change of access or settings never guesses)`,
    );
}

/** Adds a command that calls a hub, or without `load` a group of them. The hub's flags may stand at any level. */
export function cloudCommand(parent: Command, usage: string, description: string, load?: Load): Command {
  const added = command(parent, usage, description, load);
  const timeout = added.options.find(({ long }) => long === "--timeout");
  if (timeout) timeout.description = "limit for each request to the hub (default: 30000)";
  return addHubFlags(added.optionsGroup("Hub:"), "a name or id").optionsGroup("Options:");
}
