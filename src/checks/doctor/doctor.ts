import { RunError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { Redactor } from "../../core/redact.js";
import { isSecretName } from "../../core/secrets.js";
import type { HttpServerConfig } from "../../core/server.js";
import { listSome, plural } from "../../core/text.js";
import { LIST_NAMES, LISTS, type ListName } from "../../servers/pages.js";
import type { InitInfo } from "../../servers/plain-connection.js";
import { type Inspection, inspectServer, toolsMetadata } from "../inspect/lists.js";
import type { ServerTarget } from "../inspect/target.js";
import { shownToModel } from "../inspect/tools.js";
import { type DoctorFinding, type ToolTokens, toolFindings, toolTokens } from "./findings.js";
import { type HostReport, hostReports } from "./host-reports.js";
import type { OAuthProbe, ProbeAttempt } from "./probe.js";

export interface DoctorCheck {
  status: "ok" | "error" | "skipped";
  detail: string;
}

interface Probe {
  url: string;
  protocolVersion?: string;
  status: "ready" | "oauth_required" | "reachable" | "error";
  transport: { selected?: string; attempts: ProbeAttempt[] };
  initialize?: { protocolVersion?: string; serverInfo?: JsonObject; capabilities: JsonObject };
  oauth: OAuthProbe;
  error?: string;
}

export interface DoctorReport extends Record<ListName, JsonObject[]> {
  target: { kind: "http" | "stdio"; label: string } & JsonObject;
  generatedAt: string;
  status: "ready" | "partial" | "oauth_required" | "error";
  probe: Probe | null;
  connection: { status: "connected" | "error" | "skipped"; detail: string };
  initInfo: InitInfo | null;
  capabilities: JsonObject | null;
  toolsMetadata: Record<string, unknown>;
  checks: Record<"probe" | "connection" | "initialization" | "capabilities" | ListName, DoctorCheck>;
  findings: DoctorFinding[];
  toolTokens: ToolTokens | null;
  /** They have no bearing on `status`. */
  hosts: HostReport[];
  error: { code: string; message: string; details?: unknown } | null;
}

type Observed = Omit<DoctorReport, "target" | "generatedAt" | "probe">;

const ok = (detail: string): DoctorCheck => ({ status: "ok", detail });
const failed = (detail: string): DoctorCheck => ({ status: "error", detail });
const skipped = (detail: string): DoctorCheck => ({ status: "skipped", detail });
const NO_PROBE = skipped("A stdio server has no address to probe.");

function eachList<T>(of: (list: ListName) => T): Record<ListName, T> {
  return Object.fromEntries(LIST_NAMES.map((list) => [list, of(list)])) as Record<ListName, T>;
}

function describeTarget({ binding: { config }, label, timeoutMs }: ServerTarget): DoctorReport["target"] {
  const http = "url" in config ? config : undefined;
  const stdio = "command" in config ? config : undefined;
  return {
    kind: http ? "http" : "stdio",
    label,
    ...(http ? { url: label } : { command: stdio?.command }),
    commandArgs: stdio?.args ?? [],
    envKeys: Object.keys(stdio?.env ?? {}),
    headerNames: Object.keys(http?.requestInit?.headers ?? {}),
    timeoutMs,
    hasAccessToken: Boolean(http?.accessToken),
    hasRefreshToken: Boolean(http?.refreshToken),
    hasClientSecret: Boolean(http?.clientSecret),
  };
}

function hasCredentials({ url, accessToken, refreshToken, requestInit }: HttpServerConfig): boolean {
  const headers = Object.keys(requestInit?.headers ?? {});
  return Boolean(accessToken || refreshToken || new URL(url).username || headers.some(isSecretName));
}

function listCheck(list: ListName, inspection: Inspection): DoctorCheck {
  const { status, items, error } = inspection[list];
  const { noun, method, capability } = LISTS[list];
  if (error) return failed(error.message);
  if (status === "ok") return ok(`${plural(items.length, noun)}.`);
  const why = inspection.capabilities[capability]
    ? `does not implement ${method}`
    : `declares no ${capability}`;
  return (list === "resourceTemplates" ? skipped : ok)(`None: the server ${why}.`);
}

function noiseFindings({ noise }: Inspection): DoctorFinding[] {
  if (noise === undefined) return [];
  const message = `The server wrote text that is not protocol to stdout: "${noise}".`;
  const fix = "Log to stderr: stdout is for messages alone, and some hosts disconnect on anything else.";
  return [{ id: "stdout-noise", severity: "error", message, fix }];
}

async function connected(inspection: Inspection): Promise<Observed> {
  const { initInfo, capabilities } = inspection;
  const { transport, protocolVersion, serverVersion } = initInfo;
  const offered = shownToModel(inspection.tools.items);
  const [ofOutput, ofTools] = [noiseFindings(inspection), toolFindings(offered)];
  // It needs the protocol client, which is not to be loaded before the server's process has been started.
  const { listFindings } = await import("./list-findings.js");
  const explained = new Set(
    ofTools.flatMap(({ id, tools = [] }) => (id.startsWith("schema-un") ? tools : [])),
  );
  const ofLists = eachList((list) => {
    const { pages, error } = inspection[list];
    const refused = error ? [] : listFindings(list, pages, protocolVersion ?? "", explained);
    return list === "tools" ? [...ofTools, ...refused] : refused;
  });
  const unless = (findings: DoctorFinding[], check: DoctorCheck): DoctorCheck => {
    const errors = findings.filter(({ severity }) => severity === "error").map(({ id }) => id);
    if (errors.length === 0 || check.status === "error") return check;
    return failed(`${check.detail} Found: ${listSome([...new Set(errors)])}.`);
  };
  const detail = `Connected over ${transport}.`;
  const identity = [serverVersion?.name ?? "An unnamed server", serverVersion?.version]
    .filter(Boolean)
    .join(" ");
  const lists = eachList((list) => unless(ofLists[list], listCheck(list, inspection)));
  const checks = {
    probe: transport === "stdio" ? NO_PROBE : ok("The address answers as an MCP server."),
    connection: unless(ofOutput, ok(detail)),
    initialization: ok(`${identity}, protocol ${protocolVersion}.`),
    capabilities: ok(`${listSome(Object.keys(capabilities)) || "None"}.`),
    ...lists,
  };
  const listError = LIST_NAMES.map((list) => inspection[list].error).find(Boolean);
  const findings = [...ofOutput, ...Object.values(ofLists).flat()];
  const finding = findings.find(({ severity }) => severity === "error");
  const error = listError ?? (finding && { code: "OPERATIONAL_ERROR", message: finding.message });
  const tokens = inspection.tools.error ? null : toolTokens(offered);
  return {
    status: error ? "partial" : "ready",
    connection: { status: "connected", detail },
    initInfo,
    capabilities,
    ...eachList((list) => inspection[list].items),
    toolsMetadata: toolsMetadata(inspection.tools.items),
    checks,
    findings,
    toolTokens: tokens,
    hosts: tokens ? hostReports(inspection.tools.items, initInfo, tokens.total) : [],
    error: error ? { code: error.code, message: error.message } : null,
  };
}

function unconnected({ code, message, details }: RunError, http: HttpServerConfig | undefined): Observed {
  const needsLogin = http !== undefined && details.status === 401 && !hasCredentials(http);
  const login =
    "The server asks for authorization (HTTP 401). Run `mcp-verdict oauth login --url URL --credentials-out FILE` " +
    "and add --credentials-file FILE, or give --access-token.";
  const none = skipped("There is no connection.");
  const probe = needsLogin ? failed(login) : failed("The address did not answer as an MCP server.");
  return {
    status: needsLogin ? "oauth_required" : "error",
    connection: needsLogin
      ? { status: "skipped", detail: "There are no credentials." }
      : { status: "error", detail: message },
    initInfo: null,
    capabilities: null,
    ...eachList(() => []),
    toolsMetadata: {},
    checks: {
      probe: http ? probe : NO_PROBE,
      connection: needsLogin ? skipped("There are no credentials.") : failed(message),
      initialization: none,
      capabilities: none,
      ...eachList(() => none),
    },
    findings: [],
    toolTokens: null,
    hosts: [],
    error: needsLogin ? { code: "OAUTH_REQUIRED", message: login, details } : { code, message, details },
  };
}

/** The connection itself says whether the address speaks MCP, so no era or transport is missed. */
function probeOf(url: string, seen: Observed, oauth: OAuthProbe, attempts: ProbeAttempt[]): Probe {
  const { initInfo, status, error } = seen;
  if (initInfo) {
    const { protocolVersion, transport: selected, serverVersion: serverInfo, serverCapabilities } = initInfo;
    const initialize = { protocolVersion, serverInfo, capabilities: serverCapabilities };
    return { url, protocolVersion, status: "ready", transport: { selected, attempts }, initialize, oauth };
  }
  const transport = { attempts };
  if (status === "oauth_required") return { url, status, transport, oauth: { ...oauth, required: true } };
  const answered = attempts.some(({ response }) => response);
  return { url, status: answered ? "reachable" : "error", transport, oauth, error: error?.message };
}

function mapValues<T extends object>(object: T, change: (value: T[keyof T]) => unknown): T {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)])) as T;
}

/** The report's own keys and verdicts stay, even if a test credential is a word such as "ready". */
function redacted(report: DoctorReport, redactor: Redactor): DoctorReport {
  const withDetail = <T extends { detail: string }>(part: T): T => ({
    ...part,
    detail: redactor.text(part.detail),
  });
  return {
    ...mapValues(report, (value) => redactor.value(value)),
    status: report.status,
    connection: withDetail(report.connection),
    checks: mapValues(report.checks, withDetail),
    findings: report.findings.map((finding) => ({
      ...finding,
      message: redactor.text(finding.message),
      tools: redactor.value(finding.tools),
    })),
  };
}

/** Looks a server over without calling a tool. The report is redacted. Rejects only when interrupted. */
export async function runDoctor(target: ServerTarget): Promise<DoctorReport> {
  const { binding, label, redactor, timeoutMs, signal } = target;
  const http = "url" in binding.config ? binding.config : undefined;
  // Taken first, since a refresh adds an access token.
  const described = describeTarget(target);
  const [seen, probed] = await Promise.all([
    inspectServer(target).then(connected, (error: unknown) => {
      if (!(error instanceof RunError) || error.category === "cancelled") throw error;
      return unconnected(error, http);
    }),
    http && import("./probe.js").then(({ probeOAuth }) => probeOAuth(http, timeoutMs, signal)),
  ]);
  const probe = probed ? probeOf(label, seen, probed.oauth, probed.attempts) : null;
  return redacted({ target: described, generatedAt: new Date().toISOString(), probe, ...seen }, redactor);
}
