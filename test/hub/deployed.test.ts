// A hub as a team runs it: on a PostgreSQL server, behind a TLS proxy, with its worker in another process.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { cloudIn } from "../cloud/support.js";
import { launchChromium } from "../support/chromium.js";
import { workspace } from "../support/command.js";
import { client, DATABASES, startHub, type TestHub } from "../support/hub.js";
import { certificate, startProxy } from "../support/network.js";
import { suite } from "../support/suite.js";
import { startTlsProxy } from "../support/tls-proxy.js";
import {
  ended,
  launch,
  outcomes,
  register,
  SOON,
  startBackends,
  workerCommand,
  writes,
} from "./worker-support.js";

describe.runIf(DATABASES.includes("server"))("a deployed hub", () => {
  let proxy: Awaited<ReturnType<typeof startTlsProxy>>;
  let hub: TestHub;
  let api: ReturnType<typeof client>;
  let browser: Browser;
  let page: Page;
  /** Console messages, which include what the policy blocked, and requests that went around the proxy. */
  const complaints: string[] = [];

  beforeAll(async () => {
    proxy = await startTlsProxy();
    [hub, browser] = await Promise.all([
      startHub("server", { publicUrl: proxy.url, runs: 0 }),
      launchChromium(["--host-resolver-rules=MAP pantry.invalid 127.0.0.1"]),
    ]);
    const { address } = JSON.parse(hub.logs.find((line) => line.includes('"started"')));
    proxy.targetPort = Number(new URL(address).port);
    api = client(address, hub.apiKey);
    page = await browser.newPage({ ignoreHTTPSErrors: true });
    page.on("console", (message) => {
      // The command has gone when the browser asks it for an icon.
      if (!/^http:.*favicon/.test(message.location().url)) complaints.push(message.text());
    });
    page.on("request", (request) => {
      const { origin, pathname } = new URL(request.url());
      if (origin !== proxy.url && pathname !== "/callback") complaints.push(request.url());
    });
  });
  afterAll(() => Promise.all([browser.close(), hub.close(), proxy.close()]));
  afterEach(() => expect(complaints.splice(0).join("\n")).toBe(""));

  /** Resolves once the next page has loaded. */
  const click = (role: "button" | "link", name: string) =>
    Promise.all([page.waitForEvent("load"), page.getByRole(role, { name, exact: true }).first().click()]);
  const press = (name: string) => click("button", name);
  const follow = (name: string) => click("link", name);
  const shows = (text: string | RegExp) =>
    expect.poll(() => page.locator("body").innerText(), SOON).toMatch(text);
  async function signInWithKey() {
    await page.getByLabel("key").fill(hub.apiKey);
    await press("Sign in with the key");
  }

  test("`cloud login` leads through the sign-in, and every address is the public one", async () => {
    const cwd = workspace({ "ca.pem": certificate() });
    // The command has no other way to find that name.
    const { url: HTTPS_PROXY } = await startProxy();
    const { start } = cloudIn(cwd, { HTTPS_PROXY, NODE_EXTRA_CA_CERTS: join(cwd, "ca.pem") });
    const { child, done } = start(`login --no-browser --api-url ${proxy.url}`);
    onTestFinished(() => void child.kill());
    await page.goto(/http\S+/.exec(String((await once(child.stderr, "data"))[0]))[0]);
    await signInWithKey();
    await press("Allow");
    await shows("close this tab");
    expect((await done).json()).toMatchObject({ status: "logged_in", apiUrl: `${proxy.url}/api/v1` });
    expect(readFileSync(join(cwd, ".config/mcpjam/auth.json"), "utf8")).not.toContain("http:");
    const cookies = await page.context().cookies();
    expect(cookies.map(({ name }) => name)).toContainEqual(expect.stringMatching(/^session_/));
    for (const cookie of cookies)
      expect(cookie).toMatchObject({ domain: "pantry.invalid", secure: true, httpOnly: true });
  });

  test("a proxy may pass the host on, and a form from the same name without TLS is refused", async () => {
    proxy.keepsHost = true;
    await page.goto(proxy.url);
    await press("Sign out");
    await page.waitForURL(/sign-in/);
    expect(await page.context().cookies()).toEqual([]);
    await page.goto(`${proxy.url}/keys`);
    await signInWithKey();
    await page.waitForURL(`${proxy.url}/keys`);

    const { host, port } = new URL(proxy.url);
    const headers = { host, origin: `http://${host}` };
    const forged = await page.request.post(`https://127.0.0.1:${port}/sign-out`, {
      headers,
      maxRedirects: 0,
    });
    expect([forged.status(), await forged.text()]).toEqual([
      403,
      expect.stringContaining(`Open the hub at ${proxy.url}`),
    ]);
  });

  test("another process's run is cancelled from its page and by the API, and the worker goes on", async () => {
    const { server, model, hold, written } = await startBackends();
    await register(api, server.url);
    const worker = await workerCommand({ ...hub.place.env, ...model.env });
    async function fromPage(path: string) {
      await page.goto(proxy.url + runPagePath(await api.get(path)));
      await page.getByText("Cancel", { exact: true }).click();
      await press("Cancel the run");
      await shows(/Cancelled.*This is not a failure/s);
    }
    for (const cancel of [fromPage, (path: string) => api.post(`${path}/cancel`)]) {
      const held = hold("put b");
      const path = await launch(api, suite([writes("a"), writes("b"), writes("c")]));
      await held.arrived;
      await cancel(path);
      expect(await ended(api, path)).toMatchObject({ status: "cancelled", result: null, error: null });
      expect(await outcomes(api, path)).toEqual(["passed", "(cancelled)", "(cancelled)"]);
      expect(
        (await api.get(`${path}/report?transcripts=true`)).metadata.cases[0].iterations[0].transcript,
      ).toHaveLength(4);
      held.release();
    }
    expect(written()).toEqual(["a", "b", "a", "b"]);
    expect((await ended(api, await launch(api, suite([writes("z")])))).result).toBe("passed");
    expect(worker.child.exitCode).toBeNull();
  });

  test("an admin sets up a team in the pages, and the new member gets a key that works", async () => {
    const said = (text: string) =>
      expect.poll(() => page.locator(".notices").innerText(), SOON).toContain(text);
    const secret = () => page.locator(".receipt pre").innerText();
    async function send(button: string, fields: Record<string, string>) {
      for (const [label, value] of Object.entries(fields))
        await page.getByLabel(label, { exact: true }).fill(value);
      await press(button);
    }
    await page.goto(`${proxy.url}/projects`);
    await send("Add project", { Name: "Cellar" });
    await said("Added the project Cellar");
    await follow("Servers");
    await send("Register", { Name: "racks", URL: "http://127.0.0.1:1/mcp" });
    await page.reload();
    await said("Registered the server racks");
    await follow("People");
    await page.getByLabel("Project", { exact: true }).selectOption({ label: "Cellar" });
    await send("Add person", { Email: "cook@example.com" });
    await said("Added cook@example.com");
    const invitation = await secret();
    expect(invitation).toContain(proxy.url);
    let password = /Password: (\S+)/.exec(invitation)[1];
    const signIn = () => send("Sign in", { Email: "cook@example.com", Password: password });

    await press("Sign out");
    await signIn();
    await follow("Account");
    const given = password;
    password = "a password of my own";
    await send("Change password", {
      "Current password": given,
      "New password": password,
      "The same again": password,
    });
    await follow("Keys");
    await page.getByLabel("Name").fill("ci");
    // The session ends while the form is open.
    await page.context().clearCookies();
    await press("Create key");
    await signIn();
    await said("Created the key ci, as member in Cellar");
    const [, apiUrl, key] = /URL=(\S+)\s+MCPJAM_API_KEY=(\S+)/.exec(await secret());
    expect(apiUrl).toBe(`${proxy.url}/api/v1`);
    const ci = client(`http://127.0.0.1:${proxy.targetPort}`, key);
    expect((await ci.get("/projects/default/servers")).items).toMatchObject([{ name: "racks" }]);

    await page.getByText("Revoke", { exact: true }).click();
    await press("Revoke for good");
    await said("Revoked the key ci");
    expect((await ci.send("GET", "/me")).status).toBe(401);
    expect(complaints.splice(0)).toEqual([expect.stringContaining("401")]);
  });
});
