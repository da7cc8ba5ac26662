import type { AuthClient } from "google-auth-library";
import { type CloudAccess, type CloudContext, hostLabel } from "./access.js";

function hostAt(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  return ["us", "eu"].includes(location)
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
}

export async function accessVertex(context: CloudContext): Promise<CloudAccess> {
  const { key, read, address, redactor } = context;
  const given = read("GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION") ?? "global";
  const location = hostLabel(given, "The Vertex location", "global or us-east5");
  const base = new URL(address ?? `https://${hostAt(location)}`);
  base.pathname = `${base.pathname.replace(/(?:\/v1(?:beta1)?)?\/?$/, "")}/v1`;
  let signedIn: Promise<[AuthClient, project: string]> | undefined;
  return {
    base,
    async authorize({ path }) {
      const model = path.slice(base.pathname.length);
      if (key && model.startsWith("/publishers/google/")) return { headers: { "x-goog-api-key": key } };
      signedIn ??= import("./google-sign-in.js").then(({ signInToGoogle }) => signInToGoogle(context));
      const [client, project] = await signedIn;
      const headers = Object.fromEntries(await client.getRequestHeaders());
      redactor.add([headers.authorization?.replace(/^Bearer /, "")]);
      const account = `/projects/${encodeURIComponent(project)}/locations/${location}`;
      return { headers, path: base.pathname + account + model };
    },
  };
}
