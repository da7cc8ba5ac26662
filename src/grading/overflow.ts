import { sum } from "../core/lists.js";
import type { Evidence } from "./evidence.js";
import { type Finding, fail } from "./finding.js";
import { sizeOf } from "./results.js";

const BYTES_PER_TOKEN = 4;
/** Results smaller than this share of the first request only topped up a context that the tools and prompt had filled. */
const LEAST_SHARE = 0.1;

/**
 * The failure of a conversation that its last results made too long for the model. `undefined` when it was too long
 * for another reason, such as the prompt, which says nothing about the server.
 */
export function overflowOf({ entries, sent }: Evidence): Finding | undefined {
  if (entries.findLast(({ kind }) => kind === "call" || kind === "prompt")?.kind !== "call") return undefined;
  const sizes = sent.map((call) => ({ call, size: sizeOf(call) })).sort((a, b) => b.size - a.size);
  const [largest] = sizes;
  const tokens = sum(sizes.map(({ size }) => size)) / BYTES_PER_TOKEN;
  const firstRequest = entries.find((entry) => entry.kind === "reply")?.usage?.input ?? 0;
  if (!largest || tokens < firstRequest * LEAST_SHARE) return undefined;
  const actual = `${largest.size.toLocaleString("en-US")} bytes`;
  return fail({
    reason: `The results overflowed the model's context. The largest is that of ${largest.call.toolName}, with ${actual}. Return less, or in pages.`,
    expected: "results that fit the model's context",
    actual,
    entries: [largest.call],
  });
}
