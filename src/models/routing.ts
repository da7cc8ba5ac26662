import { RunError } from "../core/errors.js";
import { didYouMean } from "../core/text.js";
import { advise } from "../options/advice.js";
import { apiKeyOf, apiNamedBy, BASE_URL_VARIABLES } from "./credentials.js";
import type { InferenceOptions, ProviderId, Route } from "./route.js";

const ALIASES = new Map([
  ["x-ai", "xai"],
  ["spacexai", "xai"],
  ["mistralai", "mistral"],
  ["azure-openai", "azure"],
  ["amazon-bedrock", "bedrock"],
  ["google-vertex", "vertex"],
  ["vertex_ai", "vertex"],
]);
/** These ids go into the path of a request that bears a whole account's credentials. */
const CLOUD_MODEL_IDS: Partial<Record<ProviderId, [shape: RegExp, example: string]>> = {
  bedrock: [/^\w[\w.:/-]*$/, "global.anthropic.claude-haiku-4-5-20251001-v1:0"],
  vertex: [/^\w[\w.@-]*$/, "gemini-3.5-flash"],
};
const HOSTED_PREFIX = /^mcpjam\//i;
export const HOSTED_PROVIDERS: readonly string[] = ["anthropic", "openai"];

function isProvider(name: string): name is ProviderId {
  return Object.hasOwn(BASE_URL_VARIABLES, name);
}

function canonical(name: string): string {
  const lower = name.trim().toLowerCase();
  return ALIASES.get(lower) ?? lower;
}

function refusal(
  code: "INFERENCE_CONFLICT" | "MODEL_UNSUPPORTED",
  model: string,
  why: string,
  fix: string,
): RunError {
  const message = `Model "${model}" ${why}.`;
  return new RunError({ code, category: "usage", message, fix, details: { problems: [{ model, message }] } });
}

/** No provider stands in for another, so that prompts go only to a party that the user named. */
function unknownProvider(model: string, vendor: string, name: string, custom: readonly string[]): RunError {
  const known = [...Object.keys(BASE_URL_VARIABLES), ...custom];
  const way =
    vendor === "gemini"
      ? `For Google's own API, write "google/${name}".`
      : `To go through OpenRouter, write "openrouter/${vendor}/${name}"; through a gateway, set OPENAI_BASE_URL and write "openai/NAME".`;
  const fix = `${didYouMean(vendor, known)} The providers are ${known.join(", ")}. ${way}`;
  return refusal(
    "MODEL_UNSUPPORTED",
    model,
    `needs the provider "${vendor}", which is not supported`,
    fix.trim(),
  );
}

/** The vendor that an id names, and the rest of the id. */
function split(model: string, declaredProvider: string | undefined): [vendor: string, name: string] {
  const id = model.trim().replace(HOSTED_PREFIX, "");
  const declared = canonical(declaredProvider ?? "").replace(/^mcpjam$/, "");
  const slash = id.indexOf("/");
  if (slash === -1) return [declared, id];
  const prefix = canonical(id.slice(0, slash));
  if (declared === "" || declared === prefix) return [prefix, id.slice(slash + 1)];
  // The ids of these have slashes of their own.
  if (!isProvider(prefix) && ["openrouter", "ollama", "bedrock"].includes(declared)) return [declared, id];
  const fix = `Remove "provider", or write the model as "${declared}/${declared === "openrouter" ? id : "MODEL"}".`;
  throw refusal("INFERENCE_CONFLICT", model, `contradicts the provider "${declaredProvider}"`, fix);
}

/** Where a model id leads. A key that is set is always used, unless the hub was asked for. */
export function routeModel(
  model: string,
  declaredProvider: string | undefined,
  inference: InferenceOptions,
  customProviders: readonly string[] = [],
): Route {
  const { audience = "library" } = inference;
  const prefixed = HOSTED_PREFIX.test(model.trim());
  if (prefixed && inference.mode === "byok") {
    const fix = advise(audience, {
      option: "inference",
      say: 'Remove the "mcpjam/" prefix, or choose auto for {}.',
    });
    throw refusal(
      "INFERENCE_CONFLICT",
      model,
      "asks for hosted inference, but inference is set to byok",
      fix,
    );
  }
  const [vendor, name] = split(model, declaredProvider);
  if (vendor === "" || name === "") {
    const fix = 'Write it as provider/model, such as "anthropic/claude-haiku-4.5".';
    throw refusal("MODEL_UNSUPPORTED", model, "does not name both a provider and a model", fix);
  }
  if (!isProvider(vendor) && !inference.replayed) throw unknownProvider(model, vendor, name, customProviders);
  const rail = prefixed || inference.mode === "mcpjam" ? "mcpjam" : "byok";
  if (rail === "mcpjam" && !HOSTED_PROVIDERS.includes(vendor)) {
    const fix = advise(audience, { give: "ownKey" });
    throw refusal("MODEL_UNSUPPORTED", model, "is not served by hosted inference", fix);
  }
  const common = {
    declaredModel: model,
    effectiveModel: `${vendor}/${name}`,
    rail,
    audience: inference.audience,
  } as const;
  if (!isProvider(vendor)) return { ...common, provider: "openrouter", apiModel: common.effectiveModel };
  const [shape, example] = CLOUD_MODEL_IDS[vendor] ?? [];
  if (shape && !shape.test(name))
    throw refusal(
      "MODEL_UNSUPPORTED",
      model,
      `is no id of ${vendor}`,
      `Write one such as "${vendor}/${example}".`,
    );
  // Anthropic's own ids have a dash where catalogs write the version with a dot.
  const apiModel =
    vendor === "anthropic" || vendor === "vertex"
      ? name.replace(/^(claude-[a-z]+-\d+)\.(\d+)(?=$|@)/, "$1-$2")
      : name;
  const route = { ...common, provider: vendor, apiModel };
  const hubStandsIn =
    rail === "byok" &&
    inference.mode !== "byok" &&
    inference.resolveMcpjam !== undefined &&
    HOSTED_PROVIDERS.includes(vendor) &&
    apiKeyOf(vendor, inference) === "";
  if (hubStandsIn) return { ...route, rail: "mcpjam", forWantOfKey: true };
  const api = vendor === "openai" && rail === "byok" && apiNamedBy(inference.baseUrls?.openai);
  return api ? { ...route, api } : route;
}
