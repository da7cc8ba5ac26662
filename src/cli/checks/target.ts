import { type ServerTarget, serverTargetOf } from "../../checks/inspect/target.js";
import { configuredServerNames, isConfigured, resolveBindings } from "../../config/bindings.js";
import { directTarget, namedUrls } from "../../config/flags.js";
import { usageError } from "../../core/errors.js";
import type { ServerBinding } from "../../core/server.js";
import { didYouMean, listSome } from "../../core/text.js";
import { hostTemplate } from "../../servers/hosts.js";
import { outsideLane } from "../../servers/scratch/outside-lane.js";
import { carryTokens } from "../carry-tokens.js";
import { type OutputFlags, spareServerFiles } from "../files.js";
import type { TargetFlags } from "../flags/server.js";
import { abortOnInterrupt } from "../interrupt.js";
import { say } from "../output.js";

/** The configured server of that name. Without one, as for a suite, the only server that is configured. */
async function configuredName(name: string | undefined, flags: TargetFlags, cwd: string): Promise<string> {
  if (name !== undefined && (await isConfigured(name, flags, cwd))) return name;
  const names = await configuredServerNames({ flags: { mcpConfig: flags.mcpConfig }, cwd });
  const [only, second] = names;
  if (name === undefined && only !== undefined && second === undefined) return only;
  const configured = names.length > 0 ? `, or --server with one of: ${listSome(names)}` : "";
  throw usageError(
    name === undefined
      ? "No server is named."
      : `--server names no entry of an MCP config.${didYouMean(name, names)}`,
    `Give --url or --command${configured}.`,
  );
}

async function bind(flags: TargetFlags & OutputFlags, cwd: string): Promise<ServerBinding> {
  const direct = directTarget(flags);
  const [named, second] = flags.server ?? [];
  if (second !== undefined || (direct && named !== undefined))
    throw usageError("More than one server is named.", "Give one --url, --command or --server.");
  const [withUrl] = named?.includes("=") ? namedUrls(flags).keys() : [];
  const name = withUrl ?? (direct ? "server" : await configuredName(named, flags, cwd));
  const given = withUrl ? flags : { ...flags, server: undefined };
  const bindings = await resolveBindings({ names: [name], flags: given, cwd, env: process.env });
  await spareServerFiles(flags, bindings);
  const binding = bindings[name] as ServerBinding;
  return { ...binding, config: outsideLane(binding.config).config };
}

/** A binding as a command uses it: Ctrl-C aborts its signal, and its tokens last from one connection to the next. */
export function commandTarget(binding: ServerBinding, flags: TargetFlags): ServerTarget {
  const { timeout: timeoutMs, retries, retryDelayMs } = flags;
  const target = serverTargetOf(binding, {
    timeoutMs,
    retries,
    retryDelayMs,
    host: flags.host === undefined ? undefined : hostTemplate(flags.host),
    signal: abortOnInterrupt(),
    rpcLogs: flags.rpc ? [] : undefined,
    onNotice: (message) => say(process.stderr, message),
  });
  carryTokens(target.label, binding);
  return target;
}

/** The one server that the flags name. Bad flags are a usage error. */
export async function resolveTarget(
  flags: TargetFlags & OutputFlags,
  cwd: string = process.cwd(),
): Promise<ServerTarget> {
  if (flags.retryDelayMs !== undefined && !flags.retries)
    throw usageError("--retry-delay-ms needs --retries above 0.", "Add it, or remove --retry-delay-ms.");
  return commandTarget(await bind(flags, cwd), flags);
}
