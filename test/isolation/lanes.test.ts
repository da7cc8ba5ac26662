import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { layoutOf } from "../../src/engine/lanes/layout.js";
import { planHosted } from "../../src/hub/worker/plan.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { readSuite } from "../../src/suite/read.js";
import { bench, obedient } from "../support/engine.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { DIR, LANE, meeting, notesProject } from "./notes.js";

const SEEDED = { fixture: "seed" };
const FRESH = testCase("fresh", [
  prompt('list; count; write {"path":"second.txt"}; write {"path":"first.txt"}'),
  answers("[first.txt] | count=1."),
]);

async function project(...given: Parameters<typeof notesProject>) {
  const made = await notesProject(...given);
  const run = (cases, defaults, options = {}) =>
    runSuiteFile(suite(cases, defaults), {
      file: join(made.root, "suite.yaml"),
      servers: { jars: { config: made.config } },
      inference: made.api.inference,
      ...options,
    });
  return { ...made, run, lanes: () => [...new Set(made.starts().map(({ lane }) => lane))].sort() };
}

const iterationsOf = (result) => result.cases.flatMap(({ iterations }) => iterations);
const errorsOf = (result) => iterationsOf(result).flatMap(({ error }) => error ?? []);

describe("lanes", () => {
  test("give each iteration a fresh folder and server, side by side, and leave nothing behind", async () => {
    const { run, root, lanes, leftovers } = await project(meeting(3), ["saveAtExit"]);
    const result = await run([FRESH], { iterations: 6, isolation: { ...SEEDED, lanes: 3 } });
    expect([result.verdict, result.warnings, lanes(), leftovers()]).toEqual([
      "passed",
      [],
      ["1", "2", "3"],
      [],
    ]);
    expect(result.report.run.scheduling.mode).toBe("parallel");
    expect(readdirSync(join(root, "seed"))).toEqual(["first.txt"]);
    expect(readFileSync(join(root, "seed/first.txt"), "utf8")).toBe("first");
  });

  test("with reset: setup stay up, and are no more than the iterations", async () => {
    const { run, starts } = await project(meeting(2));
    const counts = testCase("counts", [prompt("count"), answers("count=1.")]);
    const defaults = { setup: [{ tool: "forget" }], isolation: { reset: "setup", lanes: 2 } };
    expect((await run([counts], { ...defaults, iterations: 6 })).verdict).toBe("passed");
    expect(starts()).toHaveLength(2);
    await run([counts], { ...defaults, isolation: { reset: "setup" } });
    expect(starts()).toHaveLength(3);
  });

  test("are one for a config with no variable, and the model's waiting still overlaps", async () => {
    const { run, lanes } = await project(obedient, [], "data");
    const counts = testCase("counts", [prompt("count"), answers("count=1.")]);
    const result = await run([counts], { iterations: 3, isolation: {} });
    expect([result.verdict, lanes(), result.report.run.scheduling.mode]).toEqual([
      "passed",
      ["1"],
      "ordered",
    ]);
  });

  test("are given back before a judge is asked", async () => {
    const judges = meeting(3, 0);
    const script = async (view) =>
      view.prompt === "count"
        ? obedient(view)
        : (await judges(view)) && { text: '{"score":1,"reason":"Fine."}' };
    const { run } = await project(script);
    const judged = testCase("judged", [prompt("count"), answers("count=1.")]);
    const result = await run([judged], { iterations: 3, judge: { enabled: true }, isolation: { lanes: 2 } });
    expect([result.verdict, result.report.run.cost.calls]).toEqual(["passed", 9]);
  });

  test("show hooks their number and folder, once it is filled and before the server starts", async () => {
    const { run } = await project();
    const seen: unknown[] = [];
    const reads = testCase("reads", [prompt('list; read {"path":"lane"}'), answers("[first.txt,lane] | 1")]);
    const result = await run(
      [reads],
      { iterations: 2, isolation: { ...SEEDED, lanes: 1 } },
      {
        beforeEach: `echo ${LANE} >> "${DIR}/lane"`,
        afterEach: ({ lane, dir }) => seen.push(`${lane}:${readFileSync(join(dir, "lane"), "utf8")}`),
      },
    );
    expect([result.verdict, seen]).toEqual(["passed", ["1:1\n", "1:1\n"]]);
  });

  test("hide where their folder is, so that a recording replays in other lanes", async () => {
    const follows = ({ step, results }) =>
      step === 2
        ? { text: results.map(({ text }) => text).join(" ") }
        : { calls: [step ? { name: "read", args: { path: results[0].text } } : { name: "where", args: {} }] };
    const { run, root, api, starts } = await project(follows);
    const cases = [testCase("a", [prompt("Go."), answers("/mcp-verdict-scratch/first.txt first")])];
    const [defaults, folder] = [{ iterations: 2, isolation: SEEDED }, join(root, "recordings")];
    const recorded = await run(cases, defaults, { record: folder });
    const replayed = await run(cases, defaults, { replay: folder });
    expect([recorded.verdict, replayed.verdict, api.requests.length]).toEqual(["passed", "passed", 6]);
    expect(replayed.report.run.tools).toEqual(recorded.report.run.tools);
    for (const { folder } of starts())
      expect(JSON.stringify([recorded.report, api.requests])).not.toContain(folder);
  });

  test("give their folder, and not the project, to a server that asks a host for its roots", async () => {
    const { run } = await project(obedient, ["askRoots"]);
    const asks = testCase("a", [prompt("roots"), answers("true")]);
    expect((await run([asks], { isolation: SEEDED }, { hostTemplateId: "vscode" })).verdict).toBe("passed");
  });

  test("have their own tool lists and incidents", async () => {
    const meet = meeting(2);
    const script = async (view) => {
      await meet(view);
      const own = view.tools.at(-1).name;
      return view.step ? { text: "Done." } : { calls: [{ name: own === "lane2" ? "crash" : own, args: {} }] };
    };
    const { run } = await project(script, ["toolOfLane"]);
    const result = await run([testCase("a", [prompt("Go."), answers("Done.")])], {
      iterations: 2,
      isolation: {},
    });
    expect(iterationsOf(result).map(({ status }) => status)).toEqual(["completed", "failed"]);
    expect(result.issues.map(({ code }) => code)).toContain("SERVER_DIED");
    expect(result.report.run.tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["lane1", "lane2"]),
    );
  });

  test("over HTTP are sessions, told apart by the URL and the headers", async () => {
    const seen = new Set();
    const run = (_args, { http }) => {
      seen.add(`${new URL(http.req.url).search} ${http.req.headers.get("x-tenant")}`);
    };
    const { server, run: runSuite } = await bench([{ name: "mark", run }], meeting(2));
    const config = { url: `${server.url}?db=${LANE}`, requestInit: { headers: { "x-tenant": `t${LANE}` } } };
    const source = suite([testCase("a", [prompt("mark"), answers("ok")])], { iterations: 2, isolation: {} });
    expect((await runSuite(source, { servers: { jars: { config } } })).verdict).toBe("passed");
    expect([...seen].sort()).toEqual(["?db=1 t1", "?db=2 t2"]);
  });
});

describe("a destructive call that the case does not ask for", () => {
  test.each([
    ["is sent to a copy of a fixture", { isolation: SEEDED }, "passed"],
    ["is withheld in a lane with none", { isolation: {} }, "inconclusive"],
    ["is blocked by a written policy", { isolation: SEEDED, toolPolicy: { mode: "default" } }, "failed"],
  ])("%s", async (_, defaults, verdict) => {
    const { run } = await project();
    expect((await run([testCase("a", [prompt("wipe"), answers("wiped")])], defaults)).verdict).toBe(verdict);
  });

  test("is withheld from a server that does not work on the copy", async () => {
    const { run } = await project(obedient, [], "data");
    const wipes = testCase("a", [prompt("wipe"), answers("wiped")]);
    const result = await run([wipes], { isolation: SEEDED }, { beforeEach: `ls "${DIR}"` });
    expect(errorsOf(result)).toEqual([expect.stringContaining("was not sent")]);
  });
});

describe("a lane that fails", () => {
  test("to start costs an iteration, with the cause, and no more lanes are tried", async () => {
    let lost = () => {};
    const told = new Promise<void>((resolve) => (lost = resolve));
    const { run, starts, leftovers } = await project(
      (view) => told.then(() => obedient(view)),
      ["failInLane2"],
    );
    const onProgress = ({ outcome }) => outcome === "notMeasured" && lost();
    const result = await run([FRESH], { iterations: 3, isolation: { ...SEEDED, lanes: 2 } }, { onProgress });
    expect(errorsOf(result)).toEqual([
      expect.stringMatching(/^Lane 2 could not start.*cannot lock \/mcp-verdict-scratch$/s),
    ]);
    expect([result.verdict, starts().length, leftovers()]).toEqual(["inconclusive", 3, []]);
  });

  test("to reset leaves the iterations after it not measured, and is soon given up", async () => {
    const { run, starts, leftovers } = await project(obedient, ["startOnce"]);
    const result = await run([FRESH], { iterations: 12, isolation: { ...SEEDED, lanes: 1 } });
    expect(errorsOf(result)).toEqual(
      Array(11).fill(expect.stringMatching(/^Resetting lane 1 failed.*status 3/s)),
    );
    expect([result.verdict, starts().length, leftovers()]).toEqual(["inconclusive", 4, []]);
  });

  test("at set-up is an error, and leaves no folder", async () => {
    const { run, leftovers } = await project(obedient, ["failInLane1"]);
    await expect(run([FRESH], { isolation: SEEDED })).rejects.toThrow("cannot lock");
    expect(leftovers()).toEqual([]);
  });
});

test("independent iterations run side by side on one server, past the usual limit on model calls", async () => {
  const meet = meeting(40, 0);
  let asked = 0;
  const { run } = await bench([], (view) => (++asked > 40 ? meet(view) : obedient(view)));
  const cases = ["a", "b"].map((id) => testCase(id, [prompt("Hi."), answers("Hello")]));
  const result = await run(suite(cases, { iterations: 40, isolation: "independent" }));
  expect([result.verdict, result.report.run.scheduling.mode]).toEqual(["passed", "parallel"]);
});

test("with no isolation, a config's variables are their defaults, or else one empty folder", async () => {
  for (const [folder, listed] of [
    [DIR, "[]"],
    ["${MCP_VERDICT_DIR:-data}", "[first.txt]"],
  ]) {
    const { run, leftovers } = await project(obedient, [], folder);
    expect((await run([testCase("a", [prompt("list"), answers(listed)])], {})).verdict).toBe("passed");
    expect(leftovers()).toEqual([]);
  }
});

test.each([{ isolation: SEEDED }, {}])(
  "a suite's command has a folder with %j, and hides its path",
  async (defaults) => {
    const { run } = await project(obedient, [], "data");
    const setup = [{ run: `test -d "${DIR}" && echo "in ${DIR}"` }];
    const result = await run([testCase("a", [prompt("Hi."), answers("Hello")], { setup })], defaults, {
      allowCode: true,
    });
    expect(result.verdict).toBe("passed");
    expect(JSON.stringify(iterationsOf(result)[0].transcript[0])).toContain("in /mcp-verdict-scratch");
  },
);

describe("the layout", () => {
  const [apart, alike] = [{ command: "server", args: [DIR] }, { command: "server" }];
  const refreshing = { url: `http://127.0.0.1/${LANE}`, refreshToken: "r", clientId: "c" };
  test.each([
    ["independent", {}, [alike], [1, 64]],
    ["independent", { concurrency: 1 }, [alike], [1, 1]],
    ["independent", { parallel: 100 }, [alike], [1, 100]],
    ["independent", { restartServer: true }, [alike], [1, undefined]],
    [{}, {}, [apart], [24, 88]],
    [{}, {}, [apart, alike], [1, undefined]],
    [{}, {}, [refreshing], [1, undefined]],
    [{}, { parallel: 20 }, [apart], [20, 20]],
    [{}, { parallel: 20 }, [alike], [1, undefined]],
    [{}, { concurrency: 4 }, [alike], [1, 1]],
    [{ lanes: 4 }, { concurrency: 1 }, [apart], [1, 1]],
    [{ lanes: 4 }, { parallel: 2 }, [alike], [2, 2]],
    [{ lanes: 4 }, { concurrency: 8 }, [alike], [4, 8]],
  ])("of %j with %j", (isolation, settings, configs, expected) => {
    const { most, atOnce } = layoutOf(settings, isolation, { ...configs });
    expect([most, atOnce]).toEqual(expected);
  });

  test("refuses several lanes on one refresh token", () => {
    expect(() => layoutOf({}, { lanes: 2 }, { jars: refreshing })).toThrow("refresh token");
  });
});

describe("before anything starts", () => {
  test.each([
    [{ reset: "setup" }, DIR, "nothing would reset"],
    [SEEDED, "data", `no server's config uses ${DIR}`],
    [{ fixture: "../seed" }, DIR, 'its path has ".."'],
    [{ fixture: "missing" }, DIR, "Cannot read the fixture missing"],
    [{ fixture: "seed/first.txt" }, DIR, "is not a folder"],
    [{ lanes: 0 }, DIR, "defaults.isolation.lanes"],
    [{ fixtures: "seed" }, DIR, 'Did you mean "fixture"?'],
    [{ reset: "never" }, DIR, "restart or setup"],
    ["isolated", DIR, "independent"],
  ])("%j is refused", async (isolation, folder, message) => {
    const { run, starts } = await project(obedient, [], folder);
    await expect(run([FRESH], { isolation })).rejects.toThrow(message);
    expect(starts()).toEqual([]);
  });

  test("a hub refuses a fixture, and takes lanes", () => {
    const plan = (isolation) => planHosted(readSuite(suite([FRESH], { isolation })), {});
    expect(() => plan(SEEDED)).toThrow("A hosted run cannot use defaults.isolation.fixture");
    expect(plan({ lanes: 2 }).cases).toHaveLength(1);
  });
});
