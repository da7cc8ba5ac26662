import { messageOf, RunError } from "../../core/errors.js";
import type { DatabasePlace } from "./database.js";
import type { SqlDriver } from "./driver.js";

/** Not pg-boss's usual one, in which another program may keep another version of its tables. */
export const QUEUE_SCHEMA = "mcp_verdict_queue";
/** The oldest that pg-boss runs on. */
const OLDEST_VERSION = 13;

const FACTS = `select current_setting('server_version_num')::int / 10000 as version,
  current_setting('server_encoding') as encoding,
  current_setting('transaction_isolation') as isolation,
  current_setting('transaction_read_only')::boolean as "readOnly",
  quote_ident(current_user) as role,
  quote_ident(current_database()) as database,
  quote_ident(coalesce(current_schema(), 'public')) as schema,
  has_schema_privilege(current_schema(), 'create') as "mayAddTables",
  has_database_privilege(current_database(), 'create')
    or exists (select from pg_namespace where nspname = '${QUEUE_SCHEMA}') as "mayAddQueue"`;

const TRUST = "Add sslrootcert=FILE to DATABASE_URL, with the certificate of the server's authority.";
/** By the error's code, or its message if it has none. */
const FIXES: [RegExp, string][] = [
  [/^ERR_INVALID_URL$|URI malformed/, "Percent-encode any # / ? or % in its password: # is %23."],
  [/does not support SSL/, "Turn TLS on in the server, or put sslmode=disable in DATABASE_URL."],
  [/SELF_SIGNED|^UNABLE_TO_(?:VERIFY|GET_ISSUER)/, TRUST],
  [/^ERR_TLS_CERT_ALTNAME/, "Give a host that the certificate names, or use sslmode=verify-ca."],
  [
    /^(?:CERT|CRL)_/,
    "Renew the server's certificate, or check this machine's clock, sslrootcert and sslcrl.",
  ],
  [
    /^ERR_O?SSL_|^EPROTO$/,
    "The TLS handshake failed. Check the server's TLS settings (1.2 or newer), and any sslcert and sslkey.",
  ],
  [/^28/, "Check its user and password, and whether the server asks for TLS (sslmode=verify-full)."],
  [
    /^42501$/,
    "Connect as the owner of the hub's tables. An export needs only SELECT on all its tables and sequences.",
  ],
  [/^53100$/, "Free some space on the server's disk."],
  [/^42(?:P07|723)$/, "It seems to hold the tables of another program. Give the hub a database of its own."],
];

function refusal(where: string, cause: string, fix: string): RunError {
  const message = `Cannot use the database ${where}: ${cause}.`;
  return new RunError({ code: "HUB_DATABASE_UNUSABLE", category: "setup", message, fix });
}

/** An error of the start, with what to do about it. */
export function unusable(error: unknown, { databaseUrl, dataDir }: DatabasePlace): RunError {
  if (error instanceof RunError) return error;
  // Node reports a name with several addresses as one error for each, and no message of its own.
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (!databaseUrl)
    return refusal(
      `in ${dataDir}`,
      cause,
      "Check the folder's permissions and free space. If it is damaged, `hub import` a backup into a new folder.",
    );
  const { code = cause } = error as { code?: string };
  const fix = FIXES.find(([pattern]) => pattern.test(code))?.[1];
  const usual = "Check that the server runs, and that the database exists and belongs to the user.";
  return refusal("at DATABASE_URL", cause, fix ?? usual);
}

/** Refuses, before anything is created, a server on which the hub would fail later. */
export async function checkServer(driver: SqlDriver): Promise<void> {
  const { script, release } = await driver.connect();
  const [facts = {}] = (await script(FACTS).finally(release)).rows;
  const { version, encoding, isolation, role, database, schema } = facts;
  const refuse = (cause: string, fix: string): never => {
    throw refusal("at DATABASE_URL", cause, fix);
  };
  if (Number(version) < OLDEST_VERSION)
    refuse(`it is PostgreSQL ${version}`, `Use ${OLDEST_VERSION} or newer.`);
  if (encoding !== "UTF8")
    refuse(
      `its encoding is ${encoding}`,
      "Make one with: CREATE DATABASE hub ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0;",
    );
  if (facts.readOnly) refuse("it is read-only", "Name the primary server, and not a replica.");
  // A transaction that has waited for a lock must see what the holder stored.
  if (isolation !== "read committed") {
    const fix = `Run: ALTER ROLE ${role} IN DATABASE ${database} SET default_transaction_isolation = 'read committed';`;
    refuse(`its isolation level is ${isolation}`, fix);
  }
  const grants = [
    !facts.mayAddQueue && `GRANT CREATE ON DATABASE ${database} TO ${role};`,
    !facts.mayAddTables && `GRANT USAGE, CREATE ON SCHEMA ${schema} TO ${role};`,
  ].filter(Boolean);
  if (grants.length > 0)
    refuse(`${role} may not create its tables`, `As its owner, run: ${grants.join(" ")}`);
}
