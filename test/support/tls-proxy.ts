import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import { certificate } from "./network.js";

/**
 * A reverse proxy that ends TLS for `pantry.invalid`, on loopback. Set `targetPort` once that is known. Like nginx,
 * it sends the target's address as the host, unless `keepsHost`.
 */
export async function startTlsProxy() {
  const server = createServer({ key: certificate(), cert: certificate() }, (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const host = proxy.keepsHost ? headers.host : `127.0.0.1:${proxy.targetPort}`;
    const target = { host: "127.0.0.1", port: proxy.targetPort, agent: false };
    const onward = request({ ...target, method, path, headers: { ...headers, host } }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.rawHeaders)),
    );
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = {
    url: `https://pantry.invalid:${server.address().port}`,
    targetPort: 0,
    keepsHost: false,
    close: () => server.close().closeAllConnections(),
  };
  return proxy;
}
