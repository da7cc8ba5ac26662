import { expect, test } from "vitest";
import { ended, hubFor, P, startBackends } from "../hub/worker-support.js";

const sourceWith = (each: string) => `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - { each: ${each}, prompt: "{{request}}", calls: [{ tool: get }] }
`;

test("a hub runs the rows that a suite holds, and reads no table from its own disk", async () => {
  const { api } = await hubFor(await startBackends());
  const save = (each: string) =>
    api.post(`${P}/eval-suites/from-file`, { source: sourceWith(each), file: "s.yaml" });
  await expect(save("package.json")).rejects.toThrow("it was not sent with the suite");
  const { suite } = await save("[{ request: get }, { request: Hello }]");
  const run = `${P}/eval-runs/${(await api.post(`${P}/eval-runs`, { suiteId: suite.id })).runId}`;
  expect(await ended(api, run)).toMatchObject({ result: "failed", summary: { passed: 1, failed: 1 } });
  const { items } = await api.get(`${run}/iterations`);
  expect(items.map(({ row }) => `${row.line}.${row.part}`)).toEqual(["4.1", "4.2"]);
});
