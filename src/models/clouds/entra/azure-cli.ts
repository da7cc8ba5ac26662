import { once } from "node:events";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";
import { messageOf } from "../../../core/errors.js";
import { isObject, parseObject } from "../../../core/json.js";
import { type CloudContext, SignInOutage } from "../access.js";
import type { EntraSource } from "./source.js";

/** It has one exit code for all faults, and passes on these words of its HTTP library. */
const UNREACHED = /Max retries exceeded|Connection aborted|Read timed out/;

/** The account of `az login`. */
export function azureCliSource({ closed }: CloudContext): EntraSource {
  return async (resource) => {
    // Windows would first look for the command in the project's folder.
    const cwd = process.env.SystemRoot ?? "/";
    const args = ["account", "get-access-token", "--output", "json", "--resource", resource];
    const az = spawn("az", args, {
      cwd,
      signal: closed,
      stdio: ["ignore", "pipe", "pipe"],
      windowsHide: true,
    });
    const [stdout = "", stderr = ""] = await Promise.all([
      ...[az.stdout, az.stderr].map((stream) => (stream ? text(stream) : "")),
      once(az, "close").then(() => ""),
    ]).catch((error: unknown) => {
      throw new Error(isObject(error) && error.code === "ENOENT" ? "az is not installed" : messageOf(error));
    });
    const { accessToken, expires_on: seconds, expiresOn: localTime } = parseObject(stdout) ?? {};
    if (typeof accessToken === "string")
      return { accessToken, expiresOn: new Date(Number(seconds) * 1000 || String(localTime)) };
    if (UNREACHED.test(stderr)) throw new SignInOutage("az could not reach Entra ID");
    throw new Error(`az gave no token (${/^ERROR: (.+)/m.exec(stderr)?.[1]?.trim() ?? stderr.trim()})`);
  };
}
