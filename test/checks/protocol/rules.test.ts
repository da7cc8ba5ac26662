import { expect, test } from "vitest";
import { PROTOCOL_CHECKS } from "../../../src/checks/protocol/suite.js";
import { error, FIXTURES, KEY, log, soundServer } from "./sound-server.js";
import { check } from "./support.js";

const WIRE = "wire-schema-valid";

/** Changes the successful results of one method, in one era or both. */
const result =
  (method, change, era = undefined) =>
  (request, out) => {
    if (request.method === method && out.reply?.result && era !== (request.modern ? "legacy" : "modern"))
      change(out.reply.result, request, out);
  };
const modern = (method, change) => result(method, change, "modern");
/** Changes the response to the requests that `test` picks. */
const when = (test, changes) => (request, out) =>
  void (test(request, out) && Object.assign(out, typeof changes === "function" ? changes(request) : changes));
const replying =
  (reply, status = 200) =>
  ({ id }) => ({ status, reply: { jsonrpc: "2.0", id, ...reply } });
const served = replying({
  result: {
    resultType: "complete",
    ttlMs: 0,
    cacheScope: "private",
    supportedVersions: [],
    capabilities: {},
    messages: [],
  },
});
const method = (name) => (request) => request.method === name;
const code = (wanted) => (_request, out) => out.reply?.error?.code === wanted;
const countSchema = (change) =>
  modern("tools/list", ({ tools }) => tools[0].name === "count" && change(tools[0].inputSchema));
const listening = (change) => modern("subscriptions/listen", (_result, _request, out) => change(out));
const changed = (list, params) => ({ jsonrpc: "2.0", method: `notifications/${list}/list_changed`, params });
const missing = ({ method, params }) => method === "resources/read" && params.uri !== "jar://1";
const overlapping = () => {
  let firstPages = 0;
  return ({ modern, method, params }) =>
    !modern && method === "tools/list" && !params.cursor && ++firstPages === 3;
};
const header =
  (name, keep) =>
  ({ modern, headers, method }) =>
    modern && method === "server/discover" && keep(headers[name]);

/** A check, a way to break its rule, and the other checks whose rules that way cannot help breaking. */
const BREAKS = [
  ["server-initialize", result("initialize", (it) => (it.protocolVersion = "2025-12-01"))],
  ["server-initialize", result("initialize", (it) => delete it.serverInfo), WIRE],
  [
    "modern-client-handshake",
    modern("server/discover", (it) => (it.supportedVersions = [])),
    "modern-server-discover",
  ],
  [
    "ping",
    when(
      (request, out) => request.method === "ping" && !request.modern && out.reply,
      replying(error(-32601)),
    ),
  ],
  [
    "logging-set-level",
    when((request) => request.method === "logging/setLevel" && !request.modern, replying(error(-32601))),
  ],
  ["capabilities-consistent", result("initialize", (it) => delete it.capabilities.resources)],
  ["tools-list", result("tools/list", (it) => delete it.tools[2]?.inputSchema), WIRE],
  ["tools-input-schemas-valid", countSchema((it) => delete it.type), WIRE],
  ["tools-input-schemas-valid", countSchema((it) => (it.required = "shelf"))],
  ["tools-input-schemas-valid", countSchema((it) => (it.properties.lid = { type: "bool" }))],
  [
    "tools-input-schemas-valid",
    countSchema((it) => (it.properties.lid = { type: "string", required: true })),
  ],
  ...[
    { type: "string", "x-mcp-header": "Two words" },
    { type: "string", "x-mcp-header": "SHELF" },
    { type: "number", "x-mcp-header": "Weight" },
    { type: "array", items: { type: "string", "x-mcp-header": "Item" } },
  ].map((schema) => [
    "tools-x-mcp-header-declarations-valid",
    countSchema((it) => (it.properties.default = schema)),
  ]),
  [
    "modern-tool-output-schema-conformant",
    modern("tools/call", (it) => (it.structuredContent.jars = "four")),
  ],
  [
    "modern-tool-output-schema-conformant",
    result("tools/call", (it) => delete it.structuredContent, "legacy"),
  ],
  ["prompts-list", result("prompts/list", (it) => it.prompts.push({})), WIRE],
  ["resources-list", result("resources/list", (it) => delete it.resources[0].name), WIRE],
  ["resources-list", result("resources/templates/list", (it) => delete it.resourceTemplates[0].name), WIRE],
  ["modern-resource-not-found-invalid-params", when(missing, replying(error(-32002)))],
  [
    "modern-resource-read-no-empty-contents",
    when(
      missing,
      replying({ result: { resultType: "complete", ttlMs: 0, cacheScope: "public", contents: [] } }),
    ),
    "modern-resource-not-found-invalid-params",
  ],
  ["completion-complete", when(method("completion/complete"), replying(error(-32601)))],
  ["modern-server-discover", modern("server/discover", (it) => delete it._meta[`${KEY}serverInfo`].version)],
  ["modern-result-type-present", modern("prompts/list", (it) => delete it.resultType), WIRE],
  ["modern-cacheable-result-hints", modern("server/discover", (it) => delete it.ttlMs)],
  ["modern-cache-hint-coverage", modern("resources/read", (it) => delete it.cacheScope), WIRE],
  ["modern-cache-hint-values-valid", modern("server/discover", (it) => (it.ttlMs = -1))],
  ["modern-cache-hint-values-valid", modern("server/discover", (it) => (it.cacheScope = "shared"))],
  [
    "modern-cache-scope-stable-across-pages",
    modern("tools/list", (it) => it.nextCursor && Object.assign(it, { cacheScope: "public" })),
  ],
  [
    "protocol-invalid-method-error",
    when(({ method, modern }) => !modern && /no-such/.test(method), replying(error(-32602))),
  ],
  ["protocol-invalid-method-error", when(({ method }) => /no-such/.test(method), { status: 200 })],
  [
    "modern-protocol-version-header-mismatch",
    when(({ params }) => params._meta?.[`${KEY}protocolVersion`] === "2025-11-25", served),
  ],
  [
    "modern-method-header-mismatch",
    when(
      header("mcp-method", (value) => value === "tools/list"),
      served,
    ),
  ],
  ["modern-name-header-mismatch", when(({ headers }) => /another/.test(headers["mcp-name"]), served)],
  [
    "modern-missing-method-header-rejected",
    when(
      header("mcp-method", (value) => !value),
      served,
    ),
  ],
  [
    "modern-header-names-case-insensitive",
    when(
      ({ rawHeaders, headers }) => headers["mcp-method"] && !rawHeaders.includes("Mcp-Method"),
      replying(error(-32020), 400),
    ),
  ],
  ["modern-unsupported-version-error", when(code(-32022), replying(error(-32022), 400))],
  [
    "modern-undeclared-capability-error",
    when(
      code(-32021),
      replying({
        result: { resultType: "input_required", inputRequests: { roots: { method: "roots/list" } } },
      }),
    ),
  ],
  ["modern-removed-methods-not-found", when(({ method, modern }) => modern && method === "ping", served)],
  ["localhost-host-rebinding-rejected", when(({ modern }, out) => modern && out.status === 403, served)],
  [
    "localhost-host-rebinding-rejected",
    when(({ modern }, out) => !modern && out.status === 403, { status: 400 }),
  ],
  [
    "localhost-host-rebinding-rejected",
    when(({ headers }) => headers.host.endsWith(".invalid"), { status: 200 }),
  ],
  ["localhost-host-valid-accepted", when(({ headers }) => headers.origin, { status: 403 })],
  ["server-sse-polling-session", when(({ modern }, out) => !modern && out.status === 400, { status: 404 })],
  ["server-accepts-multiple-post-streams", when(overlapping(), { status: 409, stream: false })],
  ["server-sse-streams-functional", when(overlapping(), { reply: undefined })],
  ["notification-post-accepted", when(method("notifications/initialized"), { status: 200 })],
  ["notification-post-accepted", when(method("notifications/initialized"), { reply: {} })],
  ["get-stream-or-405", when(({ verb }) => verb === "GET", { status: 404 })],
  ["session-id-visible-ascii", when(method("initialize"), { headers: { "mcp-session-id": "session 1" } })],
  [
    "modern-subscription-ack-precedes-notifications",
    listening(({ before }) => before.unshift(changed("tools", before[0].params))),
  ],
  [
    "modern-subscription-filter-and-tagging",
    listening(({ before }) => before.push(changed("prompts", before[0].params))),
  ],
  ["modern-subscription-filter-and-tagging", listening(({ before }) => before.push(changed("tools", {})))],
  ["modern-subscription-graceful-close", listening((out) => delete out.reply)],
  [
    "modern-logs-require-log-level",
    modern("tools/call", (_it, _request, out) => out.before.push(log("error"))),
  ],
  [
    "post-response-content-type",
    when(({ method, modern }) => modern && method === "prompts/list", {
      headers: { "content-type": "text/plain" },
    }),
  ],
  ["modern-no-session-id", when(({ modern }) => modern, { headers: { "mcp-session-id": "1" } })],
  [WIRE, result("tools/call", (it) => it.content.push({ type: "text" }), "legacy")],
  [WIRE, modern("prompts/get", (it) => it.messages.push({ role: "system" }))],
  [WIRE, result("prompts/list", (_it, _request, out) => delete out.reply.jsonrpc)],
  [WIRE, result("ping", (_it, _request, out) => out.before.push(log("loud")))],
  [
    WIRE,
    modern("prompts/list", (_it, _request, out) =>
      out.before.push({ jsonrpc: "2.0", id: "a", method: "ping" }),
    ),
  ],
  [
    "readiness-tool-order-deterministic",
    ((flip) => modern("tools/list", (it) => it.tools.length > 1 && flip.length++ && it.tools.reverse()))([]),
  ],
  [
    "readiness-tool-name-conventions",
    result("tools/list", (it) => it.nextCursor || Object.assign(it.tools[2], { name: "wipe all" })),
  ],
  ["readiness-deprecated-feature-use", modern("server/discover", (it) => (it.capabilities.logging = {}))],
  [
    "readiness-log-level-filtering",
    modern("tools/call", (_it, _request, out) => out.before[0] && out.before.push(log("debug"))),
  ],
  [
    "readiness-protocol-version-header-required",
    when(
      header("mcp-protocol-version", (value) => !value),
      served,
    ),
  ],
  [
    "readiness-session-termination",
    when(({ modern }, out) => !modern && out.status === 404, { status: 400 }),
  ],
];

test("a sound server passes all 44 checks, with none skipped and no advice", async () => {
  const { url } = await soundServer();
  const found = await check({ url }, FIXTURES);
  expect([found.problems, found.skipped, found.warned]).toEqual([[], [], []]);
  expect(found).toMatchObject({
    outcome: "passed",
    summary: "44 passed",
    protocolVersions: ["2026-07-28", "2025-11-25"],
  });
});

test.each(BREAKS)("%s notices a server that breaks just its rule (%#)", async (id, change, ...others) => {
  const { url } = await soundServer(change);
  const { failed, warned, unmeasured, outcome, problems } = await check({ url }, FIXTURES);
  const must = PROTOCOL_CHECKS.find((each) => each.id === id).spec.level === "MUST";
  expect({ failed: failed.sort(), warned, unmeasured, outcome }, problems.join("\n")).toEqual({
    failed: must ? [id, ...others].sort() : [],
    warned: must ? [] : [id],
    unmeasured: [],
    outcome: must ? "failed" : "passed",
  });
});

test("every check has a way to break it above", () => {
  expect([...new Set(BREAKS.map(([id]) => id))]).toEqual(PROTOCOL_CHECKS.map(({ id }) => id));
});
