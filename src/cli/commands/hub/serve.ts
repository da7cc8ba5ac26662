import { once } from "node:events";
import { isHttpUrl } from "../../../config/transports.js";
import { usageError } from "../../../core/errors.js";
import { noteFirstKeyShown } from "../../../hub/auth/owner.js";
import { type ServedHub, serveHub } from "../../../hub/serve.js";
import { setVariable } from "../../../report/shell.js";
import { abortOnInterrupt } from "../../interrupt.js";
import { show } from "../../output.js";
import { type DataFlags, hubOptions, placeText } from "./data.js";

export { plainExitCode as exitCodeOfError } from "../../exit-codes.js";

interface ServeFlags extends DataFlags {
  port: number;
  host: string;
  publicUrl?: string;
  runs?: number;
}

function originOf(text: string): string {
  const url = isHttpUrl(text) ? new URL(text) : undefined;
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw usageError("--public-url is not an origin.", "Write it as https://hub.example.com, with no path.");
}

function welcome({ url, apiUrl, apiKey }: ServedHub, data: string): string {
  const head = `The hub is running at ${url}\nIts data is in ${data}. Ctrl-C stops it.\n\n  ${setVariable("MCPJAM_API_URL", apiUrl)}`;
  if (!apiKey) return `${head}\n\nLost your key? Stop the hub and run \`mcp-verdict hub new-key\`.\n\n`;
  return `${head}\n  ${setVariable("MCPJAM_API_KEY", apiKey)}\n\nKeep this key: it is shown only now. It manages users and keys, and signs you in to the pages.\n\n`;
}

export async function run(flags: ServeFlags): Promise<number> {
  // Node takes an empty host to mean every interface.
  const host = flags.host.trim().replace(/^\[|\]$/g, "");
  if (!host) throw usageError("--host is empty.", "Give an address, such as 127.0.0.1.");
  const publicUrl = flags.publicUrl === undefined ? undefined : originOf(flags.publicUrl);
  const options = { ...hubOptions(flags), host, port: flags.port, publicUrl, runs: flags.runs };
  const interrupted = once(abortOnInterrupt(), "abort");

  const served = await serveHub(options);
  const { hub, ...ready } = served;
  show(flags, ready, welcome(served, placeText(options)));
  // If this fails, a later start offers a second key at worst.
  if (ready.apiKey) await noteFirstKeyShown(hub.db).catch(() => {});
  await interrupted;
  await hub.close();
  hub.log.info("stopped");
  return 0;
}
