import { HubClient } from "../../cloud/client.js";
import { HubError } from "../../cloud/errors.js";
import { ingestPath, type Post } from "../../cloud/upload/run-upload.js";
import { project } from "../../cloud/wire/accounts.js";
import { apiUrlOf, selectProject } from "../../config/hub.js";
import { messageOf } from "../../core/errors.js";
import { safeText } from "../secrets.js";
import type { MCPJamReportingConfig } from "../types.js";
import { EvalReportingError } from "./types.js";

/** For a request with its retries. After an outage, a file of many tests must not wait that long for each. */
const LIMIT_MS = { strict: 30_000, usual: 4000, afterOutage: 1000 };
/** A large body gets more time, as on a line of 2 Mbit/s. */
const BYTES_PER_MS = 250;

export const NO_ADDRESS =
  "There is a key for a hub but no address, so no results are uploaded. Set MCPJAM_BASE_URL to your hub's address.";

/** The hubs whose last request got no answer. */
const silent = new Set<string>();

export function destinationOf({ apiKey, baseUrl }: MCPJamReportingConfig): {
  apiKey?: string;
  address?: [url: string, source: string];
} {
  const { MCPJAM_API_KEY, MCPJAM_BASE_URL, MCPJAM_API_URL } = process.env;
  const named = Object.entries({ baseUrl, MCPJAM_BASE_URL, MCPJAM_API_URL }).find(([, url]) => url?.trim());
  return {
    apiKey: apiKey?.trim() || MCPJAM_API_KEY?.trim() || undefined,
    address: named && [named[1] ?? "", named[0]],
  };
}

async function withTimeout<T>(
  ms: number,
  apiUrl: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const message = `The hub at ${new URL(apiUrl).origin} did not answer within ${ms} ms.`;
  const timer = setTimeout(() => limit.abort(new HubError({ code: "TIMEOUT", message })), ms);
  try {
    const reply = await work(limit.signal);
    silent.delete(apiUrl);
    return reply;
  } catch (error) {
    if (error instanceof HubError && error.transient) silent.add(apiUrl);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Posts to the hub and project that the config or the environment names. It fails with `EvalReportingError` only. */
export function postFor(config: MCPJamReportingConfig): Post {
  let projectId: string | undefined;
  return async (suffix, reply, body, bytes = 0) => {
    let [endpoint, attemptCount] = ["/projects", 0];
    try {
      const { apiKey, address } = destinationOf(config);
      if (!apiKey) throw new Error("There is no key for a hub. Set MCPJAM_API_KEY, or pass apiKey.");
      if (!address) throw new Error(NO_ADDRESS);
      const apiUrl = apiUrlOf(...address);
      const patience = config.strict ? "strict" : silent.has(apiUrl) ? "afterOutage" : "usual";
      const ms = LIMIT_MS[patience] + Math.round(bytes / BYTES_PER_MS);
      // Ours must run out first: the client's timeout error names a flag, which a library user does not have.
      const timeoutMs = ms + 100;
      const getAuth = (): string => {
        attemptCount++;
        return apiKey;
      };
      const client = new HubClient({ apiUrl, getAuth, timeoutMs, audience: "evals" });
      projectId ??= await withTimeout(ms, apiUrl, async (signal) => {
        const wanted = config.project?.trim() || process.env.MCPJAM_PROJECT?.trim() || undefined;
        return (
          await selectProject(await client.all("/projects", project, { signal }), wanted, process.cwd())
        ).id;
      });
      [endpoint, attemptCount] = [ingestPath(projectId, suffix), 0];
      return await withTimeout(ms, apiUrl, (signal) =>
        client.send("POST", endpoint, reply, { body, signal, retry: true }),
      );
    } catch (error) {
      const { status: statusCode, category } = error instanceof HubError ? error : {};
      const message = safeText(messageOf(error));
      const facts = { statusCode, attemptCount, endpoint, isBillingLimitReached: category === "billing" };
      throw new EvalReportingError(message, facts);
    }
  };
}
