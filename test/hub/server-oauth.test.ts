import { describe, expect, onTestFinished, test } from "vitest";
import { openHub } from "../../src/hub/hub.js";
import { serverConfig } from "../../src/hub/store/servers.js";
import { startWorker } from "../../src/hub/worker/worker.js";
import { realProvider } from "../checks/oauth/real-provider.js";
import { login } from "../checks/oauth/support.js";
import { DATABASES, silentLog, startHub } from "../support/hub.js";
import { answers, prompt, suite, testCase } from "../support/suite.js";
import { ended, launch, outcomes, P, register, startBackends } from "./worker-support.js";

const counts = (id: string) => testCase(id, [prompt(`count {"id":"${id}"}`), answers("4")]);
const HOW_TO_MEND = /invalid_grant.*oauth login.*servers add --replace/;

/** A hub with a server behind oidc-provider, which ends the whole grant if a refresh token is used twice. */
async function setUp(database?, options = {}) {
  const [{ model, hold }, { url, provider }] = await Promise.all([startBackends(), realProvider()]);
  const issued = [];
  provider.on("access_token.saved", (token) => issued.push(token));
  const hub = await startHub(database, { env: model.env, ...options });
  onTestFinished(hub.close);
  async function signIn() {
    const { accessToken, refreshToken, clientId } = (await login(url)).credentials;
    return { name: "jars", url, accessToken, refreshToken, clientId };
  }
  const serverPath = `${P}/servers/${await register(hub.api, url, "jars", await signIn())}`;
  return {
    ...hub,
    model,
    hold,
    issued,
    serverPath,
    signIn,
    listTools: () => hub.api.send("POST", `${serverPath}/list-tools`),
    expireTokens: () => Promise.all(issued.map((token) => token.destroy())),
    revokeGrant: async () => (await provider.Grant.find(issued.at(-1).grantId)).destroy(),
    /** Starts a run, and resolves when it is connected and about to call the server. */
    async heldRun(id: string) {
      const held = hold(`model 0 count {"id":"${id}"}`);
      const source = suite([counts(id)], {}, { suite: { id, name: id } });
      const path = await launch(hub.api, source, { parallel: 1 });
      await held.arrived;
      return async () => {
        held.release();
        return { path, ...(await ended(hub.api, path)) };
      };
    },
  };
}

test("a run renews an expired token, and no reply or log holds one", async () => {
  const { api, logs, issued, expireTokens } = await setUp();
  for (const renewals of [0, 1, 2]) {
    const path = await launch(api, suite([counts("a")]));
    expect([(await ended(api, path)).result, issued.length]).toEqual(["passed", 1 + renewals]);
    const shown = JSON.stringify([
      logs,
      await api.get(`${path}/report?transcripts=true`),
      await api.get(`${P}/servers`),
    ]);
    for (const { jti } of issued) expect(shown).not.toContain(jti);
    await expireTokens();
  }
});

test.each(DATABASES)(
  "on the %s database, connections that need a token at once renew it once",
  async (database) => {
    const { issued, expireTokens, listTools } = await setUp(database);
    await expireTokens();
    const replies = await Promise.all([listTools(), listTools(), listTools()]);
    expect(replies.map(({ body }) => body)).toEqual(Array(3).fill({ toolNames: ["count", "drop"] }));
    expect(issued).toHaveLength(2);
  },
);

describe.runIf(DATABASES.includes("server"))("with two workers", () => {
  test("each goes on from the other's tokens, whether or not those have expired too", async () => {
    const { place, model, issued, expireTokens, heldRun } = await setUp("server", { runs: 2 });
    const [first, second] = [await heldRun("a"), await heldRun("b")];
    const other = await openHub({ ...place, env: { ...place.env, ...model.env }, log: silentLog });
    onTestFinished(other.close);
    await startWorker(other, 2);
    const [third, fourth] = [await heldRun("c"), await heldRun("d")];
    await expireTokens();
    expect(await Promise.all([first(), third()])).toMatchObject([{ result: "passed" }, { result: "passed" }]);
    expect([(await second()).result, issued.length]).toEqual(["passed", 2]);
    await expireTokens();
    expect([(await fourth()).result, issued.length]).toEqual(["passed", 3]);
  });
});

test("a revoked grant gives no verdict and says how to mend it, and that mends it", async () => {
  const { api, serverPath, signIn, heldRun, listTools, expireTokens, revokeGrant } = await setUp();
  const finish = await heldRun("a");
  await Promise.all([revokeGrant(), expireTokens()]);
  const during = await finish();
  expect([during.result, during.summary]).toMatchObject(["inconclusive", { passed: 0, failed: 0 }]);
  expect(JSON.stringify(await api.get(`${during.path}/iterations`))).toMatch(HOW_TO_MEND);

  const after = await ended(api, await launch(api, suite([counts("a")])));
  expect(after).toMatchObject({
    status: "failed",
    result: null,
    error: { message: expect.stringMatching(HOW_TO_MEND) },
  });
  expect((await listTools()).body.message).toMatch(HOW_TO_MEND);

  await api.put(serverPath, await signIn());
  await expireTokens();
  const path = await launch(api, suite([counts("a")]));
  await ended(api, path);
  expect(await outcomes(api, path)).toEqual(["passed"]);
});

test("a renewal that began before the server was replaced neither undoes that nor gets the new tokens", async () => {
  const { api, hub, serverPath, signIn, listTools, expireTokens } = await setUp();
  const { lockTokens } = await serverConfig(hub, serverPath.split("/").at(-1));
  const lock = () => lockTokens(60_000, hub.stopping);
  const early = await lock();
  await api.put(serverPath, await signIn());
  await early.unlock({ accessToken: "stale", refreshToken: "stale" });
  expect((await lock()).stored).toBeUndefined();
  await expireTokens();
  expect((await listTools()).status).toBe(200);
});

test("the lock of a worker that died runs out", async () => {
  const { hub, serverPath, listTools, expireTokens } = await setUp();
  const { lockTokens } = await serverConfig(hub, serverPath.split("/").at(-1));
  await lockTokens(200, hub.stopping);
  await expireTokens();
  expect((await listTools()).status).toBe(200);
});
