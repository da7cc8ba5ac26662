// Azure, AWS and Google Cloud on loopback: their token services, and what their model APIs ask of a caller.
import { createHash, createHmac, generateKeyPairSync, verify } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { converseWire } from "./model-api-converse.js";
import { googleWire } from "./model-api-google.js";
import { responsesWire } from "./model-api-responses.js";
import { demand, type RawReply, Refused, type Wire } from "./model-api-wire.js";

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

function isSignedJwt(jwt: string): boolean {
  const [header, payload = "", signature = ""] = jwt.split(".");
  const { aud, exp, scope } = JSON.parse(Buffer.from(payload, "base64url").toString());
  const signed = Buffer.from(`${header}.${payload}`);
  return (
    verify("sha256", signed, accountKeys().publicKey, Buffer.from(signature, "base64url")) &&
    aud === "https://oauth2.googleapis.com/token" &&
    scope === "https://www.googleapis.com/auth/cloud-platform" &&
    exp * 1000 > Date.now()
  );
}

function assumedRole(form: URLSearchParams): RawReply {
  const headers = { "content-type": "text/xml" };
  if (form.get("WebIdentityToken") !== CLOUD.identity) {
    const error = "<Code>InvalidIdentityToken</Code><Message>Incorrect token audience</Message>";
    return { status: 400, headers, body: `<ErrorResponse><Error>${error}</Error></ErrorResponse>` };
  }
  const keys = `<AccessKeyId>${CLOUD.temporaryKeyId}</AccessKeyId><SecretAccessKey>${CLOUD.secret}</SecretAccessKey>`;
  const session = `<SessionToken>${CLOUD.token}</SessionToken><Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration>`;
  const result = `<AssumeRoleWithWebIdentityResult><Credentials>${keys}${session}</Credentials></AssumeRoleWithWebIdentityResult>`;
  return {
    status: 200,
    headers,
    body: `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`,
  };
}

/** The answer of Entra ID, Google's token service or AWS STS, if the path is theirs. */
export function tokenReply(path: string, raw: string): RawReply | undefined {
  if (!/^\/(?:entra|oauth2|sts)\b/.test(path)) return undefined;
  if (path.includes("/down")) return { status: 503, body: {} };
  const form = new URLSearchParams(raw);
  if (path.startsWith("/sts")) return assumedRole(form);
  const granted = {
    status: 200,
    body: { access_token: CLOUD.token, token_type: "Bearer", expires_in: 3599 },
  };
  if (path.startsWith("/oauth2")) {
    const assertion = form.get("assertion");
    if (assertion ? isSignedJwt(assertion) : form.get("refresh_token") === CLOUD.secret) return granted;
    return { status: 400, body: { error: "invalid_grant", error_description: "Invalid JWT Signature." } };
  }
  const proven =
    form.get("client_secret") === CLOUD.secret || form.get("client_assertion") === CLOUD.identity;
  if (proven && form.get("scope") === "https://cognitiveservices.azure.com/.default") return granted;
  const description = "AADSTS7000215: Invalid client secret provided.";
  return { status: 401, body: { error: "invalid_client", error_description: description } };
}

/** Signature Version 4, worked out from the request as it arrived. */
function checkSignature(path: string, headers: IncomingHttpHeaders, raw: string): void {
  const form = /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, keyId, scope = "", names = "", signature] = form.exec(headers.authorization ?? "") ?? [];
  const session = headers["x-amz-security-token"];
  if (keyId === CLOUD.temporaryKeyId ? session !== CLOUD.token : keyId !== CLOUD.accessKeyId || session)
    throw new Refused(403, { message: "The security token included in the request is invalid." });
  const hash = (text: string) => createHash("sha256").update(text).digest("hex");
  const canonical = [
    ...["POST", path.split("/").map(encodeURIComponent).join("/"), ""],
    ...names.split(";").map((name) => `${name}:${headers[name]}`),
    ...["", names, hash(raw)],
  ].join("\n");
  const date = String(headers["x-amz-date"]);
  const toSign = ["AWS4-HMAC-SHA256", date, scope, hash(canonical)].join("\n");
  const expected = [date.slice(0, 8), CLOUD.region, "bedrock", "aws4_request", toSign].reduce(
    (key, text) => createHmac("sha256", key).update(text).digest(),
    Buffer.from(`AWS4${CLOUD.secret}`),
  );
  if (expected.toString("hex") === signature && names.includes("host")) return;
  const message = "The request signature we calculated does not match the signature you provided.";
  throw new Refused(403, { message });
}

function azureWire(): Wire {
  return {
    ...responsesWire("openai"),
    authorize({ "api-key": given, authorization }, key) {
      if (given ? given === key : authorization === `Bearer ${CLOUD.token}`) return;
      const message = "Access denied due to invalid subscription key or wrong API endpoint.";
      throw new Refused(401, { error: { code: "401", message } });
    },
  };
}

function bedrockWire(path: string, raw: string): Wire {
  return {
    ...converseWire,
    authorize(headers, key) {
      if (!headers.authorization?.startsWith("Bearer ")) checkSignature(path, headers, raw);
      else if (headers.authorization !== `Bearer ${key}`)
        throw new Refused(403, { Message: "Authentication failed: Please make sure your API Key is valid." });
    },
  };
}

function vertexWire(path: string, anthropic: Wire): Wire {
  const claude = /\/publishers\/anthropic\/models\/(.+):rawPredict$/.exec(path)?.[1];
  const authorize: Wire["authorize"] = ({ "x-goog-api-key": given, authorization }, key) => {
    const inProject = path.startsWith(`/vertex/v1/projects/${CLOUD.project}/locations/`);
    const isExpress = path.startsWith("/vertex/v1/publishers/google/");
    if (given ? isExpress && given === key : inProject && authorization === `Bearer ${CLOUD.token}`) return;
    const message = "Request had invalid authentication credentials.";
    throw new Refused(401, { error: { code: 401, message, status: "UNAUTHENTICATED" } });
  };
  if (!claude) return { ...googleWire, authorize };
  return {
    ...anthropic,
    authorize,
    read(body) {
      demand(body.anthropic_version === "vertex-2023-10-16", "anthropic_version: Field required");
      demand(!body.model, "model: Extra inputs are not permitted");
      return anthropic.read({ ...body, model: claude }, path);
    },
  };
}

export function cloudWireAt(path: string, raw: string, anthropic: Wire): [string, Wire] | undefined {
  if (path === "/azure/openai/v1/responses") return ["azure", azureWire()];
  if (/^\/bedrock\/model\/[^/]+\/converse$/.test(path)) return ["bedrock", bedrockWire(path, raw)];
  return path.startsWith("/vertex/") ? ["vertex", vertexWire(path, anthropic)] : undefined;
}
