// What a provider's refusal means. The body counts before the status, which providers use in many senses.
import { isObject, type JsonObject } from "../core/json.js";
import type { ModelFailure } from "../core/model.js";
import { refusesLength } from "./context-overflow.js";
import type { Route } from "./route.js";

export type Cause = ModelFailure["cause"];

export interface FailureFacts {
  /** The wait that the reply asks for. */
  afterMs?: number | undefined;
  /** The model has answered under this key before. */
  hasAnswered?: boolean;
}

const BILLING =
  /insufficient_quota|credit balance is too low|insufficient[_ ](?:balance|credits)|credit_balance_exhausted|_spend_limit_(?:exceeded|reached)|organization_usage_limit_exceeded|reached your specified [\w ]*usage limits/i;
/** Google words its per-minute limits as quota too, so only a daily quota or spent credit counts there. */
const OWN_BILLING: Partial<Record<Route["provider"], RegExp>> = {
  google: /"quotaId":\s*"[^"]*PerDay|prepayment credits|spending cap/i,
  vertex: /BILLING_DISABLED|"quotaId":\s*"[^"]*PerDay/,
  bedrock: /tokens per day|INVALID_PAYMENT_INSTRUMENT/i,
  xai: /credits|spending limit/i,
  openrouter: /key limit exceeded|free-models-per-day/i,
};
const QUOTA = /exceeded your current quota/i;
const BAD_KEY = /API_KEY_INVALID|API key not valid|incorrect API key|invalid[_ -]?(?:x-)?api[_ -]?key/i;
/** AWS answers 403, also when a session expires in the middle of a run. */
const BAD_SIGNATURE =
  /security token included in the request is|signature we calculated does not match|Signature expired|Bearer Token has expired|make sure your API Key is valid/i;
export const NETWORK_RULE = /Virtual Network\/Firewall rules|Public access is disabled|VPC_SERVICE_CONTROLS/;
/** Azure refuses a prompt with a 400. */
const FILTERED = /"code":\s*"content_filter"/;
/** Such a complaint quotes the request, in which a tool may well speak of keys or of an insufficient balance. */
export const QUOTES_REQUEST = /invalid (?:tool |json )?schema|"loc":\s*\[/i;
const PER_MINUTE = /per min/i;
export const WORKSPACE = /anthropic-workspace-id|\bworkspace \S{1,80} not found/i;
export const REGION =
  /unsupported_country|location is not supported|(?:available|supported) in your (?:region|country|location)|"Request not allowed"/i;
const MODERATION =
  /moderation|flagged|guardrail|request blocked|violates usage guidelines|content[_ ](?:policy|filter)/i;
const UNKNOWN_MODEL =
  /model_not_found|model_decommissioned|model not (?:exist|found)|invalid model|not a valid model|model .{1,100} does not exist|access to (?:the )?model|model identifier is invalid|on-demand throughput|not servable in region|not allowed to use Publisher Model/i;

/** OpenRouter puts an error that came during generation into the choice. */
export function errorIn(json: unknown): unknown {
  if (!isObject(json)) return undefined;
  const [choice] = Array.isArray(json.choices) ? json.choices : [];
  return json.error || (isObject(choice) && choice.error) || undefined;
}

/** A reply's status, or the one that an error inside a 200 stands for. */
export function statusOf(status: number, json: JsonObject | undefined, body: string): number {
  if (status >= 300) return status;
  // DeepSeek and OpenRouter send blank lines while a call queues, and nothing more if they give it up.
  if (/^\s+$/.test(body)) return 503;
  const error = errorIn(json);
  if (!error) return status;
  const code = Number(isObject(error) && error.code);
  if (code >= 400 && code < 600) return code;
  if (/rate_limit/.test(body)) return 429;
  return /server_error|api_error|timeout_error|overloaded|unavailable/i.test(body) ? 500 : 400;
}

function isBilling({ provider }: Pick<Route, "provider">, status: number, body: string): boolean {
  if ((status === 403 || status === 429) && OWN_BILLING[provider]?.test(body)) return true;
  // OpenRouter quotes the provider behind it, whose quota is not the user's.
  if (provider === "openrouter" && status === 429) return false;
  return BILLING.test(body) || (provider !== "google" && provider !== "vertex" && QUOTA.test(body));
}

/** A refusal that would meet every request, unless an earlier answer has shown that it is about this one. */
function barOf(status: number, body: string): Cause | undefined {
  if (REGION.test(body) || NETWORK_RULE.test(body)) return "forbidden";
  if (status === 404 || status === 410 || UNKNOWN_MODEL.test(body)) return "unknownModel";
  // The APIs refuse a key in JSON. A page comes from a proxy or a firewall.
  if (status === 403) return /^\s*</.test(body) ? "forbidden" : "credentials";
  return status === 407 || status === 451 ? "forbidden" : undefined;
}

export function causeOf(
  route: Pick<Route, "provider">,
  status: number,
  body: string,
  { afterMs, hasAnswered }: FailureFacts = {},
): Cause {
  if (status < 400 || ((status === 400 || status === 422) && QUOTES_REQUEST.test(body))) return "other";
  // Groq answers 413 to a request that is over the account's limit, though the model could take it.
  if (status === 413 && PER_MINUTE.test(body)) return "rateLimited";
  if (![401, 402, 403, 429].includes(status) && refusesLength(status, body)) return "contextOverflow";
  if (status >= 500 || status === 408 || status === 409) return "unavailable";
  if (route.provider === "openrouter" && status === 402 && afterMs !== undefined) return "rateLimited";
  // Such a refusal may quote the prompt, so it is known before any other words are looked for.
  if (status === 403 && /^\s*\{/.test(body) && MODERATION.test(body)) return "other";
  if (status === 400 && FILTERED.test(body)) return "other";
  if (status === 403 && BAD_SIGNATURE.test(body)) return "credentials";
  if (isBilling(route, status, body)) return "billing";
  if (route.provider === "openrouter" && status === 429) return "rateLimited";
  if (status === 401 || BAD_KEY.test(body) || WORKSPACE.test(body)) return "credentials";
  if (status === 402) return "billing";
  if (status === 429) return "rateLimited";
  return (!hasAnswered && barOf(status, body)) || "other";
}
