import type { DoctorCheck, DoctorReport } from "../../checks/doctor/doctor.js";
import type { DoctorFinding } from "../../checks/doctor/findings.js";
import type { HostReport } from "../../checks/doctor/host-reports.js";
import { listSome, plural } from "../../core/text.js";
import { formatCount } from "../../report/format.js";
import { brief, indent, type Paint, painter, type Style, some } from "../../report/terminal/style.js";

const MAX_FINDINGS = 20;
const MARKS: Record<DoctorCheck["status"] | "warning", [string, Style]> = {
  ok: ["✓", "green"],
  error: ["✗", "red"],
  warning: ["!", "yellow"],
  skipped: ["-", "dim"],
};
const STATUS_STYLES = { ready: "green", partial: "red", oauth_required: "yellow", error: "red" } as const;

function checkLines({ checks, initInfo }: DoctorReport, paint: Paint): string[] {
  // Without a connection every later check is skipped for that one reason.
  const shown = Object.entries(checks).filter(
    ([name, { status }]) => status !== "skipped" || (initInfo && name !== "probe"),
  );
  const width = Math.max(...shown.map(([name]) => name.length));
  return shown.flatMap(([name, { status, detail }]) => {
    const [first = "", ...rest] = detail.split("\n").map(brief);
    const more = rest.map((line) => " ".repeat(width + 4) + paint(line, "dim"));
    return [`${paint(...MARKS[status])} ${name.padEnd(width)}  ${paint(first)}`, ...more];
  });
}

function findingLines(
  { id, severity, message, fix, tools, providers }: DoctorFinding,
  paint: Paint,
): string[] {
  const lines = [
    ...(tools ? [`${tools.length === 1 ? "Tool" : "Tools"}: ${listSome(tools)}`] : []),
    ...(providers ? [`Refused by: ${providers.join(", ")}`] : []),
    fix,
  ];
  return [
    `${paint(...MARKS[severity])} ${paint(brief(message))} ${paint(id, "dim")}`,
    ...indent(lines.map((line) => paint(brief(line)))),
  ];
}

function costLines({ toolTokens }: DoctorReport, paint: Paint): string[] {
  if (!toolTokens?.total) return [];
  const heaviest = toolTokens.heaviest.map(({ name, tokens }) => `${name} ${formatCount(tokens)}`);
  return [
    `The tool list costs about ${formatCount(toolTokens.total)} tokens on each request.`,
    ...(heaviest.length > 1 ? [paint(brief(`Heaviest: ${heaviest.join(", ")}`), "dim")] : []),
  ];
}

const HALVES = { text: "their text", structuredContent: "their structuredContent", both: "both halves" };

function hostReportLines(host: HostReport, paint: Paint): string[] {
  const { agent, version, tokens, deferredTools, results, losses } = host;
  const later = `; ${plural(deferredTools, "tool")} behind a search, ${formatCount(tokens.allLoaded)} with all loaded`;
  const lines = results.mostLines ? ` or ${formatCount(results.mostLines)} lines` : "";
  const ofResults = `Cuts results over ${formatCount(results.cutOver)} ${results.unit}${lines}. Of structured ones it shows ${HALVES[results.half]}.`;
  return [
    `${paint(`${agent} ${version}`, "bold")}: about ${formatCount(tokens.upFront)} tokens on each request${deferredTools > 0 ? later : ""}.`,
    ...indent([
      ...losses.map(
        ({ message, tools }) =>
          `${paint(...MARKS.warning)} ${paint(brief(`It ${message}${tools ? `: ${listSome(tools)}` : ""}.`))}`,
      ),
      paint(ofResults, "dim"),
    ]),
  ];
}

function loginLines({ status, probe }: DoctorReport, paint: Paint): string[] {
  if (status !== "oauth_required" || !probe) return [];
  const { authorizationServerUrl, registrationStrategies, discoveryError } = probe.oauth;
  if (!authorizationServerUrl)
    return [paint(brief(`OAuth could not be discovered. ${discoveryError ?? ""}`))];
  return [
    paint(brief(`Authorization server: ${authorizationServerUrl} (${registrationStrategies.join(", ")})`)),
  ];
}

/** What a person reads. It is safe for a terminal. */
export function doctorText(report: DoctorReport, color: boolean): string {
  const paint = painter(color);
  const { target, status, findings } = report;
  const errors = findings.filter(({ severity }) => severity === "error");
  const warnings = findings.filter(({ severity }) => severity === "warning");
  const listed = some(
    [...errors, ...warnings],
    MAX_FINDINGS,
    (finding) => findingLines(finding, paint),
    (count) => `${count} more are in --format json.`,
  );
  const verdict = paint(status.toUpperCase().replace("_", " "), "bold", STATUS_STYLES[status]);
  const blocks = [
    [paint(brief(target.label), "bold"), ...indent(checkLines(report, paint))],
    indent(listed),
    indent([...costLines(report, paint), ...loginLines(report, paint)]),
    indent(report.tools.length > 0 ? report.hosts.flatMap((host) => hostReportLines(host, paint)) : []),
    [warnings.length > 0 ? `${verdict} with ${plural(warnings.length, "warning")}` : verdict],
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
