import { toJson } from "../../core/exact-json.js";
import type { GateReport } from "../../core/gates.js";
import { defuseCiCommands, printable } from "../../core/terminal.js";
import { formatDecisionSummary } from "../../report/decision-summary.js";
import { type GateResult, gateDocument, gatePayload, gateSheet } from "../../report/gate.js";
import { renderGateJUnitXml } from "../../report/junit/gate.js";
import { formatSheet } from "../../report/sheet.js";
import { sheetMarkdown } from "../../report/sheet-markdown.js";
import { notGateable } from "../../verdict/gate-check.js";
import { GATE_EXIT } from "../../verdict/gate-exit.js";
import { saveOutput } from "../deliver.js";
import { EXIT } from "../exit-codes.js";
import type { GateFlags } from "../flags/gate.js";
import type { Reporter } from "../flags/report.js";
import { formatOf, hasColor, print, say } from "../output.js";

export async function renderGate(result: GateResult, reporter: Reporter | undefined): Promise<string> {
  if (reporter === "html") return (await import("../../report/html.js")).sheetHtml(gateSheet(result));
  if (reporter === "markdown") return sheetMarkdown(gateSheet(result));
  if (reporter === "junit-xml") return renderGateJUnitXml(result);
  return defuseCiCommands(printable(toJson(gateDocument(result), 2)));
}

/** The decision summaries go to stderr. The gates come last, next to the outcome that they explain. */
function summarize(stream: NodeJS.WriteStream, result: GateResult): void {
  const { stderr } = process;
  for (const [at, summary] of result.summaries.entries())
    print(stderr, `${formatDecisionSummary(summary, hasColor(stderr), result.suiteNames?.[at])}\n`);
  const sheet = gateSheet({ ...result, summaries: [] });
  const sections = [...sheet.sections.slice(1), ...sheet.sections.slice(0, 1)];
  print(stream, formatSheet({ ...sheet, sections }, hasColor(stream)));
}

/** Without its report, a gate that would exit 0 is incomplete. */
function unsaved(result: GateResult): GateResult {
  const { outcome, verdicts } = result.report;
  const missing = { gate: "report", ...notGateable("A file for --out or --also could not be written.") };
  const report: GateReport = {
    ...result.report,
    outcome: GATE_EXIT[outcome] === 0 ? "incomplete" : outcome,
    verdicts: [...verdicts, missing],
  };
  return { ...result, report };
}

/** Sends a result wherever the flags say, `--out` first. Resolves to the exit code that stdout states. */
export async function deliverGate(found: GateResult, flags: GateFlags): Promise<number> {
  const { stdout, stderr } = process;
  const forPeople = !flags.reporter && formatOf(flags) === "human";
  const code = await saveOutput(flags, forPeople ? stdout : stderr, (reporter) =>
    renderGate(found, reporter),
  );
  const result = code === EXIT.passed ? found : unsaved(found);
  if (forPeople) summarize(stdout, result);
  else if (flags.reporter) print(stdout, await renderGate(result, flags.reporter));
  else say(stdout, toJson(gatePayload(result)));
  if (flags.reporter && !flags.quiet) summarize(stderr, result);
  return GATE_EXIT[result.report.outcome];
}
