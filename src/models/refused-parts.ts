// Parts of a request that a model can do without. When one is refused, the request is sent again without it.
import type { Entry } from "../core/transcript.js";
import type { HttpReply } from "./transport/endpoint.js";

const COMPLAINTS = {
  temperature: /temperature\W.{0,40}(?:not support|unsupported|deprecated)|unsupported \w+: .?temperature/i,
  effort:
    /reasoning[._ ]?effort|\beffort\W+(?:parameter|level)|output_config|thinking[_ ]?(?:level|budget)|does not support thinking|\bthink value|encrypted content is not supported/i,
  breakpoint: /prompt_cache_breakpoint/,
  // Anthropic binds signed thinking to all that came before it, the tool list included.
  thinking:
    /signature\W+ in \W*thinking|thinking\W+ blocks .{0,60}cannot be modified|must contain non-whitespace/,
};

export function refuses({ status, body }: HttpReply, part: keyof typeof COMPLAINTS): boolean {
  return status === 400 && COMPLAINTS[part].test(body.toString());
}

/** The conversation without the reasoning of earlier replies; `undefined` if it has none to lose. */
export function withoutThinking(entries: readonly Entry[]): Entry[] | undefined {
  if (!entries.some((entry) => entry.kind === "reply" && entry.native)) return undefined;
  return entries.map((entry) => (entry.kind === "reply" ? { ...entry, native: undefined } : entry));
}
