import { type CloudAccess, type CloudContext, hostLabel } from "./access.js";

/** The portal shows a resource's address in several forms. All lead to its v1 API, which needs no `api-version`. */
function apiAddress({ address, read }: CloudContext): URL {
  const resource = (): string =>
    hostLabel(read("AZURE_RESOURCE_NAME") ?? "", "AZURE_RESOURCE_NAME", "contoso");
  const url = new URL(address ?? `https://${resource()}.openai.azure.com`);
  url.pathname = `${url.pathname.replace(/\/openai(?:\/v1|\/deployments\/.*)?$|\/$/, "")}/openai/v1`;
  url.searchParams.delete("api-version");
  return url;
}

export async function accessAzure(context: CloudContext): Promise<CloudAccess> {
  const { key, read } = context;
  const base = apiAddress(context);
  const given = read("AZURE_OPENAI_AD_TOKEN");
  if (key || given) {
    const headers: Record<string, string> = key ? { "api-key": key } : { authorization: `Bearer ${given}` };
    return { base, authorize: async () => ({ headers }) };
  }
  const { entraTokens } = await import("./entra/tokens.js");
  const domain = /\.azure\.(us|cn)$/.exec(base.hostname)?.[1] ?? "com";
  const token = entraTokens(context, `https://cognitiveservices.azure.${domain}`);
  return { base, authorize: async () => ({ headers: { authorization: `Bearer ${await token()}` } }) };
}
