import { type Command, InvalidArgumentError, Option } from "commander";
import { commandsIn } from "../command-tree.js";
import { addCompareFlags, addGateFlags } from "../flags/gate.js";
import { cloudCommand, WAIT_TIMEOUT } from "../flags/hub.js";
import { filled, score } from "../flags/values.js";

function baselineRun(shaFlag: string): (text: string) => string {
  return (text) => {
    if (!/^[\da-f]{7,64}$/i.test(text.trim())) return filled(text);
    throw new InvalidArgumentError(`That is a commit, and no run's id. Use ${shaFlag}.`);
  };
}

const RUN = ["--run <id>", "the run's id", filled] as const;
const AT_COMMIT = "or the suite's newest run at this commit, which may be abbreviated";

function addWaiverCommands(gate: Command): void {
  const waivers = commandsIn(() => import("../commands/cloud/waivers.js"));
  cloudCommand(
    gate,
    "waive",
    "let a run's failed gates through until an expiry (admins only); the run keeps its result",
    waivers("waive"),
  )
    .requiredOption(...RUN)
    .requiredOption("--reason <text>", "why the run may ship; all who see the suite can read it")
    .requiredOption("--expires-in <duration>", "such as 30m, 12h or 7d; 30d at most");
  cloudCommand(gate, "unwaive", "end a run's waiver early (admins only)", waivers("unwaive"))
    .requiredOption(...RUN)
    .option("--waiver <id>", "default: the one in force", filled);
}

export function addHostedGateCommands(evals: Command): void {
  const gates = commandsIn(() => import("../commands/cloud/gates.js"));
  const gate = cloudCommand(
    evals,
    "gate",
    "hold a run against thresholds and a baseline; waive its failure",
    gates("gate"),
  )
    // As a required option, it would be demanded before `waive` too.
    .option(...RUN)
    .option("--wait", "wait for the run to end")
    .option(...WAIT_TIMEOUT)
    .option(
      "--baseline <run>",
      "an earlier run; fail when the pass rate, or one case, drops beyond chance",
      baselineRun("--baseline-sha"),
    )
    .addOption(new Option("--baseline-sha <sha>", AT_COMMIT).argParser(filled).conflicts("baseline"));
  addWaiverCommands(addGateFlags(gate));

  const compare = cloudCommand(
    evals,
    "compare",
    "show what changed between a run and an earlier one",
    gates("compare"),
  )
    .requiredOption(...RUN)
    .option(
      "--base-run <run>",
      "the earlier run (default: the last of its branch, or of main)",
      baselineRun("--base-sha"),
    )
    .addOption(new Option("--base-sha <sha>", AT_COMMIT).argParser(filled).conflicts("baseRun"));
  addCompareFlags(compare);

  cloudCommand(
    evals,
    "judge",
    "have the judge grade a finished run's transcripts; its verdict stays as it is",
    () => import("../commands/cloud/judge.js"),
  )
    .requiredOption(...RUN)
    .option("--force", "grade it again")
    .option("--enable", "grade it although its suite turns the judge off")
    .option("--judge-model <id>", "default: the suite's judge model, else the case's model", filled)
    .option(
      "--judge-threshold <0-1>",
      "the lowest score that passes (default: the suite's, else 0.7)",
      score,
    );
}
