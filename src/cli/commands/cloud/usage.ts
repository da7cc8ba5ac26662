import { path } from "../../../cloud/client.js";
import {
  type ProjectBudget,
  type ProjectUsage,
  budget as wireBudget,
  usage as wireUsage,
} from "../../../cloud/wire/leases.js";
import { usageError } from "../../../core/errors.js";
import { plural } from "../../../core/text.js";
import { formatCount, formatUsd } from "../../../report/format.js";
import {
  type CloudFlags,
  connectToNamedProject,
  connectToProject,
  projectRef,
} from "../../cloud/connection.js";
import { moment, table } from "../../cloud/table.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

const SOURCES = { lease: "local runs", run: "hosted runs" };

function budgetText({ limitUsd, period, spentUsd }: ProjectBudget): string {
  const when = period === "month" ? "this month" : "in all";
  if (limitUsd === null) return `No budget; ${formatUsd(spentUsd)} spent ${when}.`;
  const state = spentUsd >= limitUsd ? " It is reached, so model calls are refused." : "";
  return `Budget: ${formatUsd(spentUsd)} of ${formatUsd(limitUsd)} spent ${when}.${state}`;
}

function cells({ calls, tokens, usd, unpricedCalls }: ProjectUsage["total"]): string[] {
  const counts = [calls, tokens.input, tokens.cacheRead, tokens.output].map(formatCount);
  return [...counts, formatUsd(unpricedCalls === calls ? null : usd)];
}

export async function usage(flags: CloudFlags & { since?: number; until?: number }): Promise<number> {
  const { since, until } = flags;
  if (until !== undefined && (since === undefined || since >= until))
    throw usageError("--until needs an earlier --since.", "The day of --until is not included.");
  const { client, project } = await connectToProject(flags);
  const spent = await client.get(path`/projects/${project.id}/usage`, wireUsage, { query: { since, until } });
  const { items, total } = spent;
  const rows = items.map((item) => [item.model, SOURCES[item.source], ...cells(item)]);
  if (rows.length > 1) rows.push(["Total", "", ...cells(total)]);
  return show(
    flags,
    { project: projectRef(project), ...spent },
    `Project ${project.name}, ${moment(spent.since)} to ${moment(spent.until)}\n`,
    table(["Model", "For", "Calls", "Tokens in", "Cached", "Tokens out", "Price"], rows, "No model calls."),
    "",
    total.unpricedCalls > 0 &&
      `The price of ${plural(total.unpricedCalls, "call")} is unknown, and not counted.`,
    budgetText(spent.budget),
  );
}

/** Without an amount, it removes the budget. */
export async function budget(
  flags: CloudFlags & Partial<Pick<ProjectBudget, "period">>,
  [amount]: string[],
): Promise<number> {
  if (amount !== undefined && !/^\$?\d{0,9}\.?\d{1,9}$/.test(amount))
    throw usageError(
      `"${amount}" is no amount of US dollars.`,
      "Write it as 50 or 12.50; 0 stops all spending.",
    );
  const body = {
    limitUsd: amount === undefined ? null : Number(amount.replace("$", "")),
    period: flags.period,
  };
  const { client, project } = await connectToNamedProject(flags);
  const set = await client.send("PUT", path`/projects/${project.id}/budget`, wireBudget, {
    body,
    retry: true,
  });
  return show(
    flags,
    { project: projectRef(project), budget: set },
    `Project ${project.name}`,
    budgetText(set),
  );
}
