import type { ReportCase } from "../core/case-result.js";
import type { LocalRunReport } from "../core/result.js";
import type { RerunFlags } from "../core/run-facts.js";
import { shellQuote } from "./shell.js";

export function plainRerunCommand(file: string | undefined, caseId: string): string {
  const path = file === undefined ? "<file>" : shellQuote(file.startsWith("-") ? `./${file}` : file);
  return `mcp-verdict test ${path} --case ${shellQuote(caseId)}`;
}

function wordsOf(flags: Record<string, RerunFlags[string] | undefined>): string[] {
  return Object.entries(flags).flatMap(([flag, values]) =>
    values?.length === 0 ? flag : (values ?? []).map((value) => `${flag} ${shellQuote(value)}`),
  );
}

/** `--model` or `--agent`: the one of `row` if it can run alone, and else all that the run had. */
function modelFlags({ run }: LocalRunReport, row: ReportCase | undefined, model?: string): RerunFlags {
  if (run.agents) return { "--agent": [...new Set(model ? [model] : run.agents.map(({ id }) => id))] };
  // A judge that the file does not name is the run's first model.
  if (model && !(row?.judge.run && run.flags)) return { "--model": [model] };
  // A report of 0.1.0 does not say whether its model was the file's.
  return !run.flags && row && row.rail !== "none" ? { "--model": [row.declaredModel] } : {};
}

/**
 * The command that runs one case of a report again, in the place and with the options that it ran with. Only a suite
 * file has one. `more` are flags that are quoted already, such as `--row 4`.
 */
export function rerunOf(
  report: LocalRunReport,
  caseId: string,
  model?: string,
  more?: string,
): string | undefined {
  const { run, metadata } = report;
  if (run.origin) return undefined;
  const row = metadata.cases.find((each) => each.caseId === caseId);
  const { templateId: host } = metadata.execution.host;
  const approval = row?.import?.approval;
  const flags = {
    ...modelFlags(report, row, model),
    ...(host && { "--host": [host] }),
    ...(run.allowCode && { "--allow-code": [] }),
    ...(approval && { "--allow-approximated": [caseId], "--approval-reason": [approval.reason] }),
  };
  const options = [more ?? [], wordsOf({ ...run.flags, ...flags })].flat();
  if (run.hub) {
    const { projectId, suiteId, servers } = run.hub;
    const place = { "--project": [projectId], "--suite": [suiteId], "--server": servers, "--case": [caseId] };
    return ["mcp-verdict cloud eval run", ...wordsOf(place), ...options, "--wait"].join(" ");
  }
  const withheld = Object.entries(run.flags ?? {}).flatMap(([flag, values]) => (values ? [] : flag));
  const comment = withheld.length > 0 ? `# with your ${withheld.join(", ")}` : [];
  return [plainRerunCommand(run.file, caseId), options, comment].flat().join(" ");
}
