import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { VERSION } from "../../src/core/version.js";
import { HOST_TEMPLATES, hostTemplate, visibleTools } from "../../src/servers/hosts.js";
import { call, connect, httpPantry, pantry, refusal, said } from "./support.js";

const named = (...names) => names.map((name) => ({ name }));
const names = (tools) => tools.map(({ name }) => name).join(" ");

test("all pages are read, and each host shows its model its own share", async () => {
  const widgetOnly = { name: "b", _meta: { ui: { visibility: ["app"] } } };
  const both = { name: "e", _meta: { ui: { visibility: ["app", "model"] } } };
  const pages = {
    0: { tools: [{ name: "a" }, widgetOnly], nextCursor: "x" },
    x: { tools: named("c", "d"), nextCursor: "y" },
    y: { tools: [both], nextCursor: null },
  };
  const server = await connect(pantry({ pages }));
  expect(names(server.tools)).toBe("a b c d e");
  const seenBy = (id) => names(visibleTools(server, id && hostTemplate(id)));
  expect([undefined, "vscode", "cursor", "slack"].map(seenBy)).toEqual(["a c d e", "a b c d e", "a b", "a"]);
});

test("odd tools keep their names and schemas, and what cannot be used is named", async () => {
  const odd = [
    ...named("jar.list", "jar_list", "j".repeat(70), "__proto__"),
    {
      name: "either",
      inputSchema: { $schema: "x", oneOf: [{}] },
      outputSchema: { properties: {} },
      icons: [],
    },
  ];
  const deep = { name: "deep", inputSchema: JSON.parse("[".repeat(300) + "]".repeat(300)) };
  const tools = [null, ...odd, { name: "jar.list", title: "again" }, deep, { name: "last", description: 4 }];
  const server = await connect(pantry({ pages: { 0: { tools } } }));
  expect(server.tools).toEqual(
    [...odd, { name: "jar.list", title: "again" }, { name: "last" }].map((tool) => ({
      ...tool,
      server: "pantry",
    })),
  );
  const message = expect.stringMatching(/without a name.*"deep".*description of "last"/);
  expect(server.incidents).toEqual([{ kind: "notice", message }]);
});

test("a server without the tools capability has none", async () => {
  expect((await connect(pantry({ capabilities: {} }))).tools).toEqual([]);
});

test.each([
  [{ pages: { 0: { tools: [], nextCursor: "x" }, x: { tools: [], nextCursor: "x" } } }, "never ends"],
  [{ endless: true }, "limit of 1000 pages"],
  [{ pages: { 0: { tools: Array(10_001).fill(0) } } }, "limit of 10000 tools"],
  [{ pages: { 0: {} } }, 'without a "tools" list'],
  [{ ignores: "tools/list", exitsOnUnknown: true }, "exited with status 1"],
])("a broken list is refused (%#)", async (options, reason) => {
  const error = await refusal(pantry(options));
  expect(error).toMatchObject({ code: "TOOL_CATALOG_FAILED", message: expect.stringContaining(reason) });
});

test("the default identity is ours, with widgets and no questions", async () => {
  const server = await connect(pantry());
  const { clientInfo, capabilities } = JSON.parse(await said(server, "hello"));
  expect(clientInfo).toEqual({ name: "mcp-verdict", version: VERSION });
  expect(capabilities).toEqual({
    extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
  });
  expect(server.interactive).toBe(false);
});

test.each(HOST_TEMPLATES)("host $id presents itself as its template says", async (host) => {
  const { url, seen } = await httpPantry();
  await connect({ url }, { host }).catch(() => {});
  expect(seen.find(({ message }) => message.method === "initialize").message.params).toEqual({
    clientInfo: host.clientInfo ?? { name: "mcp-verdict", version: VERSION },
    capabilities: host.capabilities,
    protocolVersion: host.protocolVersions?.find((version) => version < "2026") ?? "2025-11-25",
  });
});

test("a host refuses a protocol version that it does not speak", async () => {
  const error = await refusal(pantry({ version: "2025-11-25" }), { host: hostTemplate("goose") });
  expect(error.message).toContain("not supported: 2025-11-25");
});

test("an unknown host is a usage error that lists the known ones", () => {
  const message = expect.stringMatching(/Did you mean "cursor".*opencode/);
  expect(() => hostTemplate("curser")).toThrow(
    expect.objectContaining({ code: "HOST_TEMPLATE_UNKNOWN", category: "usage", message }),
  );
});

test("a host without questions gains none from inputAnswers", async () => {
  const server = await connect(pantry(), { host: hostTemplate("claude"), offerElicitation: true });
  expect(server.interactive).toBe(false);
  expect(server.incidents[0].message).toContain("inputAnswers are not used");
});

test("the working folder is the root, sampling is refused, and overlapping calls get their own answers", async () => {
  const server = await connect(pantry(), { host: hostTemplate("vscode") });
  expect(JSON.parse(await said(server, "ask", { method: "roots/list" })).roots).toEqual([
    { uri: pathToFileURL(process.cwd()).href, name: basename(process.cwd()) },
  ]);
  const sampling = { method: "sampling/createMessage", params: { messages: [], maxTokens: 1 } };
  expect(await said(server, "ask", sampling)).toContain("runs no sampling requests");
  const params = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
  const ask = (inputAnswers) =>
    call(server, "ask", { method: "elicitation/create", params }, { inputAnswers });
  const answers = await Promise.all([ask(), ask([{ action: "accept" }]), ask([{ action: "cancel" }]), ask()]);
  expect(answers.map(({ questions }) => questions)).toEqual(
    ["decline", "accept", "cancel", "decline"].map((action) => [{ message: "Sure?", action }]),
  );
});
