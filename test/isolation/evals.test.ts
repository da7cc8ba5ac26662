import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { EvalSuite, MCPClientManager } from "../../src/sdk/index.js";
import { evalTest, managerOf, mockOf, runnerOf } from "../sdk/support.js";
import { obedient } from "../support/engine.js";
import { meeting, notesProject } from "./notes.js";

async function project(...given: Parameters<typeof notesProject>) {
  const made = await notesProject(...given);
  for (const [name, value] of Object.entries(made.api.env)) vi.stubEnv(name, value);
  const manager = managerOf({ notes: made.config });
  const runner = runnerOf({ tools: await manager.getTools() });
  return { ...made, manager, runner, fixture: join(made.root, "seed") };
}

function suiteOf(count: number, test) {
  const suite = new EvalSuite();
  for (let at = 0; at < count; at++) suite.add(evalTest({ name: `test ${at}`, test }));
  return suite;
}

const says = (message: string, expected: string) => async (executor) =>
  (await executor.run(message)).text === expected;

test.each([
  [{}, 1],
  [{ isolation: "shared" }, 1],
  [{ isolation: {} }, 1],
  [{ concurrency: 5 }, 3],
  [{ isolation: "independent" }, 6],
  [{ isolation: "independent", concurrency: 2 }, 2],
  [{ isolation: "independent", concurrency: 1 }, 1],
])("with %j, %i of two tests' iterations run at once", async (options, expected) => {
  let [running, most] = [0, 0];
  const suite = suiteOf(2, async () => {
    most = Math.max(most, ++running);
    await sleep(1);
    return running-- > 0;
  });
  const { aggregate, tests } = await suite.run(mockOf({ text: "Hi" }), { iterations: 3, ...options });
  expect([most, aggregate.successes, [...tests.keys()]]).toEqual([expected, 6, ["test 0", "test 1"]]);
});

test("a test's runner, manager and folder are all its lane's, fresh each time, and tests overlap", async () => {
  const { manager, runner, fixture, starts, leftovers } = await project(meeting(3));
  const suite = suiteOf(3, async (executor, { lane, dir }) => {
    const { text } = await executor.run(`list; count; wipe; write {"path":"own","text":"${lane}"}`);
    const { content } = await manager.executeTool("notes", "count");
    expect([text, content[0].text]).toEqual(["[first.txt] | count=1. | wiped | written", "count=2."]);
    return readFileSync(join(dir, "own"), "utf8") === String(lane);
  });
  const { aggregate, report } = await suite.run(runner, { iterations: 2, isolation: { fixture, lanes: 3 } });
  expect([aggregate.successes, report.run.scheduling.mode]).toEqual([6, "parallel"]);
  expect(leftovers()).toEqual([starts()[0].folder]);
  expect((await manager.executeTool("notes", "list")).content[0].text).toBe("[]");
  await manager.disconnectAllServers();
  expect(leftovers()).toEqual([]);
});

test("a recording replays in other lanes", async () => {
  const { runner, fixture, root, api } = await project();
  const where = evalTest({ test: says("where", "/mcp-verdict-scratch/first.txt") });
  const [options, folder] = [{ iterations: 3, isolation: { fixture, lanes: 2 } }, join(root, "recordings")];
  await where.run(runner, { ...options, record: folder });
  const { successes } = await where.run(runner, { ...options, replay: folder });
  expect([successes, api.requests.length]).toEqual([3, 6]);
});

test("a retry gets a fresh lane, and with reset: setup nothing restarts", async () => {
  const { runner } = await project();
  const counts: string[] = [];
  const throwsOnce = evalTest({
    async test(executor) {
      if (counts.push((await executor.run("count")).text) % 2) throw new Error("Again.");
      return true;
    },
  });
  for (const reset of ["restart", "setup"])
    await throwsOnce.run(runner, { iterations: 1, retries: 1, isolation: { reset } });
  expect(counts).toEqual(["count=1.", "count=1.", "count=1.", "count=2."]);
});

test("a manager that a test makes for itself connects once, in the test's lane", async () => {
  const { config, root, starts, leftovers } = await notesProject();
  const own = evalTest({
    async test() {
      const manager = new MCPClientManager({ notes: config });
      const { content } = await manager.executeTool("notes", "list");
      await manager.disconnectAllServers();
      return content[0].text === "[first.txt]";
    },
  });
  const { successes } = await own.run(mockOf({}), {
    iterations: 2,
    isolation: { fixture: join(root, "seed") },
  });
  expect([successes, starts().length, leftovers()]).toEqual([2, 2, []]);
});

test("a lane that cannot start leaves its iterations not measured", async () => {
  const { runner, api } = await project(obedient, ["startOnce"]);
  const result = await evalTest().run(runner, { iterations: 2, isolation: { lanes: 1 } });
  expect([result.unmeasured, api.requests]).toEqual([2, []]);
  expect(result.iterationDetails[1].error).toMatch(/^Lane 1 could not start.*cannot lock/s);
});

test("a callback that throws ends the other tests too, and leaves no lane", async () => {
  const { runner, manager, leftovers } = await project();
  let begun = 0;
  let told = 0;
  const onProgress = () => {
    if (told++ === 0) throw new Error("Enough.");
  };
  const running = suiteOf(2, () => ++begun > 0).run(runner, {
    iterations: 100,
    isolation: { lanes: 2 },
    onProgress,
  });
  await expect(running).rejects.toThrow("Enough.");
  await manager.disconnectAllServers();
  expect([begun < 100, leftovers()]).toEqual([true, []]);
});

test("a fixture that no server uses is refused, and so is a misspelt isolation", async () => {
  const { runner, fixture } = await project(obedient, [], "data");
  const run = (isolation) => evalTest().run(runner, { iterations: 1, isolation });
  await expect(run({ fixture })).rejects.toThrow("no server's config uses");
  await expect(run("isolated")).rejects.toThrow("options.isolation");
});
