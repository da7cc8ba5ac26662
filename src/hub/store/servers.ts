import type { Server, ServerRequest } from "../../cloud/wire/servers.js";
import { Redactor } from "../../core/redact.js";
import { secretsInUrl } from "../../core/secrets.js";
import type { HttpServerConfig } from "../../core/server.js";
import { checkAddress } from "../addresses.js";
import { invalid, orNotFound } from "../http/errors.js";
import type { Hub } from "../hub.js";
import { lockServerTokens, type StoredServer } from "./server-tokens.js";

export const SERVER_COLUMNS = ["id", "name", "url", "auth", "createdAt", "updatedAt"] as const;

function authOf({ refreshToken, accessToken, headers = {} }: StoredServer): Server["auth"] {
  if (refreshToken) return "oauth";
  if (accessToken) return "token";
  return Object.keys(headers).length > 0 ? "headers" : "none";
}

/** Any value in a query may be a credential, so none is shown. */
function shownUrl(url: URL): string {
  return new Redactor(secretsInUrl(url.href)).text(url.origin + url.pathname) + (url.search && "?[REDACTED]");
}

/** Checks a server's address, and gives the columns of its row. */
export async function serverColumns(
  { vault, resolver }: Hub,
  id: string,
  { name, ...config }: ServerRequest,
): Promise<Pick<Server, "name" | "url" | "auth"> & { sealedConfig: string }> {
  const url = new URL(config.url);
  if (url.username || url.password) {
    throw invalid("The URL holds a user name or a password. Give them as an Authorization header.");
  }
  await checkAddress(url, resolver);
  return { name, url: shownUrl(url), auth: authOf(config), sealedConfig: vault.seal(config, id) };
}

/** How to connect to a registered server, credentials included. Refreshed tokens are saved back. */
export async function serverConfig(hub: Hub, id: string): Promise<HttpServerConfig> {
  const own = hub.db.selectFrom("servers").select("sealedConfig").where("id", "=", id);
  const stored = hub.vault.open<StoredServer>(
    orNotFound(await own.executeTakeFirst(), "server").sealedConfig,
    id,
  );
  const { headers, lock: _lock, ...rest } = stored;
  return {
    ...rest,
    requestInit: { headers },
    lockTokens: (holdMs, signal) => lockServerTokens(hub, id, stored, holdMs, signal),
  };
}
