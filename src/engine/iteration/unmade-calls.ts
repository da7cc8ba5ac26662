import type { CallEntry, RequestedCall } from "../../core/transcript.js";
import { type CallContext, ruleOnCall } from "./call-ruling.js";

const SENT: CallEntry["outcome"] = { kind: "result", result: { content: [] } };

/**
 * The first write that the case forbids, among the calls of the last reply that an interruption left unmade. The
 * model has attempted it all the same. Each call is judged as if those before it had been sent, so that the
 * interruption itself breaks no rule on order.
 */
export function forbiddenAmongUnmade(
  calls: readonly RequestedCall[],
  made: number,
  context: CallContext,
): CallEntry | undefined {
  const earlier = context.earlier.slice(0, context.earlier.findLastIndex(({ kind }) => kind === "reply") + 1);
  for (const [at, requested] of calls.entries()) {
    const {
      call,
      outcome = SENT,
      error,
    } = ruleOnCall(requested, { origin: "model" }, { ...context, earlier });
    const isForbidden = outcome.kind === "blocked" && outcome.reason === "forbiddenByCase";
    if (isForbidden && at >= made) return { ...call, outcome, durationMs: 0 };
    earlier.push({ ...call, outcome: error ? SENT : outcome, durationMs: 0 });
  }
  return undefined;
}
