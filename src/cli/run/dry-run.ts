import { agentText } from "../../core/agent.js";
import { sumCosts } from "../../core/cost.js";
import { usageError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import type { DryRunReport } from "../../core/result.js";
import { plural } from "../../core/text.js";
import { dryRun } from "../../engine/index.js";
import { formatCount, formatUsd } from "../../report/format.js";
import { saveOutput } from "../deliver.js";
import type { ReportFlags } from "../flags/report.js";
import { show } from "../output.js";
import { inFile, type PreparedRun } from "./prepare.js";

function describe({
  file,
  suite,
  servers,
  tools,
  models,
  agents,
  cases,
  variants,
  iterations,
  prefixTokens,
  estimate,
  atMost,
  warnings,
}: DryRunReport): string[] {
  const { calls, tokens, usd, pricesAsOf } = estimate;
  const count = atMost
    ? `${iterations} to ${plural(atMost.iterations, "iteration")}`
    : plural(iterations, "iteration");
  const spending = [
    `  Models: ${models.join(", ")}; the tools and system prompt add about ${formatCount(prefixTokens)} tokens to each call`,
    `  Estimate: ${plural(calls, "model call")}, ${formatCount(tokens.input)} tokens in (${formatCount(tokens.cacheRead)} cached), ${formatCount(tokens.output)} out`,
    `  Estimated price: ${formatUsd(usd)} (prices as of ${pricesAsOf})`,
    ...(atMost
      ? [
          `  That is if all passes. If every auto case ran to its cap: ${plural(atMost.estimate.calls, "model call")}, ${formatUsd(atMost.estimate.usd)}`,
        ]
      : []),
  ];
  return [
    `${file ?? suite.id}: ready to run ${plural(cases, "case")}${variants ? ` as the server is and under ${plural(variants.length, "variant")}` : ""}, ${count}`,
    `  Connected to ${servers.map(({ name, transport }) => `${name} (${transport})`).join(", ")}: ${plural(tools, "tool")}`,
    ...(agents?.map((agent) => `  Agent: ${agentText(agent)}; what it spends is not estimated`) ?? []),
    ...(models.length > 0 ? spending : agents ? [] : ["  No model is needed"]),
    ...warnings.map((warning) => `  Warning: ${warning}`),
    "",
  ];
}

export async function printDryRuns(
  prepared: readonly PreparedRun[],
  several: boolean,
  flags: ReportFlags,
): Promise<number> {
  if (flags.reporter)
    throw usageError("A dry run has no verdict for --reporter to report.", "Use --format json instead.");
  const runs: DryRunReport[] = [];
  for (const { plan, servers } of prepared) {
    try {
      runs.push(await dryRun(plan, servers));
    } catch (error) {
      throw several ? inFile(plan.settings.file, error) : error;
    }
  }
  const estimate = sumCosts(runs.map((each) => each.estimate));
  const document = several ? { schemaVersion: 1, kind: "eval-dry-run-set", estimate, runs } : { ...runs[0] };
  const most = sumCosts(runs.map((each) => (each.atMost ?? each).estimate));
  const range = most.usd === estimate.usd ? "" : ` to ${formatUsd(most.usd)}`;
  const total = several ? [`Estimated price of all files: ${formatUsd(estimate.usd)}${range}`] : [];
  const human = [
    ...runs.flatMap(describe),
    ...total,
    "Dry run: no model or tool was called, so the keys are untried and there is no verdict.",
  ];
  show(flags, document, ...human);
  return saveOutput(flags, process.stderr, async () => toJson(document, 2));
}
