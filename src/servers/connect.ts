import type { ServerConfig, ServerConnection } from "../core/server.js";
import { MAX_TIMER_MS } from "../core/waiting.js";
import type { ConnectOptions } from "./connect-options.js";
import { type ServerEndpoint, ServerLog } from "./link.js";
import { cancelled, setupError } from "./setup-errors.js";
import { stdioEndpoint } from "./transports/stdio.js";

interface Opener<T> {
  open(endpoint: ServerEndpoint, config: ServerConfig, options: ConnectOptions, log: ServerLog): Promise<T>;
}

/** A process is started first, so that it boots while `load` fetches the protocol client. */
export async function dial<T>(
  config: ServerConfig,
  options: ConnectOptions,
  log: ServerLog,
  load: () => Promise<Opener<T>>,
): Promise<T> {
  const timeoutMs = Math.min(options.timeoutMs, MAX_TIMER_MS);
  let endpoint: ServerEndpoint | undefined;
  log.scratch = options.scratch;
  try {
    endpoint =
      "command" in config
        ? stdioEndpoint(config, options.withheldKeys ?? [], log)
        : (await import("./transports/http.js")).httpEndpoint(config, timeoutMs, log);
    return await (await load()).open(endpoint, config, { ...options, timeoutMs }, log);
  } catch (error) {
    await endpoint?.close();
    throw error;
  }
}

/** Connects and reads the tool list. When it rejects, nothing is left running. */
export async function connectServer(
  name: string,
  config: ServerConfig,
  options: ConnectOptions,
): Promise<ServerConnection> {
  if (options.signal.aborted) throw cancelled(name);
  const log = new ServerLog(name, options.redactor, undefined, options.audience);
  return dial(config, options, log, async () => (await import("./connection.js")).McpConnection).catch(
    (error) => {
      throw setupError(error, log, options.signal);
    },
  );
}
