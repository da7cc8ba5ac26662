import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { hostname } from "node:os";
import { getRequestListener } from "@hono/node-server";
import { API_PREFIX } from "../cloud/wire/common.js";
import { messageOf, RunError } from "../core/errors.js";
import { offerFirstKey } from "./auth/owner.js";
import { startPublisher } from "./github/publisher.js";
import { createApp } from "./http/app.js";
import { type Hub, type HubOptions, openHub } from "./hub.js";
import { startJudge } from "./judge/worker.js";
import { startTidying } from "./tidy.js";
import { startWorker } from "./worker/worker.js";

/** How long requests that are under way may take once the hub is told to stop. */
const DRAIN_MS = 5000;
const EVERY_INTERFACE = ["0.0.0.0", "::"];

export interface ServeOptions extends HubOptions {
  host: string;
  port: number;
  /** The origin at which users reach it, when that is not the address it listens on. */
  publicUrl?: string | undefined;
  /** How many runs its own worker takes at once. */
  runs?: number | undefined;
}

export interface ServedHub {
  hub: Hub;
  url: string;
  apiUrl: string;
  /** The owner's key, on the first start. Whoever shows it then calls `noteFirstKeyShown`. */
  apiKey?: string | undefined;
}

async function listen(server: Server, { host, port }: ServeOptions): Promise<string> {
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const taken = error.code === "EADDRINUSE";
    throw new RunError({
      code: "HUB_CANNOT_LISTEN",
      category: "setup",
      message: `Cannot listen on ${host}, port ${port}: ${taken ? "the port is in use" : messageOf(error)}.`,
      fix: taken ? "Give another --port, or --port 0 for any free one." : "Check --host and --port.",
    });
  });
  const shown = EVERY_INTERFACE.includes(host) ? "127.0.0.1" : host;
  return `http://${isIPv6(shown) ? `[${shown}]` : shown}:${(server.address() as AddressInfo).port}`;
}

async function drain(server: Server): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const cut = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await new Promise((closed) => server.close(closed));
  clearInterval(sweep);
  clearTimeout(cut);
}

/** The API, the pages and the background work. `hub.close()` stops them all. */
export async function serveHub(options: ServeOptions): Promise<ServedHub> {
  const { host, publicUrl } = options;
  const hub = await openHub(options);
  try {
    const app = createApp(hub, {
      publicUrl,
      hostnames: EVERY_INTERFACE.includes(host) ? [hostname()] : [host],
    });
    const listener = getRequestListener(
      (request, { incoming }) => app(request, incoming.socket.remoteAddress),
      {
        // The engine runs in this process, and needs the real `Request` and `Response`.
        overrideGlobalObjects: false,
      },
    );
    // Longer than a proxy or a polling client keeps an idle connection, so that they are the ones to close it.
    const server = createServer({ keepAliveTimeout: 65_000, requestTimeout: 120_000 }, listener);
    const address = await listen(server, options);
    hub.onClose(() => drain(server));
    startTidying(hub);
    await startJudge(hub);
    startPublisher(hub, publicUrl);
    await startWorker(hub, options.runs);
    // Last, so that a start that fails makes no key.
    const apiKey = await offerFirstKey(hub.db);
    hub.log.info("started", { address, database: hub.database });
    const url = publicUrl ?? address;
    return { hub, url, apiUrl: url + API_PREFIX, apiKey };
  } catch (error) {
    await hub.close();
    throw error;
  }
}
