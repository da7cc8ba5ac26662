import { SUBSCRIPTION_ID_META_KEY } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../../core/json.js";
import { objectAt } from "../../../core/json.js";
import {
  couldNotRun,
  Finished,
  notApplicable,
  pass,
  unlessFaults,
  violation,
} from "../../conformance/check.js";
import { protocolCheck } from "../define.js";
import { requireList } from "../lists.js";
import { type CheckSession, textOf } from "../session.js";
import type { RpcExchange } from "../wire.js";

const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
const PAGE = "basic/patterns/subscriptions";

interface Subscription {
  exchange: RpcExchange;
  /** The one notification that was asked for. */
  wanted: string;
}

/** Only one type is asked for, so that any other shows a filter that is ignored. */
async function chooseFilter(session: CheckSession, signal: AbortSignal): Promise<[JsonObject, string]> {
  const { capabilities } = session.greeting;
  const list = ["tools", "prompts", "resources"].find(
    (name) => objectAt(capabilities, name).listChanged === true,
  );
  if (list) return [{ [`${list}ListChanged`]: true }, `notifications/${list}/list_changed`];
  const subscribes = objectAt(capabilities, "resources").subscribe === true;
  const uri = subscribes && (await requireList(session, "resources", signal)).items[0]?.uri;
  if (uri) return [{ resourceSubscriptions: [uri] }, "notifications/resources/updated"];
  throw new Finished(notApplicable("The server declares nothing to subscribe to."));
}

/** Listens until the first message, and then for as long as the server takes over one more request. */
function subscribe(session: CheckSession, signal: AbortSignal): Promise<Subscription> {
  return session.once("subscription", async () => {
    const [notifications, wanted] = await chooseFilter(session, signal);
    const until = ({ messages }: RpcExchange): boolean => messages.length > 0;
    const exchange = await session.request("subscriptions/listen", { notifications }, { signal, until });
    await session.probe({ signal });
    return { exchange, wanted };
  });
}

async function established(session: CheckSession, signal: AbortSignal): Promise<Subscription> {
  const subscription = await subscribe(session, signal).catch((error: unknown) => {
    if (error instanceof Finished) throw error;
  });
  if (subscription?.exchange.notifications.some(({ method }) => method === ACKNOWLEDGED)) return subscription;
  throw new Finished(couldNotRun("It needs a subscription, and none was acknowledged."));
}

export const acknowledgedFirst = protocolCheck({
  id: "modern-subscription-ack-precedes-notifications",
  category: "transport",
  era: "modern",
  title: "A subscription is acknowledged first",
  description: "The first message of `subscriptions/listen` is its acknowledgement.",
  level: "MUST",
  section: `${PAGE}#acknowledgment`,
  async run(session, signal) {
    const { exchange } = await subscribe(session, signal);
    const { method } = objectAt(exchange.messages[0]);
    if (method === ACKNOWLEDGED) return pass();
    const first = method === undefined ? session.describe(exchange) : textOf(method);
    return violation(`subscriptions/listen began with ${first}, not with its acknowledgement.`);
  },
});

export const filteredAndTagged = protocolCheck({
  id: "modern-subscription-filter-and-tagging",
  category: "transport",
  era: "modern",
  title: "A subscription is filtered and tagged",
  description: "What arrives on a subscription was asked for, and carries the subscription's id.",
  level: "MUST",
  section: `${PAGE}#receiving-notifications`,
  async run(session, signal) {
    const { exchange, wanted } = await established(session, signal);
    const faults = exchange.notifications.flatMap(({ method, params }) => {
      // This is how a server tears a subscription down.
      if (method === "notifications/cancelled" && objectAt(params).requestId === exchange.sent.id) return [];
      if (method !== ACKNOWLEDGED && method !== wanted)
        return `${textOf(method)} was sent, but not asked for.`;
      const tagged = objectAt(params, "_meta")[SUBSCRIPTION_ID_META_KEY] === exchange.sent.id;
      return tagged ? [] : `${method} does not carry the subscription's id.`;
    });
    return unlessFaults(faults, { observed: exchange.notifications.length });
  },
});

export const gracefulClose = protocolCheck({
  id: "modern-subscription-graceful-close",
  category: "transport",
  era: "modern",
  title: "A subscription ends with a result",
  description: "A server that ends a subscription sends the result of `subscriptions/listen` first.",
  level: "SHOULD",
  section: `${PAGE}#graceful-closure`,
  async run(session, signal) {
    const { exchange } = await established(session, signal);
    if (exchange.result) return pass();
    if (exchange.ended) return violation("The server ended the subscription without a result.");
    return notApplicable("The server kept the subscription open, and a client cannot make it end one.");
  },
});
