import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readRunReport } from "../../src/record/files/run-report.js";
import { expectExit, project } from "../cli/harness.js";
import { lastRun } from "../record/support.js";
import { v3 } from "../support/auto.js";
import { asks, CLEAR, reader, TOOLS } from "./support.js";

test("variants come after every file, cannot change the exit code, and are stored with the run", async () => {
  let isRefused = true;
  const isReworded = ({ tools }) => tools.some(({ name }) => name === "fetch_jar");
  const refusal = { status: 401, body: { error: { type: "authentication_error", message: "No." } } };
  const suiteOf = (id, more?) => v3([asks(id, "Gets", more)], { iterations: 1 });
  const { run, api, write, cwd } = await project({
    tools: TOOLS,
    script: (view) => (isRefused && isReworded(view) ? refusal : reader(view)),
    files: { "a.yaml": suiteOf("a"), "b.yaml": suiteOf("b"), "v.yaml": stringify(CLEAR) },
  });
  const variantsOf = async (args, code) => {
    const result = await run(`${args} --format json`);
    expectExit(result, code);
    return JSON.parse(result.stdout).runs.map(({ variants }) => variants[0].comparisons[0].variant);
  };
  expect(await variantsOf("test a.yaml b.yaml v.yaml --variant v.yaml", 0)).toMatchObject([
    { lost: 1 },
    { lost: 1 },
  ]);
  expect(api.requests.findIndex(isReworded)).toBe(4);

  isRefused = false;
  api.requests.length = 0;
  expect(await variantsOf("test --resume", 0)).toMatchObject([{ passed: 1 }, { passed: 1 }]);
  expect(api.requests.map(isReworded)).toEqual([true, true, true, true]);

  write("b.yaml", suiteOf("b", { calls: [{ tool: "list" }] }));
  const regraded = await run("test --regrade --format human");
  expectExit(regraded, 1);
  expect(regraded.stdout).toContain("test b.yaml --case b --variant v.yaml");
  expect(regraded.stdout).toMatch(/clear +cannot tell .* 100% .*clear +cannot tell .* 0% /s);
  expect(api.requests).toHaveLength(4);

  const stored = await readRunReport(await lastRun(cwd));
  const [{ cases }] = stored.runs[1].variants;
  expect(cases).toMatchObject([{ verdict: "failed" }]);
  expect(cases[0].iterations[0].transcript[2]).toMatchObject({ toolName: "get", calledAs: "fetch_jar" });
});
