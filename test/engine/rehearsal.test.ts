import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { planRun } from "../../src/engine/plan/plan.js";
import { runPlan } from "../../src/engine/run.js";
import { freeInference } from "../../src/engine/setup/inference.js";
import { readSuite } from "../../src/suite/read.js";
import { workspace } from "../support/command.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { obedientModel } from "./simulation.js";

/** The first replies claim to be slow, so that a rehearsal repays its restart on any machine. Quick later ones leave no rest to wait for. */
async function rehearse(cases, iterations, { laterMs = 20_000 } = {}) {
  const log = join(workspace({}), "log");
  const args = [fileURLToPath(new URL("session-server.mjs", import.meta.url)), log];
  let asked = 0;
  const { ask } = obedientModel({ replyMs: 0 }, []);
  const model = {
    warnings: new Set(),
    async ask(request) {
      const { reply } = await ask(request);
      return { reply: { ...reply, durationMs: ++asked > cases.length * iterations ? laterMs : 20_000 } };
    },
  };
  const source = suite(
    cases.map(([text, needle], at) => testCase(`c${at}`, [prompt(text), answers(needle)])),
    { iterations },
  );
  const plan = planRun(readSuite(source), { iterationTimeoutMs: 600_000 }, "library");
  const inference = freeInference("live", () => model);
  const result = await runPlan(
    plan,
    { jars: { config: { command: process.execPath, args } } },
    { inference },
  );
  const sessions = readFileSync(log, "utf8").split("start\n").slice(1);
  return { result, graded: sessions.at(-1).trim().split("\n"), sessions };
}

test("a real process is replaced after the rehearsal, and the new one gets the calls in order", async () => {
  const shelves = ["top", "middle", "low"];
  const { result, sessions, graded } = await rehearse(
    shelves.map((name) => [`select ${name}; look`, `the ${name} shelf`]),
    4,
  );
  expect(result).toMatchObject({ verdict: "passed", warnings: [] });
  expect(sessions).toHaveLength(2);
  expect(graded).toEqual(Array(12).fill(["select", "look"]).flat());
  expect(result.report.run.scheduling.discarded.calls).toBe(0);
});

test("a tool that a rehearsed read adds is not there before its time", async () => {
  const cases = [
    ["secret", "no tool named"],
    ["unlock; secret", "found"],
  ];
  const { result } = await rehearse(cases, 2, { laterMs: 1 });
  expect(result.verdict).toBe("passed");
});
