import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type {
  INetworkModule,
  NetworkRequestOptions,
  NetworkResponse,
  NodeAuthOptions,
} from "@azure/msal-node";
import { toJson } from "../../core/exact-json.js";
import { isLoopback } from "../../core/http/proxy.js";
import { parseObject } from "../../core/json.js";
import { type CloudAccess, type CloudContext, cloudSettingError, hostLabel } from "./access.js";

/** The portal shows a resource's address in several forms. All lead to its v1 API, which needs no `api-version`. */
function apiAddress({ address, read }: CloudContext): URL {
  const resource = (): string =>
    hostLabel(read("AZURE_RESOURCE_NAME") ?? "", "AZURE_RESOURCE_NAME", "contoso");
  const url = new URL(address ?? `https://${resource()}.openai.azure.com`);
  url.pathname = `${url.pathname.replace(/\/openai(?:\/v1|\/deployments\/.*)?$|\/$/, "")}/openai/v1`;
  url.searchParams.delete("api-version");
  return url;
}

async function proofOf({ read, redactor }: CloudContext): Promise<Partial<NodeAuthOptions>> {
  const clientSecret = read("AZURE_CLIENT_SECRET");
  if (clientSecret) return { clientSecret };
  const certificate = read("AZURE_CLIENT_CERTIFICATE_PATH");
  if (certificate) {
    const pem = await readFile(certificate, "utf8");
    const thumbprintSha256 = new X509Certificate(pem).fingerprint256.replaceAll(":", "");
    const privateKey = String(createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }));
    return { clientCertificate: { thumbprintSha256, privateKey } };
  }
  return {
    // The platform replaces the file before its token expires.
    async clientAssertion() {
      const token = (await readFile(read("AZURE_FEDERATED_TOKEN_FILE") ?? "", "utf8")).trim();
      redactor.add([token]);
      return token;
    },
  };
}

function networkOver({ http }: CloudContext): INetworkModule {
  const sending =
    (method: string) =>
    async <T>(url: string, { headers, body }: NetworkRequestOptions = {}): Promise<NetworkResponse<T>> => {
      const reply = await http.fetch(url, { method, headers, body });
      const json = parseObject(await reply.text()) ?? {};
      return { status: reply.status, headers: Object.fromEntries(reply.headers), body: json as T };
    };
  return { sendGetRequestAsync: sending("GET"), sendPostRequestAsync: sending("POST") };
}

function tenantAddress({ read }: CloudContext): URL {
  const host = read("AZURE_AUTHORITY_HOST") ?? "login.microsoftonline.com";
  const given = `${host.includes("://") ? "" : "https://"}${host.replace(/\/$/, "")}/${read("AZURE_TENANT_ID")}`;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url && (url.protocol === "https:" || isLoopback(url))) return url;
  throw cloudSettingError("AZURE_AUTHORITY_HOST is not an https URL.", "Unset it, or correct it.");
}

/** Gives a service principal's token. MSAL keeps it until it is about to expire. */
async function principalTokens(
  context: CloudContext,
  tenant: URL,
  base: URL,
): Promise<() => Promise<string>> {
  const { ConfidentialClientApplication } = await import("@azure/msal-node");
  const application = new ConfidentialClientApplication({
    auth: {
      clientId: context.read("AZURE_CLIENT_ID") ?? "",
      authority: `https://${tenant.host}${tenant.pathname}`,
      // With these two, MSAL asks for nothing but the token.
      knownAuthorities: [tenant.host],
      authorityMetadata: toJson({
        token_endpoint: `${tenant}/oauth2/v2.0/token`,
        authorization_endpoint: `${tenant}/oauth2/v2.0/authorize`,
        issuer: `${tenant}/v2.0`,
        jwks_uri: `${tenant}/discovery/v2.0/keys`,
      }),
      ...(await proofOf(context)),
    },
    system: { networkClient: networkOver(context) },
  });
  const domain = /\.azure\.(us|cn)$/.exec(base.hostname)?.[1] ?? "com";
  const scopes = [`https://cognitiveservices.azure.${domain}/.default`];
  return async () => {
    const token = (await application.acquireTokenByClientCredential({ scopes }))?.accessToken;
    if (!token) throw new Error("Entra ID gave no token");
    context.redactor.add([token]);
    return token;
  };
}

export async function accessAzure(context: CloudContext): Promise<CloudAccess> {
  const { key, read } = context;
  const base = apiAddress(context);
  const given = read("AZURE_OPENAI_AD_TOKEN");
  if (key || given) {
    const headers: Record<string, string> = key ? { "api-key": key } : { authorization: `Bearer ${given}` };
    return { base, authorize: async () => ({ headers }) };
  }
  const tenant = tenantAddress(context);
  let tokens: ReturnType<typeof principalTokens> | undefined;
  let underWay: Promise<string> | undefined;
  return {
    base,
    async authorize() {
      tokens ??= principalTokens(context, tenant, base);
      // MSAL would ask once for each call that finds the token expired.
      underWay ??= tokens
        .then((next) => next())
        .catch((error: unknown) => {
          // After an outage MSAL would not ask again for a minute.
          tokens = undefined;
          throw error;
        })
        .finally(() => {
          underWay = undefined;
        });
      return { headers: { authorization: `Bearer ${await underWay}` } };
    },
  };
}
