import { BlockList, isIP } from "node:net";
import { RunError } from "../errors.js";

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname);
}

/** A URL's host as sockets take it: an IPv6 address without its brackets. */
export function hostOf(url: string | URL): string {
  return (typeof url === "string" ? new URL(url) : url).hostname.replace(/^\[|\]$/g, "");
}

function variable(name: string): string {
  return (process.env[name] || process.env[name.toUpperCase()] || "").trim();
}

function isInRange(host: string, network: string, bits: number): boolean {
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || bits > (version === 6 ? 128 : 32)) return false;
  const family = version === 6 ? "ipv6" : "ipv4";
  const range = new BlockList();
  range.addSubnet(network, bits, family);
  return range.check(host, family);
}

/** An entry of NO_PROXY is `*`, a range of addresses, or a host with its subdomains and perhaps a port. */
function exempts(entry: string, url: URL): boolean {
  if (entry === "*") return true;
  const host = hostOf(url);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInRange(host, network, Number(bits));
  const [, name = entry, port] = isIP(entry) ? [] : (/^\*?\.?\[?(.+?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  return host === name || host.endsWith(`.${name}`);
}

/** The proxy that the environment names for an address, if any. */
export function proxyFor(url: URL): URL | undefined {
  const named = variable(`${url.protocol.slice(0, -1)}_proxy`) || variable("all_proxy");
  // A link-local address, such as that of a cloud's identity service, would be another machine's at the proxy.
  if (named === "" || isLoopback(url) || isInRange(hostOf(url), "169.254.0.0", 16)) return undefined;
  const entries =
    variable("no_proxy")
      .toLowerCase()
      .match(/[^,\s]+/g) ?? [];
  if (entries.some((entry) => exempts(entry, url))) return undefined;
  const proxy = named.includes("://") ? named : `http://${named}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  throw new RunError({
    code: "PROXY_INVALID",
    category: "setup",
    message: "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http(s) URL.",
    fix: `Correct it, or add ${url.hostname} to NO_PROXY.`,
  });
}
