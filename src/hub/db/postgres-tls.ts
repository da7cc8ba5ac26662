// The TLS settings of a PostgreSQL address, read as libpq reads them. node-postgres has other defaults and meanings.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import pg from "pg";
import { messageOf, RunError } from "../../core/errors.js";

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** node-postgres's own `ssl=`. Any other value of it checks the certificate. */
const MODE_OF_SSL: Record<string, string> = { "0": "disable", false: "disable", "no-verify": "require" };
/** In the address, any of these would make node-postgres drop the `ssl` option. */
const TLS_SETTINGS = ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslnegotiation"];
/** These may stay in the address. The last two make no difference to safety, and are not read. */
const OTHER_TLS_SETTINGS = ["sslcrl", "sslpassword", "ssl_min_protocol_version", "sslsni", "sslcompression"];

function badSetting(message: string, fix: string): RunError {
  return new RunError({ code: "HUB_DATABASE_UNUSABLE", category: "setup", message, fix });
}

/** The address's settings, and behind them those of the environment and of the user's folder. */
class Settings {
  constructor(
    readonly address: URLSearchParams,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  get(name: string): string | undefined {
    return (
      this.address.getAll(name).at(-1) || this.env[`PG${name.replaceAll("_", "").toUpperCase()}`] || undefined
    );
  }

  /** A file that is named must exist, so that a slip in its path cannot turn a check off. */
  readFile(name: string, usualName?: string): Buffer | undefined {
    const { APPDATA, HOME = homedir() } = this.env;
    const folder = APPDATA ? join(APPDATA, "postgresql") : join(HOME, ".postgresql");
    const usual = usualName && join(folder, usualName);
    const path = this.get(name) ?? (usual && existsSync(usual) ? usual : undefined);
    try {
      return path === undefined ? undefined : readFileSync(path);
    } catch (error) {
      throw badSetting(
        `Cannot read the database's ${name}: ${messageOf(error)}.`,
        `Check ${name} in DATABASE_URL, or PG${name.toUpperCase()}.`,
      );
    }
  }
}

function modeOf(settings: Settings): string {
  const { address } = settings;
  const ssl = address.has("sslmode") ? null : address.get("ssl");
  // An address that names a certificate has asked for TLS.
  const usual = address.get("sslrootcert") || address.get("sslcert") ? "require" : "prefer";
  const mode = ssl ? (MODE_OF_SSL[ssl] ?? "verify-full") : (settings.get("sslmode") ?? usual);
  if (!MODES.includes(mode))
    throw badSetting(
      `"${mode}" is no sslmode.`,
      `In DATABASE_URL or PGSSLMODE, give one of: ${MODES.join(", ")}.`,
    );
  const strict =
    // Anyone can get some certificate from a public authority, so only its name proves anything.
    (settings.get("sslrootcert") === "system" && "sslrootcert=system") ||
    // node-postgres cannot insist on channel binding, so the certificate must keep out a man in the middle.
    (settings.get("channel_binding") === "require" && mode !== "verify-ca" && "channel_binding=require");
  if (!strict) return mode;
  if (mode === "disable")
    throw badSetting(
      `${strict} asks for TLS, and sslmode=disable forbids it.`,
      "Remove one of them from DATABASE_URL or the PG… variables.",
    );
  return "verify-full";
}

/** node-postgres ignores what it does not know, so a slip such as `sslMode` would turn a check off. */
function refuseUnknownTls(address: URLSearchParams): void {
  const known = [...TLS_SETTINGS, ...OTHER_TLS_SETTINGS];
  const unknown = [...address.keys()].find((name) => /ssl|tls/i.test(name) && !known.includes(name));
  if (unknown)
    throw badSetting(
      `The hub has no TLS setting "${unknown}".`,
      `In DATABASE_URL, use only: ${known.join(", ")}.`,
    );
}

function readTlsOptions(settings: Settings, mode: string, optional: boolean): ConnectionOptions {
  // Where TLS is optional, libpq answers a mismatch with the usual file by going on unencrypted. Unchecked is better.
  const usualRoot = optional ? undefined : "root.crt";
  const ca =
    settings.get("sslrootcert") === "system" ? undefined : settings.readFile("sslrootcert", usualRoot);
  if (mode === "verify-ca" && !ca)
    throw badSetting(
      "sslmode=verify-ca needs the certificate of the server's authority.",
      "Add sslrootcert=FILE to DATABASE_URL, or set PGSSLROOTCERT.",
    );
  const cert = settings.readFile("sslcert", "postgresql.crt");
  return {
    ca,
    crl: ca && settings.readFile("sslcrl", "root.crl"),
    cert,
    key: cert && settings.readFile("sslkey", "postgresql.key"),
    passphrase: settings.address.get("sslpassword") ?? undefined,
    minVersion: settings.get("ssl_min_protocol_version") as ConnectionOptions["minVersion"],
    rejectUnauthorized: mode === "verify-full" || ca !== undefined,
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
}

/** The one or two ways to connect, with TLS and without, in the order in which to try them. */
export function readConnectionWays(url: string, env: NodeJS.ProcessEnv): pg.ClientConfig[] {
  const [base, query] = url.split(/\?(.*)/s);
  const settings = new Settings(new URLSearchParams(query?.replaceAll("+", "%2B")), env);
  refuseUnknownTls(settings.address);
  const others = [...settings.address].filter(([name]) => !TLS_SETTINGS.includes(name));
  const connectionString = `${base}?${new URLSearchParams(others)}`;
  const plain = { connectionString, ssl: false, sslnegotiation: "postgres" } as const;
  const mode = modeOf(settings);
  // A Unix socket has no TLS, whatever the mode.
  if (mode === "disable" || new pg.Client(plain).host.startsWith("/")) return [plain];
  const optional = mode === "allow" || mode === "prefer";
  const encrypted = {
    connectionString,
    ssl: readTlsOptions(settings, mode, optional),
    sslnegotiation: settings.get("sslnegotiation") as pg.ClientConfig["sslnegotiation"],
  };
  if (!optional) return [encrypted];
  return mode === "allow" ? [plain, encrypted] : [encrypted, plain];
}

/** node-postgres gives that error no code. */
export function offersNoTls(error: Error): boolean {
  return error.message === "The server does not support SSL connections";
}

/**
 * Whether the server itself turned this way down: it has no TLS, or `pg_hba.conf` admits only the other way. Unlike
 * libpq, the hub never answers a failed handshake, certificate or password by trying without TLS.
 */
export function wantsOtherWay(error: pg.DatabaseError): boolean {
  // The file's name is in every translation of the message.
  return offersNoTls(error) || (error.code === "28000" && error.message.includes("pg_hba.conf"));
}
