import { CLOUD_IDS, CLOUD_VARIABLES, type CloudId, HUB_CLOUDS_VARIABLE } from "../core/cloud-variables.js";
import { PROVIDER_KEY_VARIABLES } from "../core/provider-keys.js";
import { HEADER_LIST_VARIABLES } from "../core/secrets.js";

type Headers = Record<string, string | null>;

interface InferenceSettings {
  providerKeys: Record<string, string>;
  baseUrls: Record<string, string>;
  headers: Record<string, Headers>;
  clouds?: Partial<Record<CloudId, Record<string, string | undefined>>>;
}

/** By provider and header, the variables that the providers' own SDKs read. */
const HEADER_VARIABLES: Record<string, Record<string, string>> = {
  anthropic: { "anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID" },
  openai: { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" },
  openrouter: {
    "http-referer": "OPENROUTER_HTTP_REFERER",
    "x-openrouter-title": "OPENROUTER_APP_TITLE",
    "x-openrouter-categories": "OPENROUTER_APP_CATEGORIES",
  },
};

type Read = (variable: string | undefined) => string | undefined;

function headersFor(provider: string, read: Read): Headers {
  const headers: Headers = {};
  const token = provider === "anthropic" && !read("ANTHROPIC_API_KEY") && read("ANTHROPIC_AUTH_TOKEN");
  if (token) Object.assign(headers, { authorization: `Bearer ${token}`, "x-api-key": null });
  for (const [name, variable] of Object.entries(HEADER_VARIABLES[provider] ?? {})) {
    const value = read(variable);
    if (value) headers[name] = value;
  }
  for (const line of read(HEADER_LIST_VARIABLES[provider])?.split("\n") ?? []) {
    const colon = line.indexOf(":");
    if (colon >= 0) headers[line.slice(0, colon).trim().toLowerCase()] = line.slice(colon + 1).trim();
  }
  return headers;
}

function baseUrlFor(provider: string, read: Read): string | undefined {
  // Google's SDK adds the API's version to its address.
  const gemini = provider === "google" ? read("GOOGLE_GEMINI_BASE_URL") : undefined;
  return read(`${provider.toUpperCase()}_BASE_URL`) ?? gemini?.replace(/(?:\/v1beta)?\/*(?=\?|$)/, "/v1beta");
}

/** Each provider's key, base URL and headers, and the variables of `clouds`. A blank variable counts as unset. */
export function inferenceFromEnv(
  env: NodeJS.ProcessEnv,
  clouds: readonly string[] = CLOUD_IDS,
): InferenceSettings {
  const read: Read = (variable) => (variable && env[variable]?.trim()) || undefined;
  const settings: InferenceSettings = { providerKeys: {}, baseUrls: {}, headers: {} };
  for (const [provider, variables] of Object.entries({ ...PROVIDER_KEY_VARIABLES, ollama: [] })) {
    const key = variables.map(read).find(Boolean);
    if (key) settings.providerKeys[provider] = key;
    const url = baseUrlFor(provider, read);
    if (url) settings.baseUrls[provider] = url;
    const headers = headersFor(provider, read);
    if (Object.keys(headers).length > 0) settings.headers[provider] = headers;
  }
  for (const cloud of CLOUD_IDS.filter((id) => clouds.includes(id))) {
    const names: string[] = Object.values(CLOUD_VARIABLES[cloud]).flat();
    settings.clouds = {
      ...settings.clouds,
      [cloud]: Object.fromEntries(names.map((name) => [name, read(name)])),
    };
  }
  return settings;
}

/** A hub's machine often has a cloud identity for other ends, so only the clouds that its admin listed are open. */
export function hubInference(env: NodeJS.ProcessEnv): InferenceSettings {
  return inferenceFromEnv(env, env[HUB_CLOUDS_VARIABLE]?.toLowerCase().split(/[\s,]+/) ?? []);
}
