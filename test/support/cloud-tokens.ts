// The token services of Azure, AWS and Google Cloud, and their machines' identity services, on loopback.
import { constants, generateKeyPairSync, verify, X509Certificate } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Json, RawReply } from "./model-api-wire.js";

/** The made-up credentials that the stand-in accepts, besides its key. */
export const CLOUD = {
  token: "issued-7c1e5b90d2a84f36",
  secret: "secret-e83b6a1f40c97d25",
  identity: "federated-5d02c8e7a1b3",
  accessKeyId: "AKIASTANDIN0EXAMPLE0",
  temporaryKeyId: "ASIASTANDIN0EXAMPLE0",
  region: "eu-west-1",
  project: "pantry-evals",
};

let pair: { publicKey: string; privateKey: string } | undefined;

/** The service account's keys. */
export function accountKeys() {
  pair ??= generateKeyPairSync("rsa", {
    modulusLength: 2048,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  return pair;
}

/** The certificates that Entra ID knows for the service principal. */
export const registeredCertificates: string[] = [];

const AZURE_RESOURCE = "https://cognitiveservices.azure.com";
const GRANTED = { status: 200, body: { access_token: CLOUD.token, token_type: "Bearer", expires_in: 3599 } };
const inAnHour = () => new Date(Date.now() + 3_600_000);

interface TokenRequest {
  path: string;
  /** The query's fields and the body's. */
  form: URLSearchParams;
  headers: IncomingHttpHeaders;
  raw: string;
}

/** The header and the claims of a JWT that has not expired and that this key signed. */
function verified(jwt: string, key: string): Json {
  const parts = jwt.split(".");
  if (parts.length !== 3) return {};
  const [header, claims] = parts
    .slice(0, 2)
    .map((part) => JSON.parse(Buffer.from(part, "base64url").toString()));
  const padding = header.alg === "PS256" ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  const signed = Buffer.from(parts.slice(0, 2).join("."));
  const holds = verify("sha256", signed, { key, padding }, Buffer.from(parts[2], "base64url"));
  return holds && claims.exp * 1000 > Date.now() ? { ...header, ...claims } : {};
}

function entra({ path, form }: TokenRequest): RawReply {
  const assertion = form.get("client_assertion") ?? "";
  const isCertified = registeredCertificates.some((pem) => {
    const { aud, sub, "x5t#S256": given } = verified(assertion, pem);
    const thumbprint = Buffer.from(new X509Certificate(pem).fingerprint256.replaceAll(":", ""), "hex");
    return given === thumbprint.toString("base64url") && aud.endsWith(path) && sub === form.get("client_id");
  });
  const proven = form.get("client_secret") === CLOUD.secret || assertion === CLOUD.identity || isCertified;
  if (proven && form.get("scope") === `${AZURE_RESOURCE}/.default`) return GRANTED;
  const description = assertion
    ? "AADSTS700027: Client assertion contains an invalid signature."
    : "AADSTS7000215: Invalid client secret provided.";
  return { status: 401, body: { error: "invalid_client", error_description: description } };
}

/** The client id `none` is no identity of this machine, and `down` meets an outage. */
function managedIdentity({ form }: TokenRequest, isProven: boolean): RawReply {
  const refusal = (said: string) => ({
    status: 400,
    body: { error: "invalid_request", error_description: said },
  });
  if (!isProven) return refusal("Required metadata header not specified");
  if (form.get("client_id") === "down") return { status: 410, body: {} };
  if (form.get("client_id") === "none" || form.get("resource") !== AZURE_RESOURCE)
    return refusal("Identity not found");
  const expires_on = String(Math.floor(Number(inAnHour()) / 1000));
  return { status: 200, body: { ...GRANTED.body, expires_on, resource: AZURE_RESOURCE } };
}

function assumedRole({ form }: TokenRequest): RawReply {
  const headers = { "content-type": "text/xml" };
  if (form.get("WebIdentityToken") !== CLOUD.identity) {
    const error = "<Code>InvalidIdentityToken</Code><Message>Incorrect token audience</Message>";
    return { status: 400, headers, body: `<ErrorResponse><Error>${error}</Error></ErrorResponse>` };
  }
  const keys = `<AccessKeyId>${CLOUD.temporaryKeyId}</AccessKeyId><SecretAccessKey>${CLOUD.secret}</SecretAccessKey>`;
  const session = `<SessionToken>${CLOUD.token}</SessionToken><Expiration>${inAnHour().toISOString()}</Expiration>`;
  const result = `<AssumeRoleWithWebIdentityResult><Credentials>${keys}${session}</Credentials></AssumeRoleWithWebIdentityResult>`;
  return {
    status: 200,
    headers,
    body: `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`,
  };
}

function ssoRole({ form, headers }: TokenRequest): RawReply {
  if (headers["x-amz-sso_bearer_token"] !== CLOUD.identity || form.get("role_name") !== "evals") {
    const body = { message: "Session token not found or invalid" };
    return { status: 401, headers: { "x-amzn-errortype": "UnauthorizedException" }, body };
  }
  const keys = {
    accessKeyId: CLOUD.temporaryKeyId,
    secretAccessKey: CLOUD.secret,
    sessionToken: CLOUD.token,
  };
  return { status: 200, body: { roleCredentials: { ...keys, expiration: Number(inAnHour()) } } };
}

function containerRole({ headers }: TokenRequest): RawReply {
  if (headers.authorization !== CLOUD.identity) return { status: 401, body: {} };
  const keys = { AccessKeyId: CLOUD.temporaryKeyId, SecretAccessKey: CLOUD.secret, Token: CLOUD.token };
  return { status: 200, body: { ...keys, Expiration: inAnHour().toISOString() } };
}

function googleToken({ form }: TokenRequest): RawReply {
  const refusal = (said: string) => ({
    status: 400,
    body: { error: "invalid_grant", error_description: said },
  });
  if (form.get("grant_type") === "urn:ietf:params:oauth:grant-type:token-exchange") {
    const isKnown = form.get("subject_token") === CLOUD.identity;
    return isKnown ? GRANTED : refusal("The audience in ID Token does not match the expected audience.");
  }
  const assertion = form.get("assertion");
  if (!assertion) return form.get("refresh_token") === CLOUD.secret ? GRANTED : refusal("Bad Request");
  const { aud, scope } = verified(assertion, accountKeys().publicKey);
  const fits =
    aud === "https://oauth2.googleapis.com/token" &&
    scope === "https://www.googleapis.com/auth/cloud-platform";
  return fits ? GRANTED : refusal("Invalid JWT Signature.");
}

function impersonated({ path, headers, raw }: TokenRequest): RawReply {
  if (headers.authorization === `Bearer ${CLOUD.token}` && path.includes("/evals@") && JSON.parse(raw).scope)
    return { status: 200, body: { accessToken: CLOUD.token, expireTime: inAnHour().toISOString() } };
  const message = "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).";
  return { status: 403, body: { error: { code: 403, message, status: "PERMISSION_DENIED" } } };
}

/** By the first part of their path. */
const SERVICES: Record<string, (request: TokenRequest) => RawReply> = {
  entra,
  imds: (request) => managedIdentity(request, request.headers.metadata === "true"),
  "app-service": (request) => managedIdentity(request, request.headers["x-identity-header"] === CLOUD.secret),
  sts: assumedRole,
  sso: ssoRole,
  container: containerRole,
  oauth2: googleToken,
  iam: impersonated,
};

/** The answer of a token service, if the address is one's. */
export function tokenReply(address: string, headers: IncomingHttpHeaders, raw: string): RawReply | undefined {
  const [path = "", query = ""] = address.split("?");
  const service = SERVICES[path.split("/")[1] ?? ""];
  if (service && path.includes("/down")) return { status: 503, body: {} };
  return service?.({ path, form: new URLSearchParams(`${query}&${raw}`), headers, raw });
}
