import { expect, test } from "vitest";
import { ended, hubFor, P, register, startBackends } from "./worker-support.js";

const source = `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - { title: Читает, prompt: get, calls: [{ tool: get }], answer: found }
  - steps: [{ toolName: get }, { assertion: { type: noToolErrors } }]
`;

test("a short suite is named after its file, and runs on the project's only server or the one that is named", async () => {
  const backends = await startBackends();
  const { api } = await hubFor(backends);
  const { suite } = await api.post(`${P}/eval-suites/from-file`, { source, file: "Jar shelf.yaml" });
  expect(suite).toMatchObject({ declaredSuiteId: "jar-shelf", name: "Jar shelf" });
  const launch = (more = {}) => api.post(`${P}/eval-runs`, { suiteId: suite.id, ...more });
  const run = async (more) => ended(api, `${P}/eval-runs/${(await launch(more)).runId}`);

  expect(await run()).toMatchObject({ result: "passed", target: { servers: [{ name: "jars" }] } });
  const serverIds = [await register(api, backends.server.url, "pots")];
  await expect(launch()).rejects.toThrow("there are several servers");
  expect(await run({ serverIds })).toMatchObject({
    result: "passed",
    target: { servers: [{ name: "pots" }] },
  });

  const empty = `/projects/${(await api.post("/projects", { name: "Empty" })).id}`;
  const stored = await api.post(`${empty}/eval-suites/from-file`, { source, file: "Jar shelf.yaml" });
  await expect(api.post(`${empty}/eval-runs`, { suiteId: stored.suite.id })).rejects.toThrow(
    "This project has no server to run the suite on. An admin adds it",
  );
});
