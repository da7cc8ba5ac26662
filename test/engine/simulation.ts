import { setImmediate as nextTurn } from "node:timers/promises";
import { vi } from "vitest";
import { sha256 } from "../../src/core/hash.js";
import type { Model, ModelAnswer } from "../../src/core/model.js";
import { resultOf, resultText } from "../../src/core/outcome-text.js";
import type { ServerConnection, ToolAnswer, ToolRequest } from "../../src/core/server.js";
import { callsOf, repliesOf } from "../../src/core/transcript.js";
import { planRun } from "../../src/engine/plan/plan.js";
import { runPlan } from "../../src/engine/run.js";
import { freeInference } from "../../src/engine/setup/inference.js";
import "../../src/models/recording/counterpart.js";
import type { RunOptions } from "../../src/options/table.js";
import { readSuite } from "../../src/suite/read.js";
import { answers, call, check, prompt, suite, testCase } from "../support/suite.js";

export interface Scenario {
  seed: number;
  cases: number;
  iterations: number;
  /** Fewer keys mean more conflicts. */
  keys: number;
  tools: string[];
  annotated: boolean;
  /** Chances, from 0 to 1. */
  faults: number;
  variety: number;
  /** The chance that the server fails a call for no reason. */
  errors?: number;
  /** It does so only after this many restarts. */
  errsFrom?: number;
  /** Its cases check only that no call fails. */
  noErrors?: boolean;
  /** How long the work takes that `search` and `put` start, and that `status` and the resource report on. */
  workMs?: number;
  /** Its first process dies at this call. */
  diesAt?: number;
  transport: "stdio" | "http";
  replyMs: number;
  /** A limit on calls in any `windowMs`, which outlives the server's process. */
  limit?: { calls: number; windowMs: number; as: "text" | "isError" | "error"; perTool: boolean };
  hooks: boolean;
  readOnlyPolicy: boolean;
  /** The provider refuses for good from this case on. */
  creditEndsAt?: number;
}

/** `select` picks the shelf that later calls use, and `next` moves a cursor that `search` resets. */
const READS = ["get", "list", "select", "search", "next"];
export const TOOLS = [...READS, "put", "add", "remove", "reset", "create"];
const WORDS = ["empty", "apricot", "bramble", "cherry", "damson", "elder", "fig", "grape"];

/** The same number in [0, 1) for the same facts, whenever it is asked for. */
function chance(...facts: unknown[]) {
  return Number.parseInt(sha256(JSON.stringify(facts)).slice(0, 8), 16) / 2 ** 32;
}

function pick<T>(items: T[], ...facts: unknown[]) {
  return items[Math.floor(chance(...facts) * items.length)];
}

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

const neverSays = (pattern: string) =>
  check({ type: "toolResultMatches", patterns: [pattern], min: 0, max: 0 });

function suiteOf({ seed, cases, iterations, tools, readOnlyPolicy, noErrors }: Scenario) {
  const step = (...at: number[]) =>
    chance(seed, "direct", at) < 0.2
      ? call(pick(tools, seed, "tool", at), { key: 0, value: at[0] % 2 })
      : prompt(`task ${at}`);
  const steps = (index: number) =>
    Array.from({ length: pick([1, 1, 2, 3], seed, index) }, (_, at) => step(index, at));
  const checkOf = (index: number) => {
    if (noErrors) return check({ type: "noToolErrors" });
    return index % 2 ? answers("apricot") : neverSays("cherry");
  };
  return suite(
    Array.from({ length: cases }, (_, index) => testCase(`c${index}`, [...steps(index), checkOf(index)])),
    { iterations, toolPolicy: readOnlyPolicy ? { mode: "readOnly" } : undefined },
  );
}

const FRESH_ID = /JAR-\d+/g;

/** What it does next depends on every result it has seen, so a wrong provisional result changes the transcript. */
function modelOf(
  { seed, tools, keys, faults, variety, replyMs, creditEndsAt = Infinity }: Scenario,
  asked: unknown[],
): Model {
  return {
    warnings: new Set(),
    async ask({ conversation: { caseId, iterationNumber }, entries, signal }): Promise<ModelAnswer> {
      const step = repliesOf(entries).length;
      const here = [seed, caseId, iterationNumber, step];
      const seen = callsOf(entries).flatMap(({ origin, outcome }) =>
        origin === "model" ? resultText(resultOf(outcome)) : [],
      );
      const steady = seen.map((text) => text.replace(FRESH_ID, ""));
      const mind = [seed, caseId, step, steady, chance(here, "own") < variety && iterationNumber];
      const durationMs = Math.round(replyMs * pick([1, 1, 1.2, 3], "delay", here));
      await sleep(durationMs);
      if (signal.aborted) return { failure: { cause: "cancelled", message: "" } };
      if (Number(caseId.slice(1)) >= creditEndsAt)
        return { failure: { cause: "billing", message: "No credit." } };
      const fault =
        chance(here, "fault") < faults &&
        pick(["unavailable", "timeout", "truncated", "error", "lost"], here);
      if (fault === "unavailable" || fault === "timeout")
        return { failure: { cause: fault, message: "Down." } };
      const calls = Array.from({ length: step > 3 ? 0 : pick([0, 1, 1, 2], mind) }, (_, at) => ({
        id: `${step}-${at}`,
        toolName: pick(tools, mind, at),
        arguments: {
          key: Math.floor(chance(mind, at, "key") * keys),
          value: pick([1, 2], mind, at, "value"),
          fault,
        },
      }));
      asked.push(here);
      const finish = fault === "truncated" ? fault : "stop";
      return { reply: { text: seen.join(), calls, finish, durationMs } };
    },
  };
}

/** Makes the calls that the prompt `select 1; get 0` names, each with that argument, and then repeats the results. */
export const obedientModel = ({ replyMs }, asked) => ({
  warnings: new Set(),
  async ask({ entries }) {
    asked.push(entries.length);
    await sleep(replyMs);
    const [toolName, value] = entries[0].text.split("; ")[repliesOf(entries).length]?.split(" ") ?? [];
    const calls = toolName ? [{ id: "1", toolName, arguments: { key: value, name: value, value } }] : [];
    const text = callsOf(entries).map(({ outcome }) => resultText(resultOf(outcome)));
    return {
      reply: { text: calls.length ? "" : text.join(" "), calls, finish: "stop", durationMs: replyMs },
    };
  },
});

function storeOf(
  { seed, annotated, errors = 0, errsFrom = 0, limit, workMs = 0 }: Scenario,
  writes: unknown[],
) {
  const started = () => ({ state: new Map<string, number>(), shelf: 0, cursor: 0, made: 0, calls: [] });
  const server = { ...started(), times: [] as { at: number; toolName: string }[], refused: 0, restarts: 0 };
  const word = (count = 0) => WORDS[count % WORDS.length];
  const startedWork = () => server.times.findLast(({ toolName }) => /search|put/.test(toolName));
  const status = () => (performance.now() < (startedWork()?.at ?? 0) + workMs ? "running" : "done");
  const isRead = (name: string) => READS.includes(name) || name === "status";
  const act: Record<string, (key: string, value: number) => unknown> = {
    status,
    get: (key) => word(server.state.get(key)),
    list: () => [...server.state].map(([key, count]) => `${key} ${word(count)}`),
    select: (_, value) => Object.assign(server, { shelf: value }) && "selected",
    search: () => Object.assign(server, { cursor: 0 }) && word(),
    next: () => word(++server.cursor),
    put: (key, value) => server.state.set(key, value) && "saved",
    add: (key, value) => word(server.state.set(key, (server.state.get(key) ?? 0) + value).get(key)),
    remove: (key) => (server.state.delete(key) ? "removed" : "no such jar"),
    reset: () => server.state.clear() ?? "cleared",
    create: () => `Created jar JAR-${++server.made}`,
  };
  const text = (said: string, isError = false): ToolAnswer["outcome"] => ({
    kind: "result",
    result: { content: [{ type: "text", text: said }], ...(isError && { isError }) },
  });
  function answer({ toolName, arguments: args }: ToolRequest): ToolAnswer["outcome"] {
    const at = performance.now();
    const recent = server.times.filter(
      (each) => limit && each.at > at - limit.windowMs && (!limit.perTool || each.toolName === toolName),
    );
    if (limit && recent.length >= limit.calls) {
      const message = `Zu viele Anfragen, bitte in ${++server.refused} Sekunden`;
      return limit.as === "error" ? { kind: "error", message } : text(message, limit.as === "isError");
    }
    server.times.push({ at, toolName });
    server.calls.push([toolName, args]);
    if (args.fault === "lost") return { kind: "lost", cause: "timeout", message: "No answer." };
    if (args.fault === "error") return { kind: "error", message: "Broken." };
    if (chance(seed, "errs", server.calls.length) < errors && server.restarts >= errsFrom)
      return text("Something went wrong.", true);
    if (!isRead(toolName)) writes.push([toolName, args, server.shelf]);
    return text(JSON.stringify(act[toolName](`${server.shelf}/${args.key}`, Number(args.value))));
  }
  const tools = [...TOOLS, "status"].map((name) => ({
    server: "jars",
    name,
    ...(annotated && { annotations: { readOnlyHint: isRead(name) } }),
  }));
  const restart = async () => void Object.assign(server, started(), { restarts: server.restarts + 1 });
  return { server, tools, answer, restart, status };
}

/** Lets simulated time pass, from the first call until the servers are closed, whenever nothing else can happen. */
async function inSimulatedTime<T>(work: (clock: { runs: boolean }) => Promise<T>) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const clock = { runs: false };
  let isOver = false;
  const done = work(clock).finally(() => {
    isOver = true;
  });
  done.catch(() => {});
  while (!isOver) {
    await nextTurn();
    if (clock.runs) vi.advanceTimersToNextTimer();
  }
  const ms = performance.now();
  vi.useRealTimers();
  return { result: await done, ms };
}

/** Runs a scenario through the engine. `url` is any MCP server: the connection to it is taken over. */
export async function simulate(
  scenario: Scenario,
  url: string,
  options: RunOptions,
  { abortAtCall = Infinity, source = suiteOf(scenario), model = modelOf } = {},
) {
  const writes: unknown[] = [];
  const asked: unknown[] = [];
  const controller = new AbortController();
  const { server, tools, answer, restart, status } = storeOf(scenario, writes);
  const incidents: unknown[] = [];
  let calls = 0;
  let writesAtAbort: number | undefined;
  const beforeEach = ({ caseId, iterationNumber }) =>
    writes.push(["hook", caseId, iterationNumber]) && server.state.delete("0/0");
  const plan = planRun(readSuite(source), {
    ...options,
    signal: controller.signal,
    ...(scenario.hooks && { beforeEach }),
  });
  const { result, ms } = await inSimulatedTime((clock) => {
    const intercept = (real: ServerConnection): ServerConnection => {
      clock.runs = true;
      return Object.create(real, {
        tools: { value: tools },
        transport: { value: scenario.transport },
        listing: { value: undefined },
        incidents: { value: incidents },
        restart: { value: restart },
        readResource: { value: async (uri) => [{ uri, text: status() }] },
        close: { value: () => real.close() },
        call: {
          async value(request: ToolRequest): Promise<ToolAnswer> {
            const dies =
              calls + 1 === scenario.diesAt && incidents.push({ kind: "died", message: "It exited." });
            const outcome = dies ? ({ kind: "lost", cause: "died", message: "" } as const) : answer(request);
            if (++calls === abortAtCall) {
              writesAtAbort = writes.length;
              controller.abort();
            }
            await sleep(2);
            return { outcome, durationMs: 2, generation: 0 };
          },
        },
      });
    };
    const inference = freeInference("live", () => model(scenario, asked));
    return runPlan(plan, { jars: { config: { url } } }, { inference, intercept });
  });
  const iterations = result.cases.flatMap((each) => each.iterations);
  return { result, ms, server, writes, writesAtAbort, modelCalls: asked.length, iterations };
}

/** The least limit that a run could keep for ever at its own pace, for its busiest tool if `perTool`. */
export function tightestLimit({ server: { times }, ms }, windowMs: number, perTool: boolean) {
  const within = ({ at, toolName }, length: number) =>
    times.filter(
      (each) => each.at > at - length && each.at <= at && (!perTool || each.toolName === toolName),
    );
  const busiest = Math.max(1, ...times.map((each) => within(each, windowMs).length));
  return Math.ceil(busiest * Math.max(1, windowMs / ms));
}
