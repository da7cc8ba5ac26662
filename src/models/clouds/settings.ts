// What a run was given for a cloud. Nothing here loads a cloud's library.
import { CLOUD_VARIABLES, type CloudId, isCloud } from "../../core/cloud-variables.js";
import type { InferenceOptions, Route } from "../route.js";

/** The first of these variables that is set. */
export type ReadVariable = (...names: readonly string[]) => string | undefined;

export function cloudReader(cloud: CloudId, { clouds }: InferenceOptions): ReadVariable {
  return (...names) => names.map((name) => clouds?.[cloud]?.[name]?.trim()).find(Boolean);
}

export function cloudKey(cloud: CloudId, inference: InferenceOptions): string | undefined {
  return (
    inference.providerKeys?.[cloud]?.trim() || cloudReader(cloud, inference)(...CLOUD_VARIABLES[cloud].keys)
  );
}

type ModelOnCloud = Pick<Route, "provider" | "apiModel">;

/** An express key opens only Google's own models. */
export function isClaudeOnVertex({ provider, apiModel }: ModelOnCloud): boolean {
  return provider === "vertex" && apiModel.startsWith("claude");
}

/** The key that a cloud's model is called with. Without one it takes a sign-in. */
export function keyForCloudModel(route: ModelOnCloud, inference: InferenceOptions): string | undefined {
  return isCloud(route.provider) && !isClaudeOnVertex(route)
    ? cloudKey(route.provider, inference)
    : undefined;
}

/** The values with which these models sign in to their clouds. The other credentials are left to the servers. */
export function cloudCredentials(
  routes: readonly ModelOnCloud[],
  inference: InferenceOptions = {},
): string[] {
  return routes.flatMap((route) => {
    if (!isCloud(route.provider)) return [];
    const { secrets, pointers } = CLOUD_VARIABLES[route.provider];
    const read = cloudReader(route.provider, inference);
    return (
      keyForCloudModel(route, inference) ??
      (route.provider === "azure" ? read("AZURE_OPENAI_AD_TOKEN") : undefined) ??
      [...secrets, ...pointers].flatMap((name) => read(name) ?? [])
    );
  });
}

/** What a cloud's refusal tells the user to check, where no key was used. */
export const SIGN_IN_NAMES: Readonly<Record<CloudId, string>> = {
  azure:
    'AZURE_OPENAI_API_KEY, AZURE_OPENAI_AD_TOKEN, the service principal, the managed identity or `az login` (an identity needs the role "Cognitive Services OpenAI User")',
  bedrock: "the AWS keys, profile or role (it needs bedrock:InvokeModel; `aws sso login` renews a session)",
  vertex:
    "GOOGLE_APPLICATION_CREDENTIALS or `gcloud auth application-default login` (it needs roles/aiplatform.user, in a project with the API enabled)",
};
