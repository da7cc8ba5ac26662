import { toJson } from "../../core/exact-json.js";
import { isObject, MAX_NESTING, nestsTooDeep, parseObject } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import type { Price } from "../../core/model.js";
import { priceOf } from "../../models/cost/prices.js";
import { IMAGE_TOKENS, REQUEST_TOKENS, worstUsd } from "../../models/cost/worst-case.js";
import { withHeaders } from "../../models/headers.js";
import type { Route } from "../../models/route.js";
import { ApiError, invalid } from "../http/errors.js";
import { checked, readBytes } from "../http/input.js";
import type { Hub } from "../hub.js";
import { getPrices } from "../store/prices.js";
import { settleUsage } from "../store/usage.js";
import { admit, chargeFor } from "./admission.js";
import { withinShare } from "./in-flight.js";
import { type HeldLease, leaseIn } from "./leases.js";
import type { Protocol } from "./protocols.js";
import { Providers } from "./providers.js";
import { lostReply, relayed } from "./relay.js";

const MAX_REQUEST_BYTES = 32 * 2 ** 20;
/** What a request of no stated length counts as. */
const UNSTATED_BYTES = 2 * 2 ** 20;
const CALL_MS = 10 * 60_000;
const HOLD_MS = CALL_MS + 60_000;
const INLINE_IMAGE = /(?:"media_type":"image\/\w+","data":"|"(?:image_url|url)":"data:image\/)[^"]*/;

/** A token covers at least one byte of text. An image is billed by its pixels. */
function worstCaseOf(body: string, maxOutput: number, price: Price | undefined): number | null {
  if (!price) return null;
  const texts = body.split(INLINE_IMAGE);
  const bytes = sum(texts.map((text) => Buffer.byteLength(text)));
  return worstUsd(price, REQUEST_TOKENS + bytes + (texts.length - 1) * IMAGE_TOKENS, maxOutput);
}

/** The request as the provider gets it: written anew, so that it reads what was checked. */
async function outgoing(
  request: Request,
  protocol: Protocol,
  lease: HeldLease,
  { provider, apiModel, effectiveModel }: Route,
): Promise<{ body: string; maxOutput: number }> {
  const asked = parseObject((await readBytes(request, MAX_REQUEST_BYTES)).toString());
  if (!asked || nestsTooDeep(asked))
    throw invalid(`The body must be a JSON object at most ${MAX_NESTING} levels deep.`);
  checked(protocol.request, asked, "request");
  const names: unknown[] = [apiModel, effectiveModel, effectiveModel.slice(provider.length + 1)];
  if (protocol.provider !== provider || !names.includes(asked.model))
    throw new ApiError("FORBIDDEN", `Only ${effectiveModel} may be called here, through its provider's API.`);
  const cap = protocol.capped(asked, lease.maxOutputTokens);
  const maxOutput = Math.max(...Object.values(cap).filter((value) => typeof value === "number"));
  return { body: toJson({ ...asked, model: apiModel, ...cap }), maxOutput };
}

export async function proxyCall(hub: Hub, protocol: Protocol, request: Request): Promise<Response> {
  const lease = await leaseIn(hub.db, request);
  const bytes = Math.min(Number(request.headers.get("content-length")) || UNSTATED_BYTES, MAX_REQUEST_BYTES);
  return withinShare(lease.userId, bytes, () => forward(hub, protocol, request, lease));
}

/** One leased call: check, book, send with the hub's key, meter, relay. */
async function forward(hub: Hub, protocol: Protocol, request: Request, lease: HeldLease): Promise<Response> {
  const { projectId, userId, model } = lease;
  const providers = Providers.of(hub);
  const route = providers.route(model);
  const { body, maxOutput } = await outgoing(request, protocol, lease, route);
  const { endpoint, key, headers } = await providers.account(route);
  const price = priceOf(model, await getPrices(hub.db, projectId));
  const worst = worstCaseOf(body, maxOutput, price);
  const credentials: Record<string, string> =
    route.provider === "anthropic"
      ? { "x-api-key": key, "anthropic-version": "2023-06-01" }
      : { authorization: `Bearer ${key}` };

  // A caller who hangs up does not end the call: the provider bills it, and only its reply says how much.
  return providers.during(async (signal) => {
    const spender = { projectId, userId, source: "lease", sourceId: lease.id, model } as const;
    const hold = await admit(hub.db, spender, worst, HOLD_MS);
    const outcome = await endpoint.post({
      path: endpoint.base.pathname.replace(/\/$/, "") + protocol.path,
      headers: withHeaders({ ...credentials, "content-type": "application/json" }, headers),
      body: [Buffer.alloc(0), body],
      timeoutMs: CALL_MS,
      signal,
    });
    const json = "lost" in outcome ? undefined : parseObject(outcome.body.toString());
    const usage = isObject(json?.usage) ? protocol.usage(json.usage) : undefined;
    const maybeBilled = "lost" in outcome ? outcome.sent : outcome.status < 300;
    await settleUsage(hub.db, hold, chargeFor({ usage, maybeBilled }, price, worst));

    const upstream = { route, key, headers, base: endpoint.base, log: hub.log };
    if ("lost" in outcome) throw lostReply(outcome, upstream);
    return relayed(outcome, json, upstream);
  });
}
