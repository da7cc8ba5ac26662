// A job is the work that every contestant does: { cases, iterations, model, server, direct, failing }.
import { delayOf, LAST_ID, promptOf, READ_TOOLS, resultOf } from "../stand-ins/script.mjs";

/**
 * `callsOf(index)` gives a case's tool calls, which the model makes one reply at a time.
 * `model` and `server` are the options of the stand-ins. A `direct` job has no model. The first `failing` cases
 * expect an answer that never comes.
 */
export function job(settings) {
  const {
    cases,
    iterations,
    callsOf = lookUp,
    model = {},
    server = {},
    direct = false,
    failing = 0,
  } = settings;
  const made = Array.from({ length: cases }, (_, index) => {
    const calls = callsOf(index);
    const state = new Map();
    const last = calls.map((call) => resultOf(call, state, server.freshIds ? LAST_ID : undefined)).at(-1);
    const expected = index < failing ? "It was moved." : last.replace(LAST_ID, "").trim();
    return { id: `case_${index}`, calls, prompt: promptOf(index, calls), expected };
  });
  return { cases: made, iterations, model, server, direct, failing };
}

export function lookUp(index, step = 0) {
  return [{ name: `look_up_${(index + step) % READ_TOOLS}`, arguments: { key: `k${index}_${step}` } }];
}

export const put = (key, value) => ({ name: "put_value", arguments: { key, value } });
export const get = (key) => ({ name: "get_value", arguments: { key } });
/** On a server with `freshIds`. */
export const createThenRead = (index) => [put(`k${index}`, `v${index}`), get(LAST_ID)];

export const C = { cases: 20, iterations: 5, model: { delayMs: 300 } };

/** What a run of the job must add up to. `waitSeconds` is the least that one at a time can take. */
export function planOf({ cases, iterations, model, server, direct, failing }) {
  const calls = cases.flatMap((each) => each.calls);
  const replies = direct
    ? []
    : cases.flatMap(({ prompt, calls }) =>
        Array.from({ length: calls.length + 1 }, (_, step) => delayOf(model, prompt, step)),
      );
  const waitMs = replies.reduce((sum, ms) => sum + ms, calls.length * (server.delayMs ?? 0));
  return {
    passes: (cases.length - failing) * iterations,
    modelCalls: replies.length * iterations,
    toolCalls: calls.length * iterations,
    writes: calls.filter((call) => call.name === "put_value").length * iterations,
    waitSeconds: (waitMs * iterations) / 1000,
  };
}
