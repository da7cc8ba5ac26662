// The variables of the clouds that serve models. A server under test may need the same ones, so unlike the providers'
// keys they are withheld from it only in a run that has a model of that cloud.

interface CloudVariableNames {
  /** An API key, in order of precedence. It is used before any other credential. */
  keys: readonly [string, ...string[]];
  /** The other credentials. */
  secrets: readonly string[];
  /** What leads to a credential or goes with one, and is no secret itself. */
  pointers: readonly string[];
  settings: readonly string[];
}

export type CloudId = "azure" | "bedrock" | "vertex";

export const CLOUD_VARIABLES: Readonly<Record<CloudId, CloudVariableNames>> = {
  azure: {
    keys: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
    secrets: [
      "AZURE_OPENAI_AD_TOKEN",
      "AZURE_CLIENT_SECRET",
      "AZURE_CLIENT_CERTIFICATE_PASSWORD",
      "IDENTITY_HEADER",
    ],
    pointers: ["AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE"],
    settings: [
      ...["AZURE_OPENAI_ENDPOINT", "AZURE_RESOURCE_NAME"],
      ...["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_AUTHORITY_HOST", "AZURE_TOKEN_CREDENTIALS"],
    ],
  },
  bedrock: {
    keys: ["AWS_BEARER_TOKEN_BEDROCK"],
    secrets: ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN"],
    pointers: ["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"],
    settings: [
      ...["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ROLE_ARN"],
      ...["AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"],
    ],
  },
  vertex: {
    keys: ["GOOGLE_VERTEX_API_KEY"],
    secrets: [],
    pointers: ["GOOGLE_APPLICATION_CREDENTIALS"],
    settings: [
      ...["GOOGLE_VERTEX_BASE_URL", "GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT"],
      ...["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION"],
    ],
  },
};

export const CLOUD_IDS = Object.keys(CLOUD_VARIABLES) as readonly CloudId[];

/** The clouds that a hub may call as its machine, such as `bedrock,vertex`. */
export const HUB_CLOUDS_VARIABLE = "MCP_VERDICT_HUB_CLOUDS";

export function isCloud(provider: string): provider is CloudId {
  return Object.hasOwn(CLOUD_VARIABLES, provider);
}
