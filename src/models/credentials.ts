import { CLOUD_VARIABLES, isCloud } from "../core/cloud-variables.js";
import { RunError } from "../core/errors.js";
import { PROVIDER_KEY_VARIABLES } from "../core/provider-keys.js";
import { HEADER_LIST_VARIABLES } from "../core/secrets.js";
import { advise } from "../options/advice.js";
import { cloudLack } from "./clouds/requirements.js";
import { cloudKey, cloudReader } from "./clouds/settings.js";
import { canSend } from "./headers.js";
import type { ExtraHeaders, InferenceOptions, ProviderId, Route } from "./route.js";

/** The variable that points each provider at a gateway or proxy. */
export const BASE_URL_VARIABLES: Readonly<Record<ProviderId, string>> = {
  anthropic: "ANTHROPIC_BASE_URL",
  openai: "OPENAI_BASE_URL",
  google: "GOOGLE_BASE_URL",
  deepseek: "DEEPSEEK_BASE_URL",
  mistral: "MISTRAL_BASE_URL",
  openrouter: "OPENROUTER_BASE_URL",
  xai: "XAI_BASE_URL",
  ollama: "OLLAMA_BASE_URL",
  azure: "AZURE_OPENAI_ENDPOINT",
  bedrock: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
  vertex: "GOOGLE_VERTEX_BASE_URL",
};

const DEFAULT_BASE_URLS: Readonly<Record<ProviderId, string>> = {
  anthropic: "https://api.anthropic.com/v1",
  openai: "https://api.openai.com/v1",
  google: "https://generativelanguage.googleapis.com/v1beta",
  deepseek: "https://api.deepseek.com",
  mistral: "https://api.mistral.ai/v1",
  openrouter: "https://openrouter.ai/api/v1",
  xai: "https://api.x.ai/v1",
  ollama: "http://127.0.0.1:11434/v1",
  // Only examples: a cloud's address follows from the account.
  azure: "https://NAME.openai.azure.com",
  bedrock: "https://bedrock-runtime.REGION.amazonaws.com",
  vertex: "https://LOCATION-aiplatform.googleapis.com",
};

const API_PATH = /\/(?:chat\/completions|responses)\/*$/;

/** An address may be given with the path of one API, which is then the only one used. */
export function apiNamedBy(address = ""): Route["api"] {
  const path = API_PATH.exec(address.trim().replace(/\?.*/, ""))?.[0];
  if (!path) return undefined;
  return path.startsWith("/chat") ? "chat" : "responses";
}

export function apiKeyOf(provider: ProviderId, inference: InferenceOptions): string {
  return (
    (isCloud(provider) ? cloudKey(provider, inference) : inference.providerKeys?.[provider]?.trim()) ?? ""
  );
}

export function givenAddress(provider: ProviderId, inference: InferenceOptions): string | undefined {
  const given = inference.baseUrls?.[provider]?.trim();
  return (
    given || (isCloud(provider) ? cloudReader(provider, inference)(BASE_URL_VARIABLES[provider]) : undefined)
  );
}

export function keyVariable(provider: ProviderId, headers?: ExtraHeaders): string {
  if (provider === "anthropic" && headers?.["x-api-key"] === null) return "ANTHROPIC_AUTH_TOKEN";
  if (isCloud(provider)) return CLOUD_VARIABLES[provider].keys[0];
  return provider === "ollama" ? "providerKeys.ollama" : PROVIDER_KEY_VARIABLES[provider][0];
}

/** Where the user set a route's key and address. */
export function keyName({ provider, givenAs }: Route, headers?: ExtraHeaders): string {
  return givenAs?.key ?? keyVariable(provider, headers);
}

export function addressName({ provider, givenAs }: Pick<Route, "provider" | "givenAs">): string {
  return givenAs?.address ?? BASE_URL_VARIABLES[provider];
}

/** The URL under which the provider's API paths begin. */
export function baseUrlOf(
  provider: ProviderId,
  inference: InferenceOptions,
  givenAs?: Route["givenAs"],
): URL {
  const given = givenAddress(provider, inference) ?? DEFAULT_BASE_URLS[provider];
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given)) {
    throw new RunError({
      code: "CREDENTIALS_MISSING",
      category: "credentials",
      message: `${addressName({ provider, givenAs })} is not an http(s) URL.`,
      fix: `Unset it, or give a full address such as ${DEFAULT_BASE_URLS[provider]}.`,
    });
  }
  const url = new URL(given);
  const path = url.pathname.replace(API_PATH, "").replace(/\/+$/, "");
  if (provider === "anthropic") url.pathname = `${path.replace(/\/v1$/, "")}/v1`;
  else if (provider === "ollama") url.pathname = `${path.replace(/\/(?:api|v1)$/, "")}/v1`;
  else url.pathname = path;
  return url;
}

function lacking({ declaredModel: model }: Route, message: string, fix: string): RunError {
  const details = { problems: [{ model, message }] };
  return new RunError({ code: "CREDENTIALS_MISSING", category: "credentials", message, fix, details });
}

export function missingKey(route: Route, otherwise = ""): RunError {
  const { provider, declaredModel, audience = "library" } = route;
  const fix = `${advise(audience, { give: "providerKey", provider, variable: keyVariable(provider) })} ${otherwise}`;
  return lacking(route, `Model "${declaredModel}" needs a key for ${provider}.`, fix.trim());
}

/** Refuses a route that cannot be called with what the run was given. No message holds a key or a URL. */
export function requireCredentials(route: Route, inference: InferenceOptions): void {
  const { provider, declaredModel: model } = route;
  const headers = inference.headers?.[provider];
  const variable = keyName(route, headers);
  const refuse = (message: string, fix: string): never => {
    throw lacking(route, message, fix);
  };
  if (route.rail === "mcpjam") {
    if (inference.resolveMcpjam) return;
    refuse(
      `Model "${model}" is routed to hosted inference, but the run has no hub (in code, inference.resolveMcpjam).`,
      `To do without one, set ${variable}, write the model as "${route.effectiveModel}" and set inference.mode to auto or byok.`,
    );
  }
  const key = apiKeyOf(provider, inference);
  if (isCloud(provider)) {
    const lack = cloudLack(provider, route, inference);
    if (lack) refuse(`Model "${model}" needs ${lack[0]}.`, lack[1]);
  } else if (key === "" && provider !== "ollama") throw missingKey(route);
  if (/[^\x20-\x7e]/.test(key)) {
    refuse(`${variable} holds a line break or another character that no key has.`, "Copy the key again.");
  }
  if (!canSend(headers)) {
    const list = HEADER_LIST_VARIABLES[provider];
    refuse(
      `A header for ${provider} has a name or a character that HTTP does not allow.`,
      list ? `Write ${list} as one "Name: value" a line.` : "Use ASCII, and no line breaks.",
    );
  }
  baseUrlOf(provider, inference);
}
