import { expect, onTestFinished, test } from "vitest";
import { asks, patterned, TOOLS, table, v3 } from "../support/auto.js";
import { startMcpServer } from "../support/mcp-server.js";
import { startModelApi } from "../support/model-api.js";
import { ended, hubFor, launch } from "./worker-support.js";

test("a hosted run stores the later rounds of auto, and its summary agrees with its verdict", async () => {
  const [server, model] = await Promise.all([startMcpServer(TOOLS), startModelApi(patterned())]);
  onTestFinished(async () => void (await Promise.all([server.close(), model.close()])));
  const { api } = await hubFor({ server, model });
  const known = { ...asks("k", "f"), knownFailure: true };
  const path = await launch(api, v3([asks("a", "fp", "put"), known, table("t", ["p", "fp list"])]));
  const run = await ended(api, path);
  expect(run).toMatchObject({
    result: "passed",
    summary: { planned: 21, passed: 15, failed: 6, unmeasured: 0 },
  });
  const { items } = await api.get(`${path}/iterations`);
  expect(items.map(({ testCaseId }) => testCaseId).join("")).toBe("aaaakkkktt" + "aaaattt" + "tttt");
  expect(items.at(-1)).toMatchObject({ iterationNumber: 16, expectedToolCalls: [{ toolName: "list" }] });
  expect((await api.get(`${path}/decision-summary`)).verdict).toBe("passed");

  const pooled = await launch(
    api,
    v3([asks("b", "p"), asks("c", "f")], { minPassRate: 0.5, iterations: 1 }),
    {
      iterationOverride: "auto",
    },
  );
  expect(await ended(api, pooled)).toMatchObject({ result: "passed", summary: { planned: 5 } });
  expect((await api.get(`${pooled}/decision-summary`)).verdict).toBe("passed");
});
