import type { Cost } from "../core/cost.js";
import type { ModelAnswer, ModelRequest } from "../core/model.js";
import type { OpenModel } from "../engine/index.js";
import { costOf } from "../models/cost/prices.js";

/** A conversation of one prompt and its reply, with what that cost. */
export async function askOnce(
  { model, price }: OpenModel,
  text: string,
  request: Pick<ModelRequest, "conversation" | "priority" | "timeoutMs" | "signal">,
): Promise<{ answer: ModelAnswer; cost: Cost }> {
  let unpricedCalls = 0;
  const answer = await model.ask({
    ...request,
    entries: [{ kind: "prompt", step: 0, text }],
    onUnpriced: () => unpricedCalls++,
  });
  return { answer, cost: { ...costOf(answer.reply ? [answer.reply] : [], price), unpricedCalls } };
}
