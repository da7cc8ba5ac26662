import { LOG_LEVEL_META_KEY, SERVER_INFO_META_KEY } from "@modelcontextprotocol/client";
import { PROTOCOL_VERSIONS } from "../../../core/conformance.js";
import { isObject, type JsonObject, objectAt } from "../../../core/json.js";
import { plural } from "../../../core/text.js";
import { LISTS } from "../../../servers/pages.js";
import { MODERN_VERSION } from "../../../servers/versions.js";
import {
  couldNotRun,
  notApplicable,
  pass,
  passWithWarning,
  unlessFaults,
  violation,
} from "../../conformance/check.js";
import { protocolCheck, withoutText } from "../define.js";
import { callFixtureTool, fixtureCalls, unfinished } from "../fixtures.js";
import { listing, readAllLists, requireList } from "../lists.js";
import { type CheckSession, textOf } from "../session.js";

const LEGACY_VERSIONS: readonly unknown[] = ["2024-11-05", ...PROTOCOL_VERSIONS.slice(0, -1)];

export const serverInitialize = protocolCheck({
  id: "server-initialize",
  category: "core",
  era: "legacy",
  title: "The handshake completes",
  description:
    "`initialize` is answered with a known version, capabilities, and the server's name and version.",
  level: "MUST",
  section: "basic/lifecycle#initialization",
  run({ greeting: { protocolVersion, capabilities, serverInfo } }) {
    if (!LEGACY_VERSIONS.includes(protocolVersion)) {
      return violation(`initialize chose ${textOf(protocolVersion)}, which is no revision with a handshake.`);
    }
    if (!isObject(capabilities)) return violation("The result of initialize has no capabilities.");
    const missing = withoutText(objectAt(serverInfo), "name", "version");
    return missing
      ? violation(`The serverInfo of initialize has no ${missing}.`)
      : pass({ protocolVersion, serverInfo });
  },
});

export const modernClientHandshake = protocolCheck({
  id: "modern-client-handshake",
  category: "core",
  era: "modern",
  title: "Discovery offers the version in use",
  description:
    "`server/discover` lists the version that it was asked in. A server that gives no name gets a warning.",
  level: "MUST",
  section: "basic/versioning#protocol-version-negotiation",
  run({ greeting }) {
    const { supportedVersions } = greeting;
    if (!(Array.isArray(supportedVersions) && supportedVersions.includes(MODERN_VERSION))) {
      return violation(
        `server/discover answered in ${MODERN_VERSION}, but does not list it in supportedVersions.`,
      );
    }
    const serverInfo = objectAt(greeting._meta)[SERVER_INFO_META_KEY];
    if (serverInfo === undefined)
      return passWithWarning(`server/discover has no _meta["${SERVER_INFO_META_KEY}"].`);
    return pass({ supportedVersions, serverInfo });
  },
});

export const ping = protocolCheck({
  id: "ping",
  category: "core",
  era: "legacy",
  title: "A ping is answered",
  description: "`ping` gets an empty result.",
  level: "MUST",
  section: "basic/utilities/ping#behavior-requirements",
  async run(session, signal) {
    const { _meta, ...rest } = session.resultOf(await session.request("ping", {}, { signal }));
    return Object.keys(rest).length === 0 ? pass() : violation("The result of ping is not empty.", rest);
  },
});

export const loggingSetLevel = protocolCheck({
  id: "logging-set-level",
  category: "core",
  era: "legacy",
  capability: "logging",
  title: "The log level can be set",
  description: "A server that declares `logging` accepts the level `info`.",
  level: "MUST",
  section: "server/utilities/logging#setting-log-level",
  async run(session, signal) {
    session.resultOf(await session.request("logging/setLevel", { level: "info" }, { signal }));
    return pass();
  },
});

async function completable(session: CheckSession, signal: AbortSignal): Promise<JsonObject | undefined> {
  for (const { name, arguments: list } of (await requireList(session, "prompts", signal)).items) {
    const argument = Array.isArray(list) ? objectAt(list[0]).name : undefined;
    if (name && argument)
      return { ref: { type: "ref/prompt", name }, argument: { name: argument, value: "" } };
  }
  for (const { uriTemplate: uri } of (await requireList(session, "resourceTemplates", signal)).items) {
    const name = /\{[+#./;?&]?([\w.%]+)/.exec(textOf(uri))?.[1];
    if (name) return { ref: { type: "ref/resource", uri }, argument: { name, value: "" } };
  }
  return undefined;
}

export const completionComplete = protocolCheck({
  id: "completion-complete",
  category: "core",
  era: "both",
  capability: "completions",
  title: "An argument can be completed",
  description: "Completing the first argument of a prompt or resource template gives a list of values.",
  level: "MUST",
  section: "server/utilities/completion#completion-results",
  async run(session, signal) {
    const params = await completable(session, signal);
    if (!params) return notApplicable("No prompt or resource template has an argument to complete.");
    const { completion } = session.resultOf(await session.request("completion/complete", params, { signal }));
    if (Array.isArray(objectAt(completion).values)) return pass();
    return violation("The result of completion/complete has no completion.values array.", params);
  },
});

export const capabilitiesConsistent = protocolCheck({
  id: "capabilities-consistent",
  category: "core",
  era: "both",
  title: "What is offered is declared",
  description: "A server that lists tools, prompts or resources declares that capability.",
  level: "MUST",
  section: "server/tools#capabilities",
  async run(session, signal) {
    const faults: string[] = [];
    for (const name of ["tools", "prompts", "resources"] as const) {
      if (session.declares(name)) continue;
      const { items, fault } = await listing(session, name, signal);
      if (fault?.finding.kind === "could-not-run") throw fault;
      if (items.length === 0) continue;
      faults.push(
        `${LISTS[name].method} has ${plural(items.length, "entry", "entries")}, but "${name}" is not declared.`,
      );
    }
    return unlessFaults(faults);
  },
});

export const logsRequireLevel = protocolCheck({
  id: "modern-logs-require-log-level",
  category: "core",
  era: "modern",
  title: "Nothing is logged unasked",
  description:
    "A request without a log level gets no log message. It takes a log probe or a fixture tool to pass.",
  level: "MUST",
  section: "server/utilities/logging#per-request-log-level",
  async run(session, signal) {
    const { logProbe } = session.options;
    const called = logProbe
      ? [await callFixtureTool(session, logProbe, signal)]
      : await fixtureCalls(session, signal);
    const faults = (await readAllLists(session, signal))
      .filter(({ sent }) => !(LOG_LEVEL_META_KEY in objectAt(sent, "params", "_meta")))
      .filter(({ notifications }) => notifications.some(({ method }) => method === "notifications/message"))
      .map(({ method }) => `${method} had no log level, and got a log message.`);
    if (faults.length > 0) return unlessFaults(faults);
    const [first] = called;
    if (!first) return notApplicable("No tool was named. Name one that logs with --log-tool (logProbe).");
    const fault = logProbe && unfinished(session, first);
    return fault ? couldNotRun(fault) : pass();
  },
});
