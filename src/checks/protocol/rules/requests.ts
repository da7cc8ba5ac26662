import { PROTOCOL_VERSION_META_KEY } from "@modelcontextprotocol/client";
import { isObject, objectAt } from "../../../core/json.js";
import { METHOD_NOT_FOUND } from "../../../servers/link.js";
import { LATEST_LEGACY_VERSION } from "../../../servers/versions.js";
import {
  type CheckFinding,
  couldNotRun,
  notApplicable,
  pass,
  passWithWarning,
  unlessFaults,
  violation,
} from "../../conformance/check.js";
import { protocolCheck, wrongError } from "../define.js";
import { callFixtureTool } from "../fixtures.js";
import type { CheckSession } from "../session.js";
import type { ExchangeOptions, RpcExchange } from "../wire.js";
import { MISSING_URI } from "./catalog.js";

const HEADER_MISMATCH = { status: 400, code: -32020 };
const UNKNOWN_VERSION = "2099-01-01";
const HTTP = "basic/transports/streamable-http";

function mismatchRefused(
  what: string,
  headers: ExchangeOptions["headers"],
): (session: CheckSession, signal: AbortSignal) => Promise<CheckFinding> {
  return async (session, signal) =>
    unlessFaults(wrongError(session, what, await session.probe({ signal, headers }), HEADER_MISMATCH));
}

export const invalidMethod = protocolCheck({
  id: "protocol-invalid-method-error",
  category: "protocol",
  era: "both",
  title: "An unknown method is an error",
  description: "An unknown method gets error -32601; in the modern era with HTTP 404.",
  level: "MUST",
  section: "basic#error-codes",
  async run(session, signal) {
    const exchange = await session.request("mcp-verdict/no-such-method", {}, { signal });
    const expected = { code: METHOD_NOT_FOUND, status: session.modern ? 404 : undefined };
    return unlessFaults(wrongError(session, "An unknown method", exchange, expected));
  },
});

export const versionHeaderMismatch = protocolCheck({
  id: "modern-protocol-version-header-mismatch",
  category: "protocol",
  era: "modern",
  httpOnly: true,
  title: "A wrong version header is refused",
  description: "An `MCP-Protocol-Version` that differs from the body's gets HTTP 400 with error -32020.",
  level: "MUST",
  section: `${HTTP}#protocol-version-header`,
  async run(session, signal) {
    // The header stays modern, so that a server of both eras cannot take this for a legacy request.
    const _meta = { [PROTOCOL_VERSION_META_KEY]: LATEST_LEGACY_VERSION };
    const exchange = await session.request("server/discover", { _meta }, { signal });
    return unlessFaults(
      wrongError(session, "A version that differs from its header", exchange, HEADER_MISMATCH),
    );
  },
});

export const methodHeaderMismatch = protocolCheck({
  id: "modern-method-header-mismatch",
  category: "protocol",
  era: "modern",
  httpOnly: true,
  title: "A wrong method header is refused",
  description: "An `Mcp-Method` that differs from the body's gets HTTP 400 with error -32020.",
  level: "MUST",
  section: `${HTTP}#server-validation`,
  run: mismatchRefused("A wrong Mcp-Method", { "Mcp-Method": "tools/list" }),
});

/** A request with a wrong `Mcp-Name` that does no harm if the server serves it all the same. */
async function misnamed(session: CheckSession, signal: AbortSignal): Promise<RpcExchange> {
  const options = { signal, headers: { "Mcp-Name": "mcp-verdict-another-name" } };
  const [call] = session.options.fixtures?.toolCalls ?? [];
  if (session.declares("prompts"))
    return session.request("prompts/get", { name: "mcp-verdict-no-such-prompt" }, options);
  if (call && !session.declares("resources"))
    return (await callFixtureTool(session, call, signal, options)).exchange;
  return session.request("resources/read", { uri: MISSING_URI }, options);
}

export const nameHeaderMismatch = protocolCheck({
  id: "modern-name-header-mismatch",
  category: "protocol",
  era: "modern",
  httpOnly: true,
  title: "A wrong name header is refused",
  description: "An `Mcp-Name` that differs from the body's gets HTTP 400 with error -32020.",
  level: "MUST",
  section: `${HTTP}#server-validation`,
  async run(session, signal) {
    const exchange = await misnamed(session, signal);
    if (exchange.error?.code === METHOD_NOT_FOUND && !session.declares(exchange.method.replace(/\/.*/, ""))) {
      return notApplicable("Only a tool call could show it. Name a tool with --fixture-tool (fixtures).");
    }
    return unlessFaults(wrongError(session, "A wrong Mcp-Name", exchange, HEADER_MISMATCH));
  },
});

export const missingMethodHeader = protocolCheck({
  id: "modern-missing-method-header-rejected",
  category: "protocol",
  era: "modern",
  httpOnly: true,
  title: "A missing method header is refused",
  description: "A request without `Mcp-Method` gets HTTP 400 with error -32020.",
  level: "MUST",
  section: `${HTTP}#server-validation`,
  run: mismatchRefused("A request without Mcp-Method", { "Mcp-Method": undefined }),
});

export const headerNamesCaseInsensitive = protocolCheck({
  id: "modern-header-names-case-insensitive",
  category: "protocol",
  era: "modern",
  httpOnly: true,
  title: "Header names may be in any case",
  description: "A request is served however the names of its headers are capitalised.",
  level: "MUST",
  section: `${HTTP}#case-sensitivity`,
  async run(session, signal) {
    const headers = {
      "Mcp-Method": undefined,
      "MCP-Protocol-Version": undefined,
      "mCP-mETHOD": "server/discover",
      "mcp-pROTOCOL-vERSION": session.version,
    };
    const exchange = await session.probe({ signal, headers });
    return exchange.result
      ? pass()
      : violation(`Header names in mixed case got ${session.describe(exchange)}.`);
  },
});

async function askUnknownVersion(session: CheckSession, signal: AbortSignal): Promise<CheckFinding> {
  const _meta = { [PROTOCOL_VERSION_META_KEY]: UNKNOWN_VERSION };
  const headers = { "MCP-Protocol-Version": UNKNOWN_VERSION };
  const exchange = await session.request("server/discover", { _meta }, { signal, headers });
  const [fault] = wrongError(session, `Version ${UNKNOWN_VERSION}`, exchange, { status: 400, code: -32022 });
  if (fault) return violation(fault);
  const { supported } = objectAt(exchange.error?.data);
  return Array.isArray(supported) && supported.length > 0
    ? pass()
    : violation("Error -32022 lists no versions in data.supported.");
}

export const unsupportedVersion = protocolCheck({
  id: "modern-unsupported-version-error",
  category: "protocol",
  era: "modern",
  title: "An unknown version is refused",
  description:
    "An unknown version gets HTTP 400 with error -32022, whose `data.supported` lists the known ones.",
  level: "MUST",
  section: "basic/versioning#protocol-version-negotiation",
  async run(session, signal) {
    const finding = await askUnknownVersion(session, signal);
    if (finding.kind === "pass" || session.wire.url) return finding;
    // The official SDK reads the version only from a process's first request, which is where clients negotiate.
    const atStart = await askUnknownVersion(await session.another(), signal);
    return atStart.kind === "pass"
      ? passWithWarning("The process refuses an unknown version only in its first request.")
      : atStart;
  },
});

export const undeclaredCapability = protocolCheck({
  id: "modern-undeclared-capability-error",
  category: "protocol",
  era: "modern",
  title: "An undeclared capability is not relied on",
  description:
    "The input probe, called with no client capabilities, gets HTTP 400 with error -32021 and `data.requiredCapabilities`.",
  level: "MUST",
  section: "basic#meta",
  async run(session, signal) {
    const probe = session.options.inputRequiredProbe;
    if (!probe)
      return notApplicable(
        "No tool was named. Name one that asks for input with --input-required-tool (inputRequiredProbe).",
      );
    const { exchange } = await callFixtureTool(session, probe, signal);
    const name = `Tool "${probe.toolName}"`;
    if (Object.keys(objectAt(exchange.result?.inputRequests)).length > 0) {
      return violation(
        `${name} asked for input of a client that declared no capabilities, and did not answer error -32021.`,
      );
    }
    if (exchange.result || exchange.error?.code === -32602) {
      return couldNotRun(
        `${name} got ${session.describe(exchange)} and asked for no input. Name a call that does.`,
      );
    }
    const [fault] = wrongError(session, name, exchange, { status: 400, code: -32021 });
    if (fault) return violation(fault);
    return isObject(objectAt(exchange.error?.data).requiredCapabilities)
      ? pass()
      : violation("Error -32021 has no data.requiredCapabilities.");
  },
});

export const removedMethods = protocolCheck({
  id: "modern-removed-methods-not-found",
  category: "protocol",
  era: "modern",
  title: "Removed methods are gone",
  description:
    "`ping`, `logging/setLevel` and `resources/(un)subscribe` get HTTP 404 with error -32601; so does `initialize` on an HTTP server with no legacy side.",
  level: "MUST",
  section: `${HTTP}#protocol-version-header`,
  async run(session, signal) {
    const removed = {
      ping: {},
      "logging/setLevel": { level: "info" },
      "resources/subscribe": { uri: MISSING_URI },
      "resources/unsubscribe": { uri: MISSING_URI },
      // Elsewhere it may open the legacy era, or get an error of the server's choice.
      ...(session.modernOnly && session.wire.url && { initialize: session.initializeParams() }),
    };
    const faults = Object.entries(removed).map(async ([method, params]) =>
      wrongError(session, method, await session.request(method, params, { signal }), {
        status: 404,
        code: METHOD_NOT_FOUND,
      }),
    );
    return unlessFaults((await Promise.all(faults)).flat());
  },
});
