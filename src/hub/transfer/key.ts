import { RunError } from "../../core/errors.js";
import { readTextNow } from "../../core/files.js";
import type { HubOptions } from "../hub.js";
import { readSecretKey, SECRET_KEY_VARIABLE, Vault, writeSecretKey } from "../vault.js";
import type { ExportHeader } from "./format.js";

export interface KeyOptions extends Pick<HubOptions, "dataDir" | "env"> {
  /** A `secret.key` to copy into the data folder, if the hub would find no key otherwise. */
  keyFile?: string | undefined;
  /** The key is lost, so the hub goes on without what it encrypts. */
  resetSecret?: boolean | undefined;
}

function refusal(message: string, fix: string): RunError {
  return new RunError({
    code: "HUB_SECRET_KEY",
    category: "setup",
    message: `${message} Nothing was imported.`,
    fix: `${fix} If the key is lost, add --reset-secret: all is imported but the registered servers.`,
  });
}

/**
 * Refuses unless the key that `serve` will find is the exported hub's. Returns the function that puts `keyFile`
 * where `serve` looks.
 */
export function checkExportKey({ keyCheck }: ExportHeader, options: KeyOptions): () => Promise<void> {
  const { dataDir, env, keyFile, resetSecret } = options;
  if (keyCheck === null || resetSecret) return async () => {};
  const own = readSecretKey(dataDir, env);
  const copies = own.secret === undefined && keyFile !== undefined;
  const secret = copies ? readTextNow(keyFile, `the key file ${keyFile}`).trim() : own.secret;
  const give = `with --key-file OLD_DATA_FOLDER/secret.key, or in ${SECRET_KEY_VARIABLE}`;
  if (secret === undefined)
    throw refusal("An export does not hold its hub's encryption key.", `Give the key ${give}.`);
  if (new Vault(secret).check !== keyCheck) {
    const origin = copies ? keyFile : own.origin;
    // A key in the folder may be another hub's only copy, so nothing here suggests removing it.
    const first =
      origin === SECRET_KEY_VARIABLE
        ? "Unset it, and give"
        : copies
          ? "Give"
          : "Give --data a new folder, and give";
    throw refusal(`The key in ${origin} is not that of the exported hub.`, `${first} the right key ${give}.`);
  }
  return async () => {
    if (copies) await writeSecretKey(dataDir, secret);
  };
}
