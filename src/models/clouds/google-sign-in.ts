import { readFile } from "node:fs/promises";
// In the bundle, a CommonJS package has its named exports only in a static import.
import { type AuthClient, GoogleAuth } from "google-auth-library";
import { isObject, type JsonObject, parseObject } from "../../core/json.js";
import type { CloudContext } from "./access.js";

const TOKEN_URL = "https://oauth2.googleapis.com/token";

/** Read here, because the library's complaint about broken JSON would quote the file. */
async function credentialsIn(file: string): Promise<JsonObject> {
  const credentials = parseObject(await readFile(file, "utf8"));
  if (!credentials) throw new Error("GOOGLE_APPLICATION_CREDENTIALS names a file that is not JSON");
  return credentials;
}

type Sender = Pick<AuthClient, "transporter"> & { sourceClient?: Sender; stsCredential?: Sender };

/** The library does not hand its options on to the account that impersonates another, or to a federation's exchange. */
function helpersOf({ sourceClient, stsCredential }: Sender): Sender[] {
  return [sourceClient, stsCredential].flatMap((helper) => (helper ? [helper, ...helpersOf(helper)] : []));
}

export async function signInToGoogle({
  read,
  http,
  redactor,
}: CloudContext): Promise<[AuthClient, project: string]> {
  const file = read("GOOGLE_APPLICATION_CREDENTIALS");
  const inFile = (field: string): string | undefined => {
    const own: JsonObject = isObject(auth.jsonContent) ? auth.jsonContent : {};
    const value =
      own[field] ?? (isObject(own.source_credentials) ? own.source_credentials[field] : undefined);
    return typeof value === "string" ? value : undefined;
  };
  // Google's libraries for other languages follow a file's `token_uri`, which private access needs.
  const fetchImplementation: typeof fetch = (url, init) =>
    http.fetch(String(url) === TOKEN_URL ? (inFile("token_uri") ?? url) : url, init);
  // Our client sees to proxies.
  const transporterOptions = { fetchImplementation, noProxy: [/./] };
  const auth: GoogleAuth = new GoogleAuth({
    scopes: "https://www.googleapis.com/auth/cloud-platform",
    credentials: file ? await credentialsIn(file) : undefined,
    // Without one, the library would run gcloud and ask the metadata server for it.
    projectId: "unused",
    clientOptions: { transporterOptions },
  });
  // The library passes over this switch on a machine that looks like one of Google's.
  if (process.env.METADATA_SERVER_DETECTION === "none") Object.assign(auth, { checkIsGCE: false });
  const client = await auth.getClient();
  for (const { transporter } of helpersOf(client as unknown as Sender))
    Object.assign(transporter.defaults, transporterOptions);
  redactor.add(["private_key", "client_secret", "refresh_token"].map(inFile));
  const project =
    read("GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT") ?? inFile("project_id") ?? client.quotaProjectId;
  if (!project) throw new Error("the credentials name no project, so set GOOGLE_CLOUD_PROJECT");
  return [client, project];
}
