import { generateKeyPairSync } from "node:crypto";
import Provider, { errors } from "oidc-provider";
import { vi } from "vitest";
import { jars, json, listen as listenForTest, RESOURCE_METADATA } from "./support.js";

const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

export const STATIC_KEY = "static-key-of-the-pantry";
export const DESKTOP = { clientId: "desktop" };
/** Its secret has characters that Basic authentication must encode. */
export const ROBOT = { clientId: "robot", clientSecret: "a+b/c%41 d:secret=" };

const CLIENTS = [
  {
    client_id: DESKTOP.clientId,
    application_type: "native",
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"],
    redirect_uris: ["http://127.0.0.1/callback"],
  },
  {
    client_id: ROBOT.clientId,
    client_secret: ROBOT.clientSecret,
    grant_types: ["client_credentials"],
    response_types: [],
    redirect_uris: [],
  },
];

/** By default oidc-provider registers plain http redirects to any host, which MCP forbids. */
function refusePlainHttp(_context, _key, _value, { redirect_uris = [] }) {
  if (redirect_uris.some((uri) => /^http:\/\/(?!127\.0\.0\.1)/.test(uri)))
    throw new errors.InvalidClientMetadata("redirect_uris must use https");
}

/** oidc-provider, which consents by itself, in front of a server of the official SDK. */
export async function realProvider({
  sameOrigin = false,
  strict = true,
  mcp = {},
  fetch = undefined,
  serveMcp = jars(mcp),
  clients = CLIENTS,
  listen = listenForTest,
} = {}) {
  const server = await listen(async (request, response) => {
    if (request.url === RESOURCE_METADATA)
      return json(response, 200, {
        resource: url,
        authorization_servers: [issuer.origin],
        scopes_supported: ["jars"],
      });
    if (!request.url.startsWith("/mcp"))
      return sameOrigin ? serveIssuer(request, response) : json(response, 404, {});
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const grant = (await provider.AccessToken.find(token)) ?? (await provider.ClientCredentials.find(token));
    if (grant?.aud === url || token === STATIC_KEY) return serveMcp(request, response);
    const challenge = `Bearer resource_metadata="${server.origin}${RESOURCE_METADATA}"`;
    return json(response, 401, { error: "invalid_token" }, { "www-authenticate": challenge });
  });
  const url = `${server.origin}/mcp`;
  const issuer = sameOrigin ? server : await listen(serveIssuer);
  // Each instance warns that it keeps its data in memory.
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const provider = new Provider(issuer.origin, {
    clients,
    jwks: { keys: [KEY] },
    cookies: { keys: ["cookie-key"] },
    scopes: ["openid", "offline_access", "jars"],
    ttl: {
      AccessToken: 600,
      ClientCredentials: 600,
      RefreshToken: 600,
      Grant: 600,
      Interaction: 600,
      Session: 600,
    },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    renderError: (context, out) => Object.assign(context, { type: "html", body: `<p>${out.error}</p>` }),
    ...(fetch && { fetch }),
    ...(strict && { extraClientMetadata: { properties: ["strict"], validator: refusePlainHttp } }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      clientIdMetadataDocument: { enabled: fetch !== undefined, ack: "draft-03" },
      resourceIndicators: {
        defaultResource: () => url,
        useGrantedResource: () => true,
        getResourceServerInfo: (_context, audience) => ({ scope: "jars", audience }),
      },
    },
  });
  warn.mockRestore();
  const serveProvider = provider.callback();
  async function serveIssuer(request, response) {
    if (!request.url.startsWith("/interaction/")) return serveProvider(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "cook", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, "jars");
    const result = { login: { accountId: "cook" }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
  return { url, server, issuer, provider };
}
