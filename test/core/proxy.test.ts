import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { HttpClient } from "../../src/core/http/client.js";
import { proxyFor } from "../../src/core/http/proxy.js";
import { networkFix, networkReason } from "../../src/core/network.js";
import { listen } from "../servers/support.js";
import { listenWithTls, startProxy, useProxy } from "../support/network.js";

const read = async (url, client = new HttpClient(), signal = undefined) =>
  text((await client.send(new URL(url), { method: "GET", signal })).body);
const failure = (url) => read(url).catch((error) => [networkReason(error), networkFix(networkReason(error))]);

test.each([
  ["", "https://pantry.invalid", true],
  ["", "https://localhost", false],
  ["", "https://169.254.0.7", false],
  ["*", "https://pantry.invalid", false],
  ["other.invalid, Pantry.invalid", "https://pantry.invalid", false],
  ["pantry.invalid", "https://top.pantry.invalid", false],
  [".pantry.invalid", "https://top.pantry.invalid", false],
  ["*.pantry.invalid", "https://top.pantry.invalid", false],
  ["try.invalid", "https://pantry.invalid", true],
  ["pantry.invalid:443", "https://pantry.invalid", false],
  ["pantry.invalid:80", "https://pantry.invalid", true],
  ["192.0.2.0/24", "https://192.0.2.7", false],
  ["192.0.2.0/30,192.0.2.0/99,nonsense/8", "https://192.0.2.7", true],
  ["2001:db8::1", "https://[2001:db8::1]", false],
  ["[2001:db8::1]:443", "https://[2001:db8::1]", false],
  ["2001:db8::/32", "https://[2001:db8::1]", false],
])("with NO_PROXY=%s, %s has a proxy: %s", (NO_PROXY, url, proxied) => {
  useProxy({ HTTPS_PROXY: "proxy.invalid:3128", NO_PROXY });
  expect(proxyFor(new URL(url))?.href).toBe(proxied ? "http://proxy.invalid:3128/" : undefined);
});

test("each scheme has its variable, and a proxy of another kind is refused by name", () => {
  useProxy({ HTTPS_PROXY: "socks5://proxy.invalid" });
  expect(proxyFor(new URL("http://pantry.invalid"))).toBeUndefined();
  expect(() => proxyFor(new URL("https://pantry.invalid"))).toThrow("add pantry.invalid to NO_PROXY");
});

test("https goes through one tunnel, with the proxy's login and a check of the certificate", async () => {
  const port = await listenWithTls(({ headers }, response) => response.end(Object.keys(headers).join()));
  const proxy = await startProxy(undefined, "cook:p@ss");
  useProxy({ HTTPS_PROXY: proxy.url.replace("//", "//cook:p%40ss@") });
  const client = new HttpClient();
  for (const _ of [1, 2]) expect(await read(`https://pantry.invalid:${port}`, client)).not.toContain("proxy");
  expect(proxy.asked).toEqual([`CONNECT pantry.invalid:${port}`]);
  expect(await failure(`https://other.invalid:${port}`)).toContain("ERR_TLS_CERT_ALTNAME_INVALID");
});

test.each(["http", "https"])(
  "a fault of the proxy is named as one, without its password: %s",
  async (scheme) => {
    const proxy = await startProxy(undefined, "cook:right");
    useProxy({ ALL_PROXY: proxy.url.replace("//", "//cook:wrong@") });
    expect(await failure(`${scheme}://pantry.invalid`)).toEqual([
      `the proxy ${new URL(proxy.url).host} answered HTTP 407`,
      expect.stringContaining("user and password"),
    ]);
    const gone = await listen(() => {});
    gone.stop();
    useProxy({ ALL_PROXY: gone.origin });
    expect(await failure(`${scheme}://pantry.invalid`)).toEqual([
      `the proxy ${new URL(gone.origin).host} failed with ECONNREFUSED`,
      expect.stringContaining("NO_PROXY"),
    ]);
  },
);

test("an abort hangs up on a proxy that never answers", async () => {
  const silent = createServer();
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  useProxy({ HTTPS_PROXY: `127.0.0.1:${silent.address().port}` });
  const controller = new AbortController();
  const reading = read("https://pantry.invalid", undefined, controller.signal);
  const [socket] = await once(silent, "connection");
  const closed = new Promise((done) => socket.resume().on("error", done).on("close", done));
  controller.abort("enough");
  await expect(reading).rejects.toBe("enough");
  await closed;
});
