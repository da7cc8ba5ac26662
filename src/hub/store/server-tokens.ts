// A registered server's OAuth tokens are shared by every run and process, and a refresh token may work only once.
import { setTimeout as sleep } from "node:timers/promises";
import type { ServerRequest } from "../../cloud/wire/servers.js";
import type { OAuthTokens, TokenLock } from "../../core/server.js";
import { NOW } from "../db/database.js";
import type { Hub } from "../hub.js";
import { newId } from "../ids.js";

const POLL_MS = 100;

/** All of it is encrypted, since a URL can be a credential too. */
export interface StoredServer extends Omit<ServerRequest, "name"> {
  /**
   * Who is renewing the tokens. It is data and no row lock, since a transaction that waited for the authorization
   * server would stop the whole embedded database. Replacing the server drops it.
   */
  lock?: { id: string; until: number };
}

/** Reads the server, and stores it if `change` returns it. Resolves to what was read, if it is still registered. */
function update(
  { db, vault }: Hub,
  id: string,
  change: (server: StoredServer, now: number) => StoredServer | undefined,
): Promise<StoredServer | undefined> {
  return db.transaction().execute(async (trx) => {
    const own = trx.selectFrom("servers").select(["sealedConfig", NOW.as("now")]);
    const row = await own.where("id", "=", id).forUpdate().executeTakeFirst();
    if (!row) return undefined;
    const server = vault.open<StoredServer>(row.sealedConfig, id);
    const changed = change(server, row.now);
    if (!changed) return server;
    const sealedConfig = vault.seal(changed, id);
    await trx.updateTable("servers").set({ sealedConfig }).where("id", "=", id).execute();
    return changed;
  });
}

/** Tries until it gives a value, also through a short outage of the database. */
async function keepTrying<T>(
  limitMs: number,
  signal: AbortSignal,
  attempt: () => Promise<T | undefined>,
): Promise<T> {
  const deadline = performance.now() + limitMs;
  for (let failure: unknown; ; await sleep(POLL_MS)) {
    try {
      const value = await attempt();
      if (value) return value;
      failure = new Error("another run is still renewing it");
    } catch (error) {
      failure = error;
    }
    if (signal.aborted || performance.now() > deadline) throw failure;
  }
}

/** An admin may have pointed it elsewhere since, and tokens must not cross from one to the other. */
function isSameClient(server: StoredServer, known: StoredServer): boolean {
  const fields = ["url", "clientId", "clientSecret", ...(known.issuer ? (["issuer"] as const) : [])] as const;
  return fields.every((field) => server[field] === known[field]);
}

/** `known` is the server as the caller read it. */
export function lockServerTokens(
  hub: Hub,
  serverId: string,
  known: StoredServer,
  holdMs: number,
  signal: AbortSignal,
): Promise<TokenLock> {
  const id = newId("lock");
  async function unlock(tokens?: OAuthTokens): Promise<void> {
    const release = ({ lock, ...server }: StoredServer): StoredServer | undefined => {
      const { accessToken, refreshToken = server.refreshToken, issuer = server.issuer } = tokens ?? server;
      return lock?.id === id ? { ...server, accessToken, refreshToken, issuer } : undefined;
    };
    await keepTrying(holdMs, hub.stopping, () => update(hub, serverId, release).then(() => true));
  }
  // Long enough to outlast a holder that died.
  return keepTrying<TokenLock>(2 * holdMs, signal, async () => {
    const server = await update(hub, serverId, (server, now) =>
      isSameClient(server, known) && now >= (server.lock?.until ?? 0)
        ? { ...server, lock: { id, until: now + holdMs } }
        : undefined,
    );
    if (!server || !isSameClient(server, known)) return { unlock };
    const { accessToken, refreshToken, lock } = server;
    return lock?.id === id ? { stored: { accessToken, refreshToken }, unlock } : undefined;
  });
}
