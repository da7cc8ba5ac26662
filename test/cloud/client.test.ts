import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { ciMetadataOf, detectRevision } from "../../src/cloud/ci.js";
import { HubClient, path } from "../../src/cloud/client.js";
import { workspace } from "../support/command.js";
import { listen } from "./support.js";

const KEY = "sk_0123456789abcdef";
const any = z.looseObject({});
const clientOf = ({ apiUrl }, more = {}) => new HubClient({ apiUrl, getAuth: () => KEY, ...more });

test("a read is repeated after a lost connection or a 503, and a write is not", async () => {
  const hub = await listen((_, count) => ["drop", { status: 503 }, { body: { ok: 1 } }][count - 1] ?? "drop");
  expect(await clientOf(hub).get("/me", any)).toEqual({ ok: 1 });
  await expect(clientOf(hub).send("POST", "/users", any)).rejects.toMatchObject({
    code: "SERVER_UNREACHABLE",
  });
  expect(hub.seen.map(({ method }) => method)).toEqual(["GET", "GET", "GET", "POST"]);
});

test("a remote hub is reached through the environment's proxy", async () => {
  const proxy = await listen(() => ({ body: { ok: 1 } }));
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries({ http_proxy: proxy.url, no_proxy: "" })) {
    vi.stubEnv(name, value).stubEnv(name.toUpperCase(), value);
  }
  expect(await clientOf({ apiUrl: "http://hub.invalid/api/v1" }).get("/me", any)).toEqual({ ok: 1 });
  expect(proxy.seen.map(({ headers }) => headers.host)).toEqual(["hub.invalid"]);
});

test.each([
  [404, { code: "NOT_FOUND" }, "usage"],
  [403, { code: "FORBIDDEN" }, "credentials"],
  [403, { code: "FORBIDDEN", details: { code: "billing_limit_reached" } }, "billing"],
  [429, { code: "RATE_LIMITED", details: { code: "billing_limit_reached" } }, "billing"],
])("the refusal %s %j keeps its code, and is not repeated", async (status, reply, category) => {
  const hub = await listen(() => ({ status, body: { ...reply, message: `No, ${KEY}.` } }));
  const error = await clientOf(hub)
    .get("/me", any)
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code: reply.code, status, category, message: "No, [REDACTED]." });
  expect(hub.seen).toHaveLength(1);
});

test.each([
  [413, "client_max_body_size"],
  [502, "cannot reach it"],
  [504, "proxy_read_timeout"],
])("a proxy's own %s is named as such", async (status, advice) => {
  const proxy = await listen(() => ({ status, body: "<html>" }));
  await expect(clientOf(proxy).send("POST", "/users", any)).rejects.toThrow(advice);
});

test("a redirect is not followed, a foreign reply is not believed, and silence ends", async () => {
  const other = await listen(() => ({}));
  const hub = await listen(({ path }) => {
    if (path.endsWith("/slow")) return new Promise(() => {});
    return path.endsWith("/me") ? { status: 307, headers: { location: other.url } } : { body: [] };
  });
  await expect(clientOf(hub).get("/me", any)).rejects.toThrow("credentials follow no redirect");
  expect(other.seen).toEqual([]);
  await expect(clientOf(hub).get("/x", any)).rejects.toMatchObject({ code: "UNEXPECTED_REPLY" });
  await expect(clientOf(hub, { timeoutMs: 30 }).get("/slow", any)).rejects.toMatchObject({ code: "TIMEOUT" });
});

test("every page is read, with the extra headers, and a value stays one segment", async () => {
  const hub = await listen((_, count) => ({
    body: { items: [count], nextCursor: count < 3 ? `${count}` : undefined },
  }));
  const client = clientOf(hub, { headers: { "x-gate": "open" } });
  expect(await client.all(path`/a/${"b/c?d"}/${".."}`, z.number())).toEqual([1, 2, 3]);
  expect(hub.seen[2]).toMatchObject({
    path: "/api/v1/a/b%2Fc%3Fd/%252E?limit=100&cursor=2",
    headers: { "x-gate": "open", authorization: `Bearer ${KEY}` },
  });
});

const GITHUB = {
  CI: "true",
  GITHUB_ACTIONS: "true",
  GITHUB_SHA: "c0ffee",
  GITHUB_REF_NAME: "main",
  GITHUB_RUN_ID: "7",
  GITHUB_RUN_ATTEMPT: "2",
  GITHUB_REPOSITORY: "o/r",
};

test("CI systems are recognised, unless the user opts out", () => {
  expect(ciMetadataOf(GITHUB)).toEqual({
    provider: "github_actions",
    commitSha: "c0ffee",
    branch: "main",
    pipelineId: "7.2",
    runUrl: "https://github.com/o/r/actions/runs/7",
  });
  expect(ciMetadataOf({ GITLAB_CI: "true", CI_COMMIT_BRANCH: "b".repeat(600) }).branch).toHaveLength(512);
  expect(ciMetadataOf({ CI: "1" })).toEqual({ provider: "ci" });
  expect(ciMetadataOf({ CI: "false" })).toBeUndefined();
  expect(ciMetadataOf({ ...GITHUB, MCPJAM_CI_AUTODETECT: "0" })).toBeUndefined();
});

test("commit and branch come from flags, else CI, else git", async () => {
  const cwd = workspace();
  expect(await detectRevision({}, {}, cwd)).toEqual({});
  const git = (line, input?) =>
    execFileSync("git", line.split(" "), { cwd, input, encoding: "utf8", env: { PATH: process.env.PATH } });
  git("init -q -b topic");
  git("-c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first");
  const commitSha = git("rev-parse HEAD").trim();
  expect(await detectRevision({}, {}, cwd)).toEqual({ commitSha, branch: "topic" });
  expect(await detectRevision({ branch: "mine" }, GITHUB, cwd)).toEqual({
    commitSha: "c0ffee",
    branch: "mine",
  });
  expect(await detectRevision({ commitSha: "other" }, {}, cwd)).toEqual({ commitSha: "other" });
  const short = { commitSha: commitSha.slice(0, 8).toUpperCase() };
  expect(await detectRevision(short, {}, cwd)).toEqual({ commitSha, branch: "topic" });
  git("checkout -q --detach");
  expect(await detectRevision({}, {}, cwd)).toEqual({ commitSha });

  const start = commitSha.slice(0, 4);
  /** Stores another object whose SHA starts alike. */
  const twin = (type: string) => {
    const like = git("cat-file commit HEAD");
    for (let count = 0; ; count++) {
      const text = like + count;
      if (createHash("sha1").update(`${type} ${text.length}\0${text}`).digest("hex").startsWith(start))
        return git(`hash-object -w --stdin -t ${type}`, text).trim();
    }
  };
  twin("blob");
  expect(await detectRevision({ commitSha: start }, {}, cwd)).toEqual({ commitSha });
  const both = [commitSha, twin("commit")].sort().join(", ");
  await expect(detectRevision({ commitSha: start }, {}, cwd)).rejects.toThrow(`it may be ${both}.`);
});
