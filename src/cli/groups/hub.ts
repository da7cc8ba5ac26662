import { type Command, Option } from "commander";
import { command, commandsIn, program } from "../command-tree.js";
import { between } from "../flags/values.js";

/** Finishes a command that opens the hub's data. */
function onHubData(added: Command): Command {
  return added
    .option("--data <dir>", "the hub's data folder (default: ~/.local/share/mcp-verdict/hub)")
    .addHelpText("after", "\nWith DATABASE_URL set, the data is in that PostgreSQL database.");
}

export function addHubCommands(): void {
  onHubData(
    command(
      program,
      "serve",
      "run your own hub: hosted runs, their history and hosted inference",
      () => import("../commands/hub/serve.js"),
    )
      .option("--port <n>", "the port; 0 picks a free one", between(0, 65_535), 4747)
      .option("--host <address>", "the address to listen on; 0.0.0.0 is all", "127.0.0.1")
      .option("--public-url <url>", "where users reach it, if by a name or through a proxy")
      .option(
        "--runs <n>",
        "runs that it carries out at once; 0 leaves them to workers (default: 4)",
        between(0, 100),
      ),
  );
  onHubData(
    command(
      program,
      "worker",
      "carry out the runs of a hub on PostgreSQL",
      () => import("../commands/hub/worker.js"),
    ).option("--runs <n>", "runs that it carries out at once (default: 4)", between(1, 100)),
  );

  const hub = command(program, "hub", "back up, move or get back into a hub whose data you can reach");
  const transfer = commandsIn(() => import("../commands/hub/transfer.js"));
  onHubData(
    command(
      hub,
      "export <file>",
      "write all of a hub, running or not, to a private file; without its encryption key",
      transfer("exportFile"),
    ).option(
      "--pglite <dir>",
      "for data of another PostgreSQL major: where npm installed the PGlite that reads it",
    ),
  );
  onHubData(
    command(
      hub,
      "import <file>",
      "make a hub of an export, in a new folder or an empty database; starts no run",
      transfer("importFile"),
    )
      .option(
        "--key-file <file>",
        "the exported hub's secret.key, which is copied (default: MCP_VERDICT_SECRET_KEY, or the data folder's)",
      )
      .addOption(
        new Option(
          "--reset-secret",
          "go on without a lost encryption key; leaves out the registered servers",
        ).conflicts("keyFile"),
      ),
  );
  const recovery = commandsIn(() => import("../commands/hub/recovery.js"));
  const email = ["--email <address>", "whose (default: the oldest admin's)"] as const;
  onHubData(
    command(hub, "new-key", "make a management key", recovery("newKey"))
      .option(...email)
      .option("--revoke-others", "revoke the user's other keys, and end their sign-ins"),
  );
  onHubData(
    command(
      hub,
      "reset-password",
      "make a new password, and end the user's sign-ins",
      recovery("resetPassword"),
    ).option(...email),
  );
  onHubData(
    command(
      hub,
      "reset-secret",
      "go on without a lost encryption key; removes every registered server",
      recovery("resetSecret"),
    ).option("--yes", "confirm that"),
  );
}
