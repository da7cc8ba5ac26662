import { McpServer } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { CELLARS, official } from "../servers/support.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { ended, hubFor, launch, outcomes, startBackends } from "./worker-support.js";

const text = (value) => ({ content: [{ type: "text", text: value }] });

async function hubWith({ url }) {
  const place = await startBackends();
  const { api } = await hubFor({ ...place, server: { ...place.server, url } });
  return { api, model: place.model };
}

test("a hosted run under an editor's template does not offer the hub's folder as a root", async () => {
  const mcp = new McpServer({ name: "jars", version: "1" });
  mcp.registerTool("folders", {}, async ({ mcpReq }) => {
    const { roots } = await mcpReq.send({ method: "roots/list" });
    return text(`${roots.length} open`);
  });
  const { api } = await hubWith(await official(() => mcp, "legacy"));
  const source = suite([testCase("c", [prompt("folders"), answers("0 open")])]);
  const path = await launch(api, source, { namedHostId: "vscode" });
  await ended(api, path);
  expect(await outcomes(api, path)).toEqual(["passed"]);
  expect(JSON.stringify(await api.get(`${path}/report`))).toContain("asked for roots and got none");
});

test("a hosted run shows the instructions and the current tool list", async () => {
  const { api, model } = await hubWith(await CELLARS["HTTP 2026"]());
  const path = await launch(api, suite([testCase("c", [prompt("open; count"), answers("did count")])]));
  await ended(api, path);
  expect(await outcomes(api, path)).toEqual(["passed"]);
  expect(model.requests.map(({ tools }) => tools.length)).toEqual([3, 6, 6]);
  expect(model.requests[0].system).toContain("Mind the steps.");
});

test("a hosted run follows a case's mocks, ifAsked, tools and execute", async () => {
  const place = await startBackends();
  const { api } = await hubFor(place);
  const own = { ifAsked: "put", execute: "readOnly", tools: ["get", "put"], calls: [{ tool: "put" }] };
  const mocks = [{ tool: "get", result: "two" }];
  const path = await launch(api, suite([testCase("c", [prompt("get")], { ...own, mocks })]));
  await ended(api, path);
  expect([await outcomes(api, path), place.server.calls]).toEqual([["passed"], []]);
  const { metadata, run } = await api.get(`${path}/report`);
  expect([metadata.cases[0].passedAfterAsking, run.calls]).toMatchObject([1, { mocked: 1, unsent: 1 }]);
});
