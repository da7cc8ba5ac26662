import { path } from "../../../cloud/client.js";
import { listServers, pickServer } from "../../../cloud/servers.js";
import { deleted } from "../../../cloud/wire/common.js";
import { type ServerRequest, server as wireServer } from "../../../cloud/wire/servers.js";
import { bindDirect, directTarget, type ServerFlags } from "../../../config/flags.js";
import { usageError } from "../../../core/errors.js";
import {
  type CloudFlags,
  connectToNamedProject,
  connectToProject,
  projectRef,
} from "../../cloud/connection.js";
import { table } from "../../cloud/table.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

type AddFlags = ServerFlags & { name: string; replace?: boolean };

async function readServerRequest(flags: AddFlags): Promise<ServerRequest> {
  const { config } = await bindDirect(directTarget(flags) ?? "url", flags, process.cwd());
  if ("command" in config) throw usageError("A hub never starts a command.", "Give an HTTP server in --url.");
  const { url, requestInit, accessToken, refreshToken, clientId, clientSecret, issuer, preferSSE } = config;
  // A credentials file may name a client and hold no refresh token for it.
  const renewal = refreshToken && { refreshToken, clientId, clientSecret, issuer };
  return {
    name: flags.name,
    url: String(url),
    headers: requestInit?.headers,
    accessToken,
    ...renewal,
    preferSSE,
  };
}

export async function add(flags: CloudFlags & AddFlags): Promise<number> {
  const body = await readServerRequest(flags);
  const { client, project } = await connectToNamedProject(flags);
  const registered = await listServers(client, project.id);
  const old = registered.find(({ name }) => name.toLowerCase() === body.name.trim().toLowerCase());
  if (old && !flags.replace) {
    const fix = "Add --replace to give it this URL and these credentials, or choose another name.";
    throw usageError(`The project ${project.name} has a server "${old.name}" already.`, fix);
  }
  const server = old
    ? await client.send("PUT", path`/projects/${project.id}/servers/${old.id}`, wireServer, { body })
    : await client.send("POST", path`/projects/${project.id}/servers`, wireServer, { body });
  return show(
    flags,
    { project: projectRef(project), server },
    `${old ? "Replaced" : "Registered"} ${server.name} (${server.url}) in the project ${project.name}.`,
    body.refreshToken &&
      "The hub now renews this server's tokens. Do not use the same refresh token elsewhere.",
  );
}

export async function list(flags: CloudFlags): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const items = await listServers(client, project.id);
  const rows = items.map(({ id, name, url, auth }) => [id, name, url, auth]);
  const none = `The project ${project.name} has no servers. Add one: mcp-verdict cloud projects servers add --name NAME --url URL`;
  return show(
    flags,
    { project: projectRef(project), items },
    table(["ID", "NAME", "URL", "AUTH"], rows, none),
  );
}

export async function remove(flags: CloudFlags & { name?: string; server?: string }): Promise<number> {
  const wanted = flags.name ?? flags.server;
  if (wanted === undefined)
    throw usageError("Which server is to be removed?", "Give its name or id in --name.");
  const { client, project } = await connectToNamedProject(flags);
  const server = pickServer(await listServers(client, project.id), wanted);
  const reply = await client.send("DELETE", path`/projects/${project.id}/servers/${server.id}`, deleted);
  const done = `Removed ${server.name} and its credentials from ${project.name}. Its runs stay.`;
  return show(flags, { project: projectRef(project), server, ...reply }, done);
}
