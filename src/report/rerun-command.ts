import type { LocalRunReport } from "../core/result.js";
import { shellQuote } from "./shell.js";

export function plainRerunCommand(file: string | undefined, caseId: string, model?: string): string {
  const path = file === undefined ? "<file>" : shellQuote(file.startsWith("-") ? `./${file}` : file);
  return `mcp-verdict test ${path} --case ${shellQuote(caseId)}${model ? ` --model ${shellQuote(model)}` : ""}`;
}

/** The command that runs one case of a report again, in the place where it ran. Only a suite file has one. */
export function rerunOf(
  { run, metadata }: LocalRunReport,
  caseId: string,
  model?: string,
  rowFlag?: string,
): string | undefined {
  if (run.origin) return undefined;
  const rows = rowFlag ? ` ${rowFlag}` : "";
  const host = metadata.execution.host.templateId;
  if (!run.hub) {
    const asRun = `${host ? ` --host ${shellQuote(host)}` : ""}${run.allowCode ? " --allow-code" : ""}`;
    const agents = new Set(model ? [model] : run.agents?.map(({ id }) => id));
    const through = run.agents ? [...agents].map((id) => ` --agent ${shellQuote(id)}`).join("") : "";
    return plainRerunCommand(run.file, caseId, through ? undefined : model) + through + rows + asRun;
  }
  const { projectId: project, suiteId: suite, servers: server } = run.hub;
  const flags = { project, suite, server, host, case: caseId, model };
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    [value ?? []].flat().map((each) => `--${flag} ${shellQuote(each)}`),
  );
  return `mcp-verdict cloud eval run ${words.join(" ")}${rows} --wait`;
}
