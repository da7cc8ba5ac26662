import { command, program } from "../command-tree.js";
import { addReportFlags } from "../flags/report.js";
import { addRunFlags } from "../flags/run.js";
import { addServerFlags } from "../flags/server.js";
import { addTableFlags } from "../flags/table.js";
import { between } from "../flags/values.js";
import { addImproveCommand } from "./improve.js";

export function addEvalCommands(): void {
  const test = command(
    program,
    "test [suites...]",
    "run suite files, or the folders that hold them",
    () => import("../commands/test.js"),
  );
  addTableFlags(addRunFlags(test).optionsGroup("Stored runs:"), "stored");
  addReportFlags(addServerFlags(test));
  addTableFlags(test.optionsGroup("Output:"), "output");

  const init = command(
    program,
    "init [file]",
    "write a starter suite from a server's tools, by default in .mcpjam/evals/; needs no key",
    () => import("../commands/init.js"),
  );
  addServerFlags(
    init
      .option("--name <server>", "which configured server; with --url or --command, what to call it")
      .option("--model <id>", "the suite's model (default: one for the API key that is set)")
      .option("--force", "replace the suite file; a table of requests is kept, and added to")
      .option(
        "--generate <n>",
        "have the model write n requests for each tool (needs a key)",
        between(1, 50),
      ),
  );
  addTableFlags(addTableFlags(init.optionsGroup("With --generate:"), "cost"), "how");

  const mutate = command(
    program,
    "mutate <suite>",
    "break the server's tools one at a time, and list what the suite would not notice",
    () => import("../commands/mutate.js"),
  );
  addServerFlags(addRunFlags(mutate))
    .optionsGroup("Output:")
    .option("--out <path>", "write the report to a file, as JSON");
  addTableFlags(mutate, "output");

  addImproveCommand();

  const demo = command(
    program,
    "demo",
    "run the bundled example with a scripted model; needs no key",
    () => import("../commands/demo.js"),
  );
  addReportFlags(demo.option("--copy <dir>", "copy the example into a folder instead of running it"));
}
