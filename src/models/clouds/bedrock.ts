import { AwsV4Signer } from "aws4fetch";
import { type CloudAccess, type CloudContext, cloudSettingError, hostLabel } from "./access.js";
import type { ReadVariable } from "./settings.js";

interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

function profileOf(read: ReadVariable): { profile?: string; filepath?: string; configFilepath?: string } {
  return {
    profile: read("AWS_PROFILE"),
    filepath: read("AWS_SHARED_CREDENTIALS_FILE"),
    configFilepath: read("AWS_CONFIG_FILE"),
  };
}

async function regionOf(read: ReadVariable): Promise<string> {
  const ofProfile = async (): Promise<string | undefined> => {
    const { parseKnownFiles } = await import("@smithy/core/config");
    const { profile = "default", ...files } = profileOf(read);
    return (await parseKnownFiles(files))[profile]?.region;
  };
  const region = read("AWS_REGION", "AWS_DEFAULT_REGION") ?? (await ofProfile());
  if (region) return hostLabel(region, "AWS_REGION", "us-east-1");
  throw cloudSettingError("Bedrock needs a region.", "Set AWS_REGION, or a region in the AWS profile.");
}

/** Keys that were given come first, as in the AWS CLI. The SDK's chain keeps what it finds until it expires. */
async function keySource({ read, http }: CloudContext, region: string): Promise<() => Promise<AwsKeys>> {
  const [accessKeyId, secretAccessKey] = [read("AWS_ACCESS_KEY_ID"), read("AWS_SECRET_ACCESS_KEY")];
  if (accessKeyId && secretAccessKey) {
    const keys = { accessKeyId, secretAccessKey, sessionToken: read("AWS_SESSION_TOKEN") };
    return async () => keys;
  }
  const [{ defaultProvider }, { buildQueryString, HttpResponse }] = await Promise.all([
    import("@aws-sdk/credential-provider-node"),
    import("@smithy/core/protocols"),
  ]);
  const requestHandler = {
    async handle(request: import("@smithy/core/protocols").HttpRequest) {
      const { protocol, hostname, port, path, query, method, headers, body } = request;
      const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
      url.search = buildQueryString(query);
      const text = body instanceof Uint8Array ? Buffer.from(body).toString() : body;
      const reply = await http.fetch(url, { method, headers, body: text });
      const response = new HttpResponse({
        statusCode: reply.status,
        headers: Object.fromEntries(reply.headers),
        body: new Uint8Array(await reply.arrayBuffer()),
      });
      return { response };
    },
  };
  return defaultProvider({
    ...profileOf(read),
    webIdentityTokenFile: read("AWS_WEB_IDENTITY_TOKEN_FILE"),
    roleArn: read("AWS_ROLE_ARN"),
    clientConfig: { requestHandler },
    // In `clientConfig`, the region would replace that of an SSO session.
    parentClientConfig: { region },
  });
}

export async function accessBedrock(context: CloudContext): Promise<CloudAccess> {
  const { key, read, address, redactor } = context;
  // A gateway that takes a bearer token needs no region.
  const region = key && address ? "" : await regionOf(read);
  const base = address ?? new URL(`https://bedrock-runtime.${region}.amazonaws.com`);
  if (key) return { base, authorize: async () => ({ headers: { authorization: `Bearer ${key}` } }) };
  const keys = await keySource(context, region);
  const cache = new Map<string, ArrayBuffer>();
  return {
    base,
    async authorize({ path, body: [shared, own] }) {
      const { accessKeyId, secretAccessKey, sessionToken } = await keys();
      redactor.add([secretAccessKey, sessionToken]);
      const { headers } = await new AwsV4Signer({
        ...{ accessKeyId, secretAccessKey, sessionToken, region, cache },
        service: "bedrock",
        method: "POST",
        url: base.origin + path + base.search,
        body: Buffer.concat([shared, Buffer.from(own)]),
      }).sign();
      return { headers: Object.fromEntries(headers) };
    },
  };
}
