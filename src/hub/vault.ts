import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { join } from "node:path";
import { sql } from "kysely";
import writeAtomic from "write-file-atomic";
import { RunError } from "../core/errors.js";
import { fromJson, toJson } from "../core/exact-json.js";
import { readTextIfPresent } from "../core/files.js";
import type { Db } from "./db/database.js";
import { flushFile, flushNames } from "./db/flush.js";
import { makePrivateFolder } from "./db/folder.js";
import { START_LOCK } from "./db/migrate.js";
import { newSecret } from "./ids.js";

export const SECRET_KEY_VARIABLE = "MCP_VERDICT_SECRET_KEY";
const KEY_FILE = "secret.key";
const MIN_KEY_LENGTH = 32;
const CIPHER = "aes-256-gcm";

/** Encrypts what the hub must be able to read again. */
export class Vault {
  readonly #key: Buffer;
  /** Tells keys apart without giving one away. */
  readonly check: string;

  constructor(secret: string) {
    const derive = (use: string): Buffer => Buffer.from(hkdfSync("sha256", secret, "mcp-verdict", use, 32));
    this.#key = derive("encryption");
    this.check = derive("check").toString("hex");
  }

  /** `owner` names the row, so that the result opens in no other. */
  seal(value: object, owner: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(owner));
    const sealed = Buffer.concat([cipher.update(toJson(value)), cipher.final()]);
    return `v1.${Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString("base64")}`;
  }

  open<T>(sealed: string, owner: string): T {
    const bytes = Buffer.from(sealed.slice("v1.".length), "base64");
    const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, 12));
    decipher.setAAD(Buffer.from(owner)).setAuthTag(bytes.subarray(12, 28));
    return fromJson(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString());
  }
}

function keyError(message: string, fix: string): RunError {
  return new RunError({ code: "HUB_SECRET_KEY", category: "setup", message, fix });
}

/** The key is the variable's, else the data folder's. `origin` names the one that it is from. */
export function readSecretKey(
  dataDir: string,
  env: NodeJS.ProcessEnv,
): { secret: string | undefined; origin: string } {
  const given = env[SECRET_KEY_VARIABLE]?.trim();
  if (given) return { secret: given, origin: SECRET_KEY_VARIABLE };
  const file = join(dataDir, KEY_FILE);
  return { secret: readTextIfPresent(file, `the key file ${file}`)?.trim(), origin: file };
}

export async function writeSecretKey(dataDir: string, secret: string): Promise<void> {
  await makePrivateFolder(dataDir);
  await writeAtomic(join(dataDir, KEY_FILE), `${secret}\n`, { mode: 0o600 });
  await flushNames(dataDir);
}

/** A new database adopts the key, and any other must know it. */
export function openVault(db: Db, dataDir: string, env: NodeJS.ProcessEnv): Promise<Vault> {
  const restore = `Set ${SECRET_KEY_VARIABLE} to the key of the hub's first start, which kept it in secret.key in its data folder. If it is lost, run \`mcp-verdict hub reset-secret\`.`;

  return db.transaction().execute(async (trx) => {
    await sql.raw(START_LOCK).execute(trx);
    const known = await trx
      .selectFrom("settings")
      .select("value")
      .where("name", "=", "secretKeyCheck")
      .executeTakeFirst();
    let { secret, origin } = readSecretKey(dataDir, env);
    if (secret === undefined) {
      if (known) throw keyError(`The database has an encryption key, but there is no ${origin}.`, restore);
      secret = newSecret("");
      await writeSecretKey(dataDir, secret);
    }
    if (secret.length < MIN_KEY_LENGTH) {
      const fix = known ? restore : "Make one with `openssl rand -hex 32`.";
      throw keyError(`The key in ${origin} is shorter than ${MIN_KEY_LENGTH} characters.`, fix);
    }
    const vault = new Vault(secret);
    if (!known) {
      // The database must not come to depend on a file that a power cut could take.
      if (origin !== SECRET_KEY_VARIABLE) await flushFile(origin);
      await trx.insertInto("settings").values({ name: "secretKeyCheck", value: vault.check }).execute();
    } else if (known.value !== vault.check) {
      throw keyError(`The key in ${origin} is not the one that this database is encrypted with.`, restore);
    }
    return vault;
  });
}

/** Lets the next start adopt another key. Returns the names of the servers, which cannot be read without the old one. */
export async function forgetSecretKey(trx: Db): Promise<string[]> {
  await trx.deleteFrom("settings").where("name", "=", "secretKeyCheck").execute();
  return (await trx.deleteFrom("servers").returning("name").execute()).map(({ name }) => name);
}
