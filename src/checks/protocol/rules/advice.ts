import { LOG_LEVEL_META_KEY } from "@modelcontextprotocol/client";
import { objectAt } from "../../../core/json.js";
import { notApplicable, pass, unlessFaults, violation } from "../../conformance/check.js";
import { type ProtocolCheck, protocolCheck } from "../define.js";
import { callFixtureTool } from "../fixtures.js";
import { type PagedList, readPages, requireList } from "../lists.js";
import { textOf } from "../session.js";
import { NO_SESSION } from "./transport.js";

const BELOW_ERROR: readonly unknown[] = ["debug", "info", "notice", "warning"];

function namesIn({ items }: PagedList): string[] {
  return items.map(({ name }) => textOf(name));
}

export const ADVICE: readonly ProtocolCheck[] = [
  protocolCheck({
    id: "readiness-tool-order-deterministic",
    adviceOnly: true,
    category: "tools",
    era: "modern",
    capability: "tools",
    title: "Tools keep their order",
    description: "The same tools are listed in the same order twice.",
    level: "SHOULD",
    section: "server/tools#capabilities",
    async run(session, signal) {
      const first = namesIn(await requireList(session, "tools", signal));
      const second = namesIn(await readPages(session, "tools", signal));
      if (textOf(first.toSorted()) !== textOf(second.toSorted()))
        return notApplicable("The set of tools changed.");
      if (textOf(first) === textOf(second)) return pass();
      return violation(
        "tools/list changes its order between requests, which defeats a model's prompt cache.",
      );
    },
  }),
  protocolCheck({
    id: "readiness-tool-name-conventions",
    adviceOnly: true,
    category: "tools",
    era: "both",
    capability: "tools",
    title: "Tool names follow the conventions",
    description: "Tool names are unique, and have 1 to 128 letters, digits, `_`, `-` or `.`.",
    level: "SHOULD",
    section: "server/tools#tool-names",
    async run(session, signal) {
      const seen = new Set<string>();
      const faults = namesIn(await requireList(session, "tools", signal)).flatMap((name) => {
        if (seen.has(name)) return `Two tools are named "${name}".`;
        seen.add(name);
        return /^[\w.-]{1,128}$/.test(name)
          ? []
          : `"${name}" is not 1 to 128 letters, digits, "_", "-" or ".".`;
      });
      return unlessFaults(faults);
    },
  }),
  protocolCheck({
    id: "readiness-deprecated-feature-use",
    adviceOnly: true,
    category: "core",
    era: "modern",
    title: "No deprecated feature is used",
    description: "A modern server does not declare `logging`.",
    level: "SHOULD",
    section: "server/utilities/logging",
    run: (session) =>
      session.declares("logging")
        ? violation("The logging capability is deprecated. Log to stderr or OpenTelemetry.")
        : pass(),
  }),
  protocolCheck({
    id: "readiness-log-level-filtering",
    adviceOnly: true,
    category: "core",
    era: "modern",
    title: "Logs keep to the level asked for",
    description: "The log probe, called with the level `error`, logs nothing below it.",
    level: "MAY",
    section: "server/utilities/logging#per-request-log-level",
    async run(session, signal) {
      const { logProbe } = session.options;
      if (!logProbe) return notApplicable("No tool was named.");
      const { exchange } = await callFixtureTool(session, logProbe, signal, {
        _meta: { [LOG_LEVEL_META_KEY]: "error" },
      });
      const levels = exchange.notifications.map(({ params }) => objectAt(params).level);
      const low = levels.find((level) => BELOW_ERROR.includes(level));
      return low ? violation(`A request for the level error got a message of the level ${low}.`) : pass();
    },
  }),
  protocolCheck({
    id: "readiness-protocol-version-header-required",
    adviceOnly: true,
    category: "protocol",
    era: "modern",
    httpOnly: true,
    title: "The version header is required",
    description:
      "A modern request without `MCP-Protocol-Version` is refused. Only a server for clients of 2025-03-26 may serve it.",
    level: "MAY",
    section: "basic/transports/streamable-http#protocol-version-header",
    async run(session, signal) {
      const { result } = await session.probe({ signal, headers: { "MCP-Protocol-Version": undefined } });
      return result ? violation("A request without MCP-Protocol-Version was served.") : pass();
    },
  }),
  // It ends the session, so it stays last.
  protocolCheck({
    id: "readiness-session-termination",
    // The 404 for an ended session is a MUST of the specification, and only advice here.
    adviceOnly: true,
    category: "transport",
    era: "legacy",
    httpOnly: true,
    title: "A session can be ended",
    description: "DELETE gets HTTP 405, or ends the session, whose id then gets 404.",
    level: "SHOULD",
    section: "basic/transports#session-management",
    async run(session, signal) {
      if (session.sessionId === undefined) return NO_SESSION;
      const { status, accepted } = await session.send({}, { signal, verb: "DELETE" });
      if (!accepted)
        return status === 405 ? pass() : violation(`DELETE got HTTP ${status}, not a 2xx or 405.`);
      const after = await session.probe({ signal });
      session.sessionId = undefined;
      if (after.status === 404) return pass();
      return violation(
        `An ended session got HTTP ${after.status}, not the 404 that tells a client to start a new one.`,
      );
    },
  }),
];
