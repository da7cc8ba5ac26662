import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished, vi } from "vitest";
import { inferenceFromEnv } from "../../src/config/inference.js";
import { accountKeys, CLOUD } from "../support/cloud-tokens.js";
import { type Script, startModelApi } from "../support/model-api.js";
import { openPool } from "./harness.js";

export const AZURE = "azure/evals";
export const BEDROCK = "bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0";
export const GEMINI = "vertex/gemini-3.5-flash";
export const CLAUDE = "vertex/claude-haiku-4.5@20251001";
export const KEY = "sk-stand-in-4f9a1c77e2b04d63";

export const home = mkdtempSync(join(tmpdir(), "clouds-"));
afterAll(() => rmSync(home, { recursive: true }));

let files = 0;
export function file(content) {
  const path = join(home, String(++files));
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

const callsThenAnswers: Script = ({ step }) =>
  step === 0 ? { reasoning: "Hm.", calls: [{ name: "read", args: { id: 1 } }] } : { text: "Done." };

/** The libraries see none of this machine's credentials, and no metadata service. */
export async function cloud(variables, script = callsThenAnswers) {
  const api = await startModelApi(script);
  onTestFinished(() => api.close());
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env))
    if (/^(?:AWS|AZURE|GOOGLE|GCLOUD|GCE|IDENTITY|IMDS|MSI)_/i.test(name)) vi.stubEnv(name, undefined);
  const env = {
    HOME: home,
    // No `az` is found there.
    PATH: home,
    AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
    AZURE_POD_IDENTITY_AUTHORITY_HOST: `${api.url}/imds`,
    CLOUDSDK_CONFIG: home,
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    GCE_METADATA_HOST: new URL(api.url).host,
    AWS_CONFIG_FILE: join(home, "none"),
    AWS_SHARED_CREDENTIALS_FILE: join(home, "none"),
    AWS_ENDPOINT_URL_SSO: `${api.url}/sso`,
    AWS_ENDPOINT_URL_SSO_OIDC: `${api.url}/sso`,
    AWS_ENDPOINT_URL_STS: `${api.url}/sts`,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: `${api.url}/bedrock`,
    AWS_REGION: CLOUD.region,
    AZURE_OPENAI_ENDPOINT: `${api.url}/azure/`,
    AZURE_AUTHORITY_HOST: `${api.url}/entra`,
    GOOGLE_VERTEX_BASE_URL: `${api.url}/vertex`,
    ...(typeof variables === "function" ? variables(api.url) : variables),
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return { api, env, inference: inferenceFromEnv(env) };
}

export async function open(model, variables, script?, setup?) {
  const { api, inference } = await cloud(variables, script);
  return { api, ...(await openPool(inference, model, setup)) };
}

export const AWS_KEYS = { AWS_ACCESS_KEY_ID: CLOUD.accessKeyId, AWS_SECRET_ACCESS_KEY: CLOUD.secret };
export const PRINCIPAL = { AZURE_TENANT_ID: "contoso", AZURE_CLIENT_ID: "evals" };
export const KEYS = { AZURE_OPENAI_API_KEY: KEY, AWS_BEARER_TOKEN_BEDROCK: KEY, GOOGLE_VERTEX_API_KEY: KEY };
export const webIdentity = (token) => ({
  AWS_WEB_IDENTITY_TOKEN_FILE: file(token),
  AWS_ROLE_ARN: "arn:aws:iam::111122223333:role/evals",
});
export const serviceAccount =
  (more = {}, path = "oauth2") =>
  (url) => ({
    GOOGLE_APPLICATION_CREDENTIALS: file({
      type: "service_account",
      project_id: CLOUD.project,
      client_email: "evals@example.test",
      private_key: accountKeys().privateKey,
      token_uri: `${url}/${path}`,
      ...more,
    }),
  });
