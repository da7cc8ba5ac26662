import { expect, test } from "vitest";
import { runSuiteFile } from "../../src/sdk/index.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { called, prompt, suite, testCase } from "../support/suite.js";
import { ended, hubFor, launch, startBackends } from "./worker-support.js";

const LEDGER = {
  name: "ledger",
  description: "Lists the jars.",
  ...READ_ONLY,
  run: () => "jar ".repeat(15_000),
};

test("under a checked host, a hosted run shows the model what a local one does, and stores it", async () => {
  const backends = await startBackends([LEDGER]);
  const { server, model } = backends;
  const { api } = await hubFor(backends);
  const asked = () =>
    model.requests.splice(0).map(({ system, tools, results }) => ({ system, tools, results }));
  const told = ({ transcript }) =>
    transcript.map(({ kind, toolName, calledAs, cut }) => ({ kind, toolName, calledAs, cut }));
  for (const [host, text, calledAs] of [
    ["claude-code", 'ToolSearch {"query": "jars"}; mcp__jars__ledger', "mcp__jars__ledger"],
    ["gemini-cli", "mcp_jars_ledger", "mcp_jars_ledger"],
  ]) {
    const source = suite([testCase("c", [prompt(text), called("ledger")])]);
    const local = await runSuiteFile(source, {
      servers: server.servers,
      inference: model.inference,
      hostTemplateId: host,
    });
    const locally = asked();
    const path = await launch(api, source, { namedHostId: host });
    expect(await ended(api, path)).toMatchObject({ result: "passed", target: { host } });
    expect(asked()).toEqual(locally);

    const { metadata } = await api.get(`${path}/report?transcripts=true`);
    const entries = told(metadata.cases[0].iterations[0]);
    expect(entries).toEqual(told(local.cases[0].iterations[0]));
    expect(entries.find(({ kind }) => kind === "call")).toMatchObject({ calledAs, cut: { length: 60_000 } });
    expect(metadata.warnings).toEqual(local.warnings);
  }
});
