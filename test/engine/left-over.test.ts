import { expect, test } from "vitest";
import { nextStep } from "../../src/cli/run/next-step.js";
import { Redactor } from "../../src/core/redact.js";
import { redactedAttempt } from "../../src/record/allowance.js";
import { formatLocalEvalRunSummary } from "../../src/report/terminal/summary.js";
import { bench, obedient } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { refusal } from "../support/tracker.js";

const OAK = 'book {"room":"Oak"}';
const ELM = 'book {"room":"Elm"}';
const NOTHING = "Hello";
const has = (room: string, tool = "list") => [{ tool, result: { $includes: [room] } }];

/** The model follows the next of `acts` in each conversation. Ash is booked from the start. */
async function runRooms(acts: string[], testCase, more = {}) {
  const rooms = new Set(["Ash"]);
  const queued: string[] = [];
  const list = () => {
    const shown = JSON.stringify([...rooms]);
    for (const room of queued.splice(0)) rooms.add(room);
    return shown;
  };
  const hold = ({ room }) => rooms.add(room) && "ok";
  const tools = [
    { name: "list", ...READ_ONLY, run: list },
    { name: "unhinted", run: list },
    { name: "book", run: (args) => (rooms.has(args.room) ? refusal("Taken") : hold(args)) },
    { name: "queue", run: ({ room }) => String(queued.push(room)) },
    { name: "hold", run: hold },
    { name: "mislabelled", ...READ_ONLY, run: hold },
    { name: "free", run: ({ room }) => String(rooms.delete(room)) },
  ];
  const { run, server } = await bench(tools, (view) =>
    obedient({ ...view, prompt: acts[Number(view.prompt)] }),
  );
  const source = JSON.stringify({
    schemaVersion: 3,
    defaults: { model: "anthropic/claude-haiku-4.5", iterations: 1 },
    cases: [{ id: "a", phrasings: acts.map((_, at) => String(at)), ...testCase }],
  });
  const { cases, verdict, report } = await run(source, more);
  return {
    verdict,
    outcomes: cases[0].iterations.map(({ taskVerdict = "lost" }) => taskVerdict).join(" "),
    sent: server.calls.map(({ name }) => name).join(" "),
    next: nextStep(report),
    summary: formatLocalEvalRunSummary(report),
  };
}

const free = (room: string) => [{ tool: "free", arguments: { room } }];
const hold = 'hold {"room":"Oak"}';
const late = 'queue {"room":"Oak"}';
const mislabelled = 'mislabelled {"room":"Oak"}';

test.each([
  ["nothing, a refused write or another write", [OAK, NOTHING, OAK, ELM], {}, "passed lost lost lost"],
  ["the same successful write", [hold, hold, NOTHING], {}, "passed passed lost"],
  ["a write with a read-only hint", [mislabelled, mislabelled, NOTHING], {}, "passed passed lost"],
  ["a first success after a failure", [ELM, OAK, NOTHING], {}, "failed passed lost"],
  ["a write that shows too late", [late, late, NOTHING], {}, "failed lost lost"],
  ["another check that passes", [OAK, ELM], { calls: [{ tool: "book" }] }, "passed lost"],
  ["another check that fails", [OAK, NOTHING], { calls: [{ tool: "book" }] }, "passed failed"],
  ["a teardown that misses", [OAK, NOTHING], { teardown: free("Elm") }, "passed lost"],
  ["a teardown that works", [OAK, hold, NOTHING], { teardown: free("Oak") }, "passed passed failed"],
  ["a state that is to stay", [ELM, NOTHING, OAK], { verify: has("Ash") }, "passed passed passed"],
  ["a verify that may write", [OAK, NOTHING], { verify: has("Oak", "unhinted") }, "passed lost"],
  [
    "such a verify of what is to stay",
    [ELM, NOTHING],
    { verify: has("Ash", "unhinted"), assertions: [{ type: "toolNeverCalled", toolName: "free" }] },
    "passed passed",
  ],
])("iterations that share a verify, with %s", async (_, acts, more, outcomes) => {
  expect((await runRooms(acts, { verify: has("Oak"), ...more })).outcomes).toBe(outcomes);
});

test.each([{}, { concurrency: 1 }])(
  "a left-over state gives no verdict, and the fix, with %j",
  async (more) => {
    const { verdict, summary, sent, next } = await runRooms([OAK, NOTHING], { verify: has("Oak") }, more);
    expect([verdict, sent, next]).toEqual(["inconclusive", "list book list list list", undefined]);
    expect(summary).toMatch(/an earlier\s+iteration\s+left/);
  },
);

test.each([
  ["one iteration", [OAK], {}, "book list"],
  ["a setup", [OAK, OAK], { setup: free("Oak") }, "free book list free book list"],
  ["a tool that may write", [hold, hold], { verify: has("Oak", "unhinted") }, "hold unhinted hold unhinted"],
])("no verify is made early with %s", async (_, acts, more, sent) => {
  expect(await runRooms(acts, { verify: has("Oak"), ...more })).toMatchObject({ verdict: "passed", sent });
});

test.each([
  ["held from the start, whatever was written", [ELM, OAK], "Ash", true],
  ["was seen to change, whatever the hints", [mislabelled, mislabelled], "Oak", false],
])("the warning of a verify that %s", async (_, acts, room, warns) => {
  const { summary } = await runRooms(acts, { verify: has(room), assertions: [{ type: "noToolErrors" }] });
  expect(summary.includes("may not be able to fail")).toBe(warns);
});

test("what is stored of the early reads holds no secret", () => {
  const args = { password: "made-up-secret" };
  const outcome = { kind: "result", result: { content: [], structuredContent: args } };
  const read = { kind: "state", arguments: args, outcome };
  const first = { before: read, after: read, writes: [{ toolName: "book", arguments: args }] };
  const attempt = { entries: [], verifyStarts: [{ index: 0, before: read, first }] };
  const stored = JSON.stringify(redactedAttempt(attempt, new Redactor()));
  expect([stored.includes("book"), stored.includes(args.password)]).toEqual([true, false]);
});
