import { isIP } from "node:net";
import { hostOf, isLoopback } from "../../core/http/proxy.js";
import { ApiError } from "./errors.js";

export interface Site {
  publicUrl?: string | undefined;
  /** Names that it answers to, besides `localhost`, IP addresses and that of `publicUrl`. */
  hostnames?: string[];
}

/** A page on another site can point its own name at this address, and would then be the same origin. */
function checkHost(url: URL, { publicUrl, hostnames = [] }: Site): void {
  const { hostname } = url;
  const known = ["localhost", ...hostnames, ...(publicUrl ? [new URL(publicUrl).hostname] : [])];
  if (isIP(hostOf(url)) || known.some((name) => name.toLowerCase() === hostname)) return;
  throw new ApiError(
    "FORBIDDEN",
    `The hub does not answer to the name ${hostname}. Start it with --public-url to name it.`,
  );
}

export function changesState({ method }: Request): boolean {
  return method !== "GET" && method !== "HEAD";
}

/**
 * Behind a TLS proxy, requests arrive as plain http, but a page at such an address is not the hub's own: anyone on the
 * network could have served it, and a browser would not keep the session's cookie there.
 */
function ownOrigins(url: URL, { publicUrl }: Site): (string | undefined)[] {
  return publicUrl?.startsWith("https:") && !isLoopback(url) ? [publicUrl] : [publicUrl, url.origin];
}

/** Refuses what a foreign page may have made a browser send, and returns the origin for links. */
export function checkOrigin(request: Request, url: URL, site: Site): string {
  checkHost(url, site);
  const sender = request.headers.get("origin");
  if (changesState(request) && sender !== null && !ownOrigins(url, site).includes(sender)) {
    const fix = site.publicUrl
      ? `Open the hub at ${site.publicUrl}, its --public-url.`
      : "Behind a proxy, start the hub with --public-url.";
    throw new ApiError("FORBIDDEN", `The request came from a page of another site. ${fix}`);
  }
  return site.publicUrl ?? url.origin;
}
