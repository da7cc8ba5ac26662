// What the model APIs of Azure, AWS and Google Cloud ask of a caller.
import { createHash, createHmac } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { CLOUD } from "./cloud-tokens.js";
import { converseWire } from "./model-api-converse.js";
import { googleWire } from "./model-api-google.js";
import { responsesWire } from "./model-api-responses.js";
import { demand, type Json, Refused, type Wire } from "./model-api-wire.js";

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

/** A deployment whose name has "plain" in it is of a model that does not reason. */
function azureWire(): Wire {
  const wire = responsesWire("openai");
  let isEncrypted = false;
  return {
    read(body, path) {
      isEncrypted = body.include?.includes("reasoning.encrypted_content") ?? false;
      demand(
        !isEncrypted || !body.model.includes("plain"),
        "Encrypted content is not supported with this model.",
      );
      return wire.read(body, path);
    },
    write(reply, model) {
      const response: Json = wire.write(reply, model);
      if (!isEncrypted) for (const item of response.output) item.encrypted_content = undefined;
      return response;
    },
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
    const message =
      given && !isExpress
        ? "API keys are not supported by this API."
        : "Request had invalid authentication credentials.";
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
