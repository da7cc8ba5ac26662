import { printableLine } from "../../../core/terminal.js";
import { plural } from "../../../core/text.js";
import { loadSuite } from "../../../suite/load.js";
import { tablesBeside } from "../../../suite/tables/source.js";
import { formatValidation, validationReport } from "../../../suite/validation.js";
import type { CloudFlags } from "../../cloud/connection.js";
import type { ProjectValidation } from "../../cloud/validate.js";
import { show } from "../../output.js";
import { readSuiteSource } from "../../run/suite-files.js";

function projectLines({ project, targets, valid, findings }: ProjectValidation): string[] {
  const servers = targets.map(({ name, tools }) => `${name} (${plural(tools, "tool")})`).join(", ");
  const outcome = valid ? `fits ${servers}` : `does not fit (${plural(findings.length, "finding")})`;
  const details = findings.map(({ code, pointer, message }) => `  ${code} ${pointer}: ${message}`);
  return [`In the project ${project.name}: ${outcome}`, ...details].map(printableLine);
}

/**
 * Exits 1 for a file that breaks the format's rules or does not fit the project, and 2 for one that cannot be
 * read as YAML at all. Only the flag `--project` makes it call a hub.
 */
export async function run(flags: CloudFlags & { file: string }): Promise<number> {
  const { file, text } = await readSuiteSource(flags.file);
  const loaded = loadSuite(text, tablesBeside(file), file);
  const report = validationReport(file, loaded);
  const projectValidation =
    loaded.ok && flags.project !== undefined
      ? await (await import("../../cloud/validate.js")).validateInProject(loaded.resolved, flags)
      : undefined;
  const lines = [formatValidation(report), ...(projectValidation ? projectLines(projectValidation) : [])];
  show(flags, { ...report, projectValidation }, ...lines);
  if (report.valid) return projectValidation?.valid === false ? 1 : 0;
  return report.stage === "contract" ? 1 : 2;
}
