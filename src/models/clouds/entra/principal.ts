import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { NodeAuthOptions } from "@azure/msal-node";
import { toJson } from "../../../core/exact-json.js";
import { isLoopback } from "../../../core/http/proxy.js";
import { type CloudContext, cloudSettingError } from "../access.js";
import { type EntraSource, msalNetwork } from "./source.js";

async function proofOf({ read, redactor }: CloudContext): Promise<Partial<NodeAuthOptions>> {
  const clientSecret = read("AZURE_CLIENT_SECRET");
  if (clientSecret) return { clientSecret };
  const certificate = read("AZURE_CLIENT_CERTIFICATE_PATH");
  if (certificate) {
    const key = await readFile(certificate, "utf8");
    try {
      const thumbprintSha256 = new X509Certificate(key).fingerprint256.replaceAll(":", "");
      const opened = createPrivateKey({ key, passphrase: read("AZURE_CLIENT_CERTIFICATE_PASSWORD") ?? "" });
      const privateKey = String(opened.export({ type: "pkcs8", format: "pem" }));
      return { clientCertificate: { thumbprintSha256, privateKey } };
    } catch {
      throw new Error(
        "AZURE_CLIENT_CERTIFICATE_PATH must name a PEM file with the certificate and its key, and AZURE_CLIENT_CERTIFICATE_PASSWORD open a key that is encrypted",
      );
    }
  }
  const clientAssertion = (await readFile(read("AZURE_FEDERATED_TOKEN_FILE") ?? "", "utf8")).trim();
  redactor.add([clientAssertion]);
  return { clientAssertion };
}

function tenantAddress({ read }: CloudContext): URL {
  const host = read("AZURE_AUTHORITY_HOST") ?? "login.microsoftonline.com";
  const given = `${host.includes("://") ? "" : "https://"}${host.replace(/\/$/, "")}/${read("AZURE_TENANT_ID")}`;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url && (url.protocol === "https:" || isLoopback(url))) return url;
  throw cloudSettingError("AZURE_AUTHORITY_HOST is not an https URL.", "Unset it, or correct it.");
}

/** A service principal, with its secret, certificate or federated token. */
export function principalSource(context: CloudContext): EntraSource {
  const clientId = context.read("AZURE_CLIENT_ID");
  if (!clientId || !context.read("AZURE_TENANT_ID")) {
    throw cloudSettingError(
      "The Azure service principal has a credential, but no tenant or no client id.",
      "Set AZURE_TENANT_ID and AZURE_CLIENT_ID.",
    );
  }
  const tenant = tenantAddress(context);
  return async (resource) => {
    const { ConfidentialClientApplication } = await import("@azure/msal-node");
    // A new one each time: the platform replaces a federated token, and after an outage MSAL would not ask for a minute.
    const application = new ConfidentialClientApplication({
      auth: {
        clientId,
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
      system: { networkClient: msalNetwork(context.http.fetch) },
    });
    return application.acquireTokenByClientCredential({ scopes: [`${resource}/.default`] });
  };
}
