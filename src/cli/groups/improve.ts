import { MOST_CANDIDATES, SEARCH_DEFAULTS } from "../../authoring/improve/report.js";
import { command, program } from "../command-tree.js";
import { addRunFlags } from "../flags/run.js";
import { addServerFlags } from "../flags/server.js";
import { addTableFlags } from "../flags/table.js";
import { between, filled, positiveInteger } from "../flags/values.js";

export function addImproveCommand(): void {
  const { candidates, seed } = SEARCH_DEFAULTS;
  const improve = command(
    program,
    "improve <suite>",
    "look for better tool descriptions, and prove the gain on held-out rows",
    () => import("../commands/improve.js"),
  )
    .optionsGroup("The search:")
    .option("--proposer <id>", "the model that writes the wording (default: the suite's)", filled)
    .option(
      "--candidates <n>",
      `how many wordings to try (default: ${candidates})`,
      between(1, MOST_CANDIDATES),
    )
    .option("--seed <n>", `decides which rows are held out (default: ${seed})`, positiveInteger);
  addServerFlags(addRunFlags(improve))
    .optionsGroup("Output:")
    .option("--out <path>", "write a proven change as a variant file, for test --variant");
  addTableFlags(improve, "output");
}
