import type { IncomingHttpHeaders } from "node:http";
import { type CloudId, isCloud } from "../core/cloud-variables.js";
import { isObject, parseObject } from "../core/json.js";
import { CALL_CANCELLED, type ModelFailure } from "../core/model.js";
import { isProxyRefusal, networkFix } from "../core/network.js";
import type { Redactor } from "../core/redact.js";
import { cut, listSome } from "../core/text.js";
import { advise, advised } from "../options/advice.js";
import {
  type Cause,
  causeOf,
  errorIn,
  NETWORK_RULE,
  QUOTES_REQUEST,
  REGION,
  statusOf,
  WORKSPACE,
} from "./causes.js";
import { OVERFLOW_ADVICE } from "./context-overflow.js";
import { addressName } from "./credentials.js";
import type { Route } from "./route.js";
import type { HttpReply, NoReply } from "./transport/endpoint.js";
import type { ModelAttempt } from "./transport/limiter.js";

export interface FailureContext {
  route: Route;
  host: string;
  /** The variable or option that the key is taken from. */
  keyName: string;
  redactor: Redactor;
  /** The model has answered under this key before. */
  hasAnswered: boolean;
  /** The real name of the tool that a provider's complaint is about. */
  blamedTool(complaint: string): string | undefined;
}

/** For a fault that shows the provider to be up. Each try may be billed. */
export const RETRIES_WHILE_UP = 3;

/** A 429 that no wait cures: the one request is larger than the limit per minute. */
const TOO_LARGE = /request too large/i;
const OUTPUT_LIMIT = /\bmax_(?:output_|completion_)?tokens\b|maxOutputTokens/;
const ABOUT_IMAGE = /\bimages?\b/i;

const CLOUD_MODELS: Record<CloudId, string> = {
  azure: "is the name of a deployment in that resource, which need not be its model's name",
  bedrock:
    'is open to the account in that region. Most models need an inference profile: put "global." or "us." first',
  vertex: "is enabled in the project and served at its location (GOOGLE_CLOUD_LOCATION)",
};

/** The wait that a reply asks for, in any of the forms that providers use. */
export function retryAfterMs(headers: IncomingHttpHeaders, body: string): number | undefined {
  const number = (text: unknown): number =>
    /^\d+(?:\.\d+)?$/.test(String(text)) ? Number(text) : Number.NaN;
  const after = headers["retry-after"] ?? "";
  // A date is measured against the server's own clock, which ours may not match.
  const until = (time: number): number => Math.max(0, time - (Date.parse(headers.date ?? "") || Date.now()));
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  const forms = [
    number(headers["retry-after-ms"]),
    number(after) * 1000,
    until(/[a-z]{3}/i.test(after) ? Date.parse(after) : Number.NaN),
    number(inBody) * 1000,
  ];
  return forms.find((ms) => !Number.isNaN(ms));
}

export function keyAdvice(variable: string, complaint: string): string {
  if (WORKSPACE.test(complaint)) {
    return 'The key needs its workspace: set ANTHROPIC_WORKSPACE_ID, or ANTHROPIC_CUSTOM_HEADERS="anthropic-workspace-id: ID".';
  }
  if (/OpenAI-(?:Organization|Project) header/i.test(complaint))
    return "Check that OPENAI_ORG_ID and OPENAI_PROJECT_ID go with the key.";
  return `Check ${variable}, and that ${/^\S+$/.test(variable) ? "the key" : "it"} may use this model.`;
}

export function accessAdvice(route: Pick<Route, "provider" | "givenAs">, complaint: string): string {
  if (NETWORK_RULE.test(complaint))
    return "The account's network rules refuse this machine. Run from one that they allow.";
  return REGION.test(complaint)
    ? `${route.provider} does not serve this model where the call came from. Run from another region, or choose another model.`
    : `A proxy or firewall refused the call. Check HTTPS_PROXY, and ${addressName(route)} if it is set.`;
}

function adviceFor(
  cause: Cause,
  status: number,
  complaint: string,
  context: FailureContext,
  faulty: readonly string[],
): string {
  const { provider, apiModel, audience = "library" } = context.route;
  const address = addressName(context.route);
  if (cause === "credentials") return keyAdvice(context.keyName, complaint);
  if (cause === "forbidden") return accessAdvice(context.route, complaint);
  if (cause === "billing") return `Add credit or raise the limit of the ${provider} account.`;
  if (cause === "rateLimited") return "Run again later, or raise the account's rate limit.";
  if (cause === "unavailable") return "Run again when the provider is back.";
  if (cause === "contextOverflow") {
    const reserves = OUTPUT_LIMIT.test(complaint) || /in the (?:completion|output)/.test(complaint);
    return reserves
      ? advised(OVERFLOW_ADVICE, audience, { option: "maxOutputTokens", say: "A lower {} leaves more room." })
      : OVERFLOW_ADVICE;
  }
  if (cause === "unknownModel") {
    if (isCloud(provider)) return `Check that "${apiModel}" ${CLOUD_MODELS[provider]}.`;
    return provider === "ollama"
      ? `Run \`ollama pull ${apiModel}\`, and check ${address} if it is set.`
      : `Check that the model "${apiModel}" exists, is not retired and is open to the key, and ${address} if it is set${provider === "openai" ? ": most end in /v1" : ""}.`;
  }
  if (status === 403) return "That is about what this request holds, and not about the key.";
  if (status < 300) {
    const fields = faulty.length > 0 ? ` (missing or malformed: ${listSome(faulty)})` : "";
    return `That is not a reply of this API${fields}; check ${address}.`;
  }
  if (status < 400) return `A key is never sent on to a redirect; set ${address} to the final address.`;
  const tool = context.blamedTool(complaint);
  if (tool !== undefined) return `This is about the tool "${tool}"; correct its definition on the server.`;
  if (QUOTES_REQUEST.test(complaint)) return "";
  if (OUTPUT_LIMIT.test(complaint))
    return advise(audience, { option: "maxOutputTokens", say: "Set {} to what this model takes." });
  return ABOUT_IMAGE.test(complaint)
    ? "This is about an image in a tool result; have the server return one that the model takes."
    : "";
}

/** The fields of a reply that the SDK could not accept. Its validator's error lies among the causes. */
function faultyFields(error: unknown): string[] {
  if (!isObject(error)) return [];
  if (!Array.isArray(error.issues)) return faultyFields(error.cause);
  return error.issues.flatMap((issue: { path?: unknown[] }) => issue.path?.join(".") || []);
}

/** Reads a reply that is no answer: an error status, an error inside a 200, or a 200 from something else. */
export function failedReply(reply: HttpReply, context: FailureContext, thrown?: unknown): ModelAttempt {
  const { route, redactor } = context;
  const body = reply.body.toString();
  const json = parseObject(body);
  const reported = errorIn(json);
  const error = isObject(reported) ? reported : undefined;
  const complaint =
    [error?.message, reported, json?.message, json?.Message].find((text) => typeof text === "string") ?? body;
  // OpenRouter's own message is often only "Provider returned error".
  const upstream =
    isObject(error?.metadata) && typeof error.metadata.raw === "string" ? error.metadata.raw : "";
  const said = `${complaint} ${upstream}`;

  const status = statusOf(reply.status, json, body);
  const afterMs = retryAfterMs(reply.headers, body);
  const cause = causeOf(route, status, body, { afterMs, hasAnswered: context.hasAnswered });
  const quoted = cut(redactor.text(said).replace(/\s+/g, " ").trim(), 300);
  const advice = redactor.text(
    adviceFor(cause, status, cause === "forbidden" ? body : said, context, faultyFields(thrown)),
  );
  const wait = cause === "rateLimited" && afterMs ? ` and asked to wait ${Math.ceil(afterMs / 1000)} s` : "";
  const message =
    `${route.provider} answered HTTP ${reply.status}${wait}${quoted && `: "${quoted}"`}. ${advice}`.trim();

  const passing = cause === "unavailable" || (cause === "rateLimited" && !TOO_LARGE.test(body));
  const told = reply.headers["x-should-retry"];
  const retry = told === "true" ? passing || cause === "other" : passing && told !== "false";
  // An error in the place of a reply is free, but not one that broke a reply off.
  const maybeBilled = status < 300 || (reply.status < 300 && Array.isArray(json?.choices));
  const failure = { cause, message, ...(maybeBilled && { maybeBilled }) };
  if (!retry) return { failure };
  return { failure, retry: passing ? { afterMs } : { afterMs, alone: RETRIES_WHILE_UP } };
}

/** Gemini and the hosts behind OpenRouter now and then call a reply finished that the model never began. */
export function emptyReply({ route }: FailureContext): ModelAttempt {
  const message = `${route.provider} sent an empty reply, for which the model wrote no token. Run again later.`;
  return {
    failure: { cause: "unavailable", message, maybeBilled: true },
    retry: { alone: RETRIES_WHILE_UP },
  };
}

export function overflowedReply({ route }: FailureContext, ending: string | undefined): ModelAttempt {
  const message = `${route.provider} ended its reply with ${ending}. ${OVERFLOW_ADVICE}`;
  return { failure: { cause: "contextOverflow", message, maybeBilled: true } };
}

export function lostRequest(
  { lost, detail, sent }: NoReply,
  { route, host, redactor }: FailureContext,
): ModelAttempt {
  const who = `${route.provider} at ${host}`;
  const failure = (cause: Cause, message: string): ModelFailure => ({
    cause,
    message: redactor.text(message),
    ...(sent && { maybeBilled: true }),
  });
  if (lost === "cancelled") return { failure: failure("cancelled", CALL_CANCELLED.message) };
  if (lost === "timeout") return { failure: failure("timeout", `${who} did not answer within ${detail}.`) };
  if (lost === "tooLarge")
    return { failure: failure("other", `${who} sent a reply of more than ${detail}.`) };
  const check = route.provider === "ollama" ? "that Ollama is running" : "the network";
  const advice = networkFix(detail) ?? `Check ${check}, and ${addressName(route)} if it is set.`;
  const message = `The connection to ${who} failed (${detail}). ${advice}`;
  if (isProxyRefusal(detail)) return { failure: failure("other", message) };
  return { failure: failure("unavailable", message), retry: { unreached: true } };
}
