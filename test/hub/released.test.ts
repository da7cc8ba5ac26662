import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openDriver } from "../../src/hub/db/database.js";
import { serveHub } from "../../src/hub/serve.js";
import { serverConfig } from "../../src/hub/store/servers.js";
import { client, freshPlace, silentLog } from "../support/hub.js";
import { P } from "./worker-support.js";

// Version 0.1.0 filled a hub with a user, a key, a server, a hosted run and an upload. These are pg_dump's copy of
// it, and what its API answered.
const fixture = (name) => readFileSync(new URL(`../released/hub/${name}`, import.meta.url), "utf8");
const { apiKey, password, replies } = JSON.parse(fixture("replies.json"));

test("a hub that 0.1.0 filled opens whole, and its suite can be launched", async () => {
  const place = await freshPlace();
  const driver = await openDriver(place, silentLog);
  const { script, release } = await driver.connect();
  await script(`drop schema public cascade; ${fixture("dump.sql")}`).finally(release);
  await driver.close();
  const { hub, url } = await serveHub({ ...place, host: "127.0.0.1", port: 0, log: silentLog, runs: 0 });
  onTestFinished(() => hub.close().finally(place.remove));

  const api = client(url, apiKey);
  for (const [path, reply] of Object.entries(replies)) expect(await api.get(path), path).toMatchObject(reply);
  const [server] = replies[`${P}/servers`].items;
  expect(await serverConfig(hub, server.id)).toMatchObject({ url: server.url });
  const body = new URLSearchParams({ email: "ada@example.com", password });
  const signIn = await fetch(`${url}/sign-in`, {
    method: "POST",
    body,
    headers: { origin: url },
    redirect: "manual",
  });
  expect(signIn.headers.has("set-cookie")).toBe(true);

  const [{ trends }] = (await api.get(`${P}/eval-suites`)).items;
  expect(trends.flatMap(({ points }) => points)).toMatchObject(
    Array(2).fill({ result: "failed", passed: 1, failed: 1 }),
  );

  const [upload] = replies[`${P}/eval-runs`].items;
  expect((await api.get(`${P}/eval-runs`)).items.map(({ ranAt }) => ranAt)).toEqual([
    Date.parse("2027-01-02T14:57:40.451Z"),
    replies[`${P}/eval-runs`].items[1].createdAt,
  ]);
  const { cases } = await api.get(`${P}/eval-runs/${upload.id}/compare`);
  expect(cases.map(({ status }) => status)).toEqual(["unchanged_passed", "unchanged_failed"]);
  const { runId } = await api.post(`${P}/eval-runs`, { suiteId: upload.suiteId });
  expect(await api.get(`${P}/eval-runs/${runId}`)).toMatchObject({ runNumber: 3, summary: { planned: 2 } });
});
