import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { CLIENT_ID } from "../../src/cloud/wire/login.js";
import { selectProject } from "../../src/config/hub.js";
import { sha256 } from "../../src/core/hash.js";
import { createKey } from "../../src/hub/auth/keys.js";
import { type App, createApp } from "../../src/hub/http/app.js";
import { newId } from "../../src/hub/ids.js";
import { forgetOldReceipts } from "../../src/hub/pages/frame/receipts.js";
import { ROUTES } from "../../src/hub/routes/table.js";
import { command, workspace } from "../support/command.js";
import { client, DATABASES, QUICKEST, startHub, type TestHub } from "../support/hub.js";
import { browserOf, signedIn } from "./forms-support.js";

const MARKUP = `"><em id=x>`;
const SECRET = "correct-horse-battery";
const KEY = { name: "ci", role: "viewer", days: "" };
const ASK = `/cli/authorize?${new URLSearchParams({
  response_type: "code",
  client_id: CLIENT_ID,
  redirect_uri: "http://127.0.0.1:5000/callback",
  state: "s",
  code_challenge: "c".repeat(43),
  code_challenge_method: "S256",
})}`;

test("every form of the pages but the sign-in's is a formRoute", () => {
  const others = ROUTES.filter(({ page, method, whenDenied }) => page && method !== "GET" && !whenDenied);
  expect(others.map(({ path }) => path)).toEqual(["/sign-in", "/sign-out"]);
});

test("a grant takes an only project or a named one, and `default` only where it means one", async () => {
  const home = { id: "a", name: "Home", isDefault: true, updatedAt: 1 };
  const namesake = { id: "b", name: "Default", isDefault: false, updatedAt: 2 };
  const chosen = (all, wanted?) => selectProject(all, wanted, workspace({ ".git/HEAD": "" }), false);
  expect([
    await chosen([home]),
    await chosen([home], "default"),
    await chosen([home, namesake], "b"),
  ]).toEqual([home, home, namesake]);
  await expect(chosen([home, namesake], "default")).rejects.toThrow("Home (a), Default (b)");
});

describe.each(DATABASES)("on the %s database", (database) => {
  let hub: TestHub;
  let app: App;
  let owner: Awaited<ReturnType<typeof signedIn>>;
  let projectId: string;

  const keysNamed = async (name) => (await hub.api.get("/api-keys")).items.filter((key) => key.name === name);
  const endSessions = (userId) => hub.hub.db.deleteFrom("tokens").where("userId", "=", userId).execute();
  const upload = async (results) => {
    const run = await hub.api.post("/projects/default/eval-ingest/report", { suiteName: "Sums", results });
    return runPagePath({ ...run, id: run.runId });
  };

  /** Has no password, whose hash would take most of a test's time. */
  async function person(role?: string, isAdmin = false) {
    const id = newId("usr");
    const email = `${id}@example.com`;
    await hub.hub.db.insertInto("users").values({ id, email, name: MARKUP, isAdmin }).execute();
    if (role) await hub.api.put(`/projects/default/members/${id}`, { role });
    const { apiKey, key } = await createKey(hub.hub.db, { userId: id, name: "own", canManage: true });
    const browser = await signedIn(app, { key: apiKey });
    return { id, email, apiKey, keyId: key.id, browser, api: client(hub.url, apiKey) };
  }

  beforeAll(async () => {
    hub = await startHub(database);
    app = createApp(hub.hub);
    owner = await signedIn(app, { key: hub.apiKey });
    projectId = (await hub.api.get("/projects/default")).id;
  }, 60_000);
  afterAll(() => hub.close());

  test("the last way in cannot be revoked, demoted or removed, and one that expires does not count", async () => {
    const [first] = await keysNamed("First start");
    const ways = [
      ["DELETE", `/api-keys/${first.id}`],
      ["PATCH", `/users/${first.userId}`, { isAdmin: false }],
      ["DELETE", `/users/${first.userId}`],
    ] as const;
    const lockedOut = await person(undefined, true);
    await hub.api.delete(`/api-keys/${lockedOut.keyId}`);
    const brief = await person(undefined, true);
    const expiresAt = Date.now() + 3_600_000;
    await hub.hub.db.updateTable("apiKeys").set({ expiresAt }).where("id", "=", brief.keyId).execute();
    await hub.api.post("/api-keys", { name: "manages nothing" });
    await person("admin");
    for (const [method, path, body] of ways) {
      const reply = await hub.api.send(method, path, body);
      expect([reply.status, reply.body.message]).toEqual([
        409,
        expect.stringContaining("no admin of the hub"),
      ]);
    }
    const page = await (await owner("/keys")).form(`${first.id}/revoke`).send();
    expect([page.status, page.text]).toEqual([409, expect.stringContaining("First set your password")]);
    await Promise.all([brief, lockedOut].map(({ id }) => hub.api.delete(`/users/${id}`)));
  });

  test("of two changes that each leave only the other's way in, one is refused", async () => {
    const [first] = await keysNamed("First start");
    for (let round = 0; round < 4; round++) {
      const other = await person(undefined, true);
      const replies = await Promise.all([
        hub.api.send("DELETE", `/api-keys/${first.id}`),
        other.api.send("PATCH", `/users/${other.id}`, { isAdmin: false }),
      ]);
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
      await hub.hub.db.updateTable("apiKeys").set({ revokedAt: null }).where("id", "=", first.id).execute();
      await hub.api.delete(`/users/${other.id}`);
    }
  });

  test("a form that reaches two servers at once makes one key, which is not stored and not shown again", async () => {
    const form = (await owner("/keys")).form("/keys");
    const typed = { ...KEY, name: "twice" };
    const pages = await Promise.all([form.send(typed), form.send(typed, owner.through(createApp(hub.hub)))]);
    const shown = new Set(pages.flatMap(({ text }) => text.match(/sk_\w{64}/) ?? []));
    expect([shown.size, (await keysNamed("twice")).length]).toEqual([1, 1]);
    const [key] = shown;
    // An answer that the browser drops does not use up the next one's showing, nor leave one for a reload.
    await hub.hub.db.updateTable("formReceipts").set({ sends: 3 }).execute();
    const last = await form.send(typed);
    expect(last.text).toContain(key);
    expect((await client(hub.url, key).get("/projects")).items).toMatchObject([{ role: "viewer" }]);
    const reloaded = await owner(last.path);
    expect(reloaded.text).toMatch(/Created the key twice.*carried out once.*cannot be shown again/);
    const [stored] = await hub.hub.db.selectFrom("formReceipts").selectAll().execute();
    expect(reloaded.html + JSON.stringify(stored)).not.toContain(key.slice(12));
    expect(() => hub.hub.vault.open(stored.sealedSecret, stored.id)).toThrow();
    expect((await (await person("viewer")).browser(pages[0].path)).text).not.toContain("Created the key");

    await hub.hub.db
      .updateTable("formReceipts")
      .set({ createdAt: Date.now() - 600_000 })
      .execute();
    expect((await form.send(typed)).text).not.toContain(key);
    await forgetOldReceipts(hub.hub.db);
    expect(await hub.hub.db.selectFrom("formReceipts").selectAll().execute()).toMatchObject([
      { sealedSecret: "" },
    ]);
    await hub.hub.db.updateTable("formReceipts").set({ location: null, notice: null }).execute();
    expect((await form.send(typed)).text).toContain("The hub was interrupted");
    expect(await keysNamed("twice")).toHaveLength(1);
    expect((await form.send({ ...typed, name: "changed" })).text).toContain("Created the key changed");
  });

  // What follows does not depend on the database.
  if (database !== QUICKEST) return;

  describe("a form", () => {
    test("leads the owner of a new hub through a password and a team to a first run", async () => {
      const steps = async () => (await owner("/")).text;
      expect(await steps()).toMatch(
        /Set your password It signs.*Register your MCP server The.*cloud eval run/s,
      );
      await (await owner("/account")).form("/password").send({ password: SECRET, again: SECRET });
      const added = await (await owner("/people"))
        .form("/people")
        .send({ email: "Ann@example.com", name: "", projectId, role: "viewer" });
      const [, password] = /Password: (\w+)/.exec(added.text);
      const ann = await signedIn(app, { email: "ann@example.com", password });
      expect((await ann("/members")).text).toMatch(/ann@example.com \(you\) viewer/);
      expect((await ann("/people")).status).toBe(403);
      await (await owner("/servers")).form("/servers").send({ name: "my jars", url: "http://127.0.0.1/mcp" });
      expect(await steps()).toMatch(/password done.*team done.*server done.*--server 'my jars'/s);

      const { id } = (await hub.api.get("/users")).items.at(-1);
      const reset = await (await owner(`/people/${id}`)).form("/password").send();
      expect(/Password: (\w+)/.exec(reset.text)[1]).not.toBe(password);
      expect((await ann("/members")).path).toMatch(/^\/sign-in/);
      const { key, apiKey } = await hub.api.post("/api-keys", { name: "spare", canManage: true });
      const [first] = await keysNamed("First start");
      for (const each of [first, key]) await client(hub.url, apiKey).delete(`/api-keys/${each.id}`);
      await hub.hub.db.updateTable("apiKeys").set({ revokedAt: null }).where("id", "=", first.id).execute();
    });

    test("says what it did, and the same when it is sent again", async () => {
      const { id, email } = await person();
      const run = await upload([{ caseTitle: "Adds", passed: false }]);
      const begun = await hub.api.post("/projects/default/eval-ingest/runs/start", { suiteName: "Slow" });
      const live = runPagePath({ ...begun, id: begun.runId });
      const server = { name: "cellar", url: "http://127.0.0.1/mcp", accessToken: SECRET };
      const forms = [
        ["/servers", "/servers", server, /Registered the server cellar.*access token/s],
        ["/servers", "/remove", {}, /Removed the server/],
        ["/keys", "/revoke", {}, /Revoked the key own/],
        [run, "/waivers", { reason: "Ships", days: "1" }, /Granted a waiver.*until.*Ships/s],
        ["/waivers", "/revoke", {}, /is revoked.*was revoked at \S+ by owner@localhost/s],
        [live, "/cancel", {}, /to be cancelled.*Cancelled/s],
        ["/members", "/members", { email, role: "viewer" }, /now has the role viewer in Default/],
        ["/members", `${id}/role`, { role: "admin" }, /now has the role admin/],
        ["/members", `${id}/remove`, {}, /Took \S+ out of Default/],
        [`/people/${id}`, "/name", { name: MARKUP }, /is now named "><em/],
        [`/people/${id}`, "/promote", {}, /is now an admin.*Demote/s],
        [`/people/${id}`, "/demote", {}, /no longer an admin.*Promote/s],
        [`/people/${id}`, "/remove", {}, /Removed \S+, with their keys/],
        ["/projects", "/projects", { name: MARKUP }, /Added the project.*no suite yet/s],
        ["/projects", `${projectId}/name`, { name: "Home" }, /Renamed the project Default to Home/],
      ] as const;
      for (const [path, ending, typed, says] of forms) {
        const form = (await owner(path)).form(ending);
        const pages = [await form.send(typed), await form.send(typed)];
        for (const { status, text, html } of pages) {
          expect([status, text]).toEqual([200, expect.stringMatching(says)]);
          expect(html).not.toMatch(new RegExp(`<em|${SECRET}`));
        }
        expect(pages.map(({ text }) => text.includes("carried out once"))).toEqual([false, true]);
      }
      expect((await owner("/waivers")).text).toContain("Revoked by owner@localhost");
    });

    test("that took away its sender's own access says so when it is sent again", async () => {
      const { id, browser } = await person("admin");
      const form = (await browser("/members")).form(`${id}/remove`);
      await form.send();
      expect((await form.send()).text).toMatch(
        /Took \S+ out of.*carried out once.*No project.*--project PROJECT/s,
      );
    });

    test.each([
      ["/keys", "/keys", { name: " ", role: "viewer", days: "30" }, "name", "Fill this in."],
      [
        "/keys",
        "/keys",
        { name: "n".repeat(201), role: "admin", days: "7" },
        "name",
        "Use at most 200 characters.",
      ],
      ["/keys", "/keys", { name: MARKUP, role: "viewer", days: "0" }, "days", "Give a whole number of days"],
      [
        "/servers",
        "/servers",
        { name: "a", url: "ftp://127.0.0.1", accessToken: SECRET },
        "url",
        "Give an http",
      ],
      [
        "/servers",
        "/servers",
        { name: "cellar", url: `http://127.0.0.1/?k=${SECRET}` },
        "name",
        "The project has",
      ],
      ["/servers", "/servers", { name: "a", url: `http://me:${SECRET}@127.0.0.1/` }, "url", "The URL holds"],
      ["/people", "/people", { email: "ann", name: "Ann", role: "admin" }, "email", "Give an address"],
      [
        "/members",
        "/members",
        { email: "no@example.com", role: "admin" },
        "email",
        "The hub has no such user",
      ],
      ["/projects", "/projects", { name: "HOME" }, "name", "There is a project of that name"],
      ["/account", "/password", { password: SECRET, again: `${SECRET}!` }, "again", "The two differ"],
    ])("on %s (%s) comes back as typed, without secrets: %j", async (path, ending, typed, field, message) => {
      const { status, html, text } = await (await owner(path)).form(ending).send(typed);
      expect([400, 404, 409]).toContain(status);
      expect(html).toMatch(new RegExp(`name="${field}" aria-invalid="true"[^>]*><small[^>]*>${message}`));
      for (const [name, value] of Object.entries(typed)) {
        const shown = value.replace('"', "&quot;").replace("<", "&lt;");
        if (value.includes(SECRET)) expect(html).not.toContain(SECRET);
        else if (name === "role") expect(html).toContain(`<option value="${value}" selected>`);
        else expect(html).toContain(`value="${shown}"`);
      }
      expect(text).not.toMatch(/Too (small|big)|Invalid|expected/);
    });

    test("goes on after the sign-in when the session has ended, for the same user only", async () => {
      const [{ id, apiKey, browser, api }, other] = [await person("admin"), await person("admin")];
      const typed = { name: "late", url: "http://127.0.0.1/mcp", accessToken: SECRET };
      const form = (await browser("/servers")).form("/servers");
      await endSessions(id);
      const asked = await form.send(typed);
      expect([asked.status, asked.text]).toEqual([401, expect.stringContaining("Register a server")]);
      expect(asked.html).not.toContain(SECRET);
      const signIn = (await asked.form("/sign-in").send({ key: "sk_wrong" })).form("/sign-in");
      const names = async () => (await api.get("/projects/default/servers")).items.map(({ name }) => name);

      expect((await signIn.send({ key: other.apiKey })).text).toContain("opened by another user");
      const fields = { ...signIn.hidden, key: apiKey };
      expect((await browser("/sign-in", fields, "http://localhost:1")).status).toBe(403);
      expect((await browser("/sign-in", fields, null)).path).toMatch(/^\/sign-in/);
      expect((await browser(`/sign-in?${new URLSearchParams(signIn.hidden)}`)).html).not.toContain(
        'name="held"',
      );
      expect((await signIn.send({ key: apiKey, held: "v1.AAAA" })).status).toBe(400);
      expect((await browser(`/keys?project=${projectId}`, signIn.hidden)).status).toBe(400);
      expect(await names()).not.toContain("late");

      const done = await signIn.send({ key: apiKey, next: "//example.net" });
      expect(done.text).toContain("Registered the server late");
      expect(await names()).toContain("late");
    });

    test("Allow goes on to the command after a sign-in, with one code however often it is clicked", async () => {
      const { id, apiKey, browser } = await person();
      const allow = (await browser(ASK)).form("/authorize");
      await endSessions(id);
      const asked = await allow.send({ decision: "allow" });
      expect(asked.headers.get("content-security-policy")).toContain(
        "form-action 'self' http://127.0.0.1:5000",
      );
      const { location } = await asked.form("/sign-in").send({ key: apiKey });
      const [, code] = /^http:\/\/127.0.0.1:5000\/callback\?state=s&code=(\w+)$/.exec(location);
      expect((await allow.send({ decision: "allow" })).location).toBe(location);
      await hub.hub.db.deleteFrom("tokens").where("hash", "=", sha256(code)).execute();
      expect((await allow.send({ decision: "allow" })).text).toContain("Answered already");
      expect((await browserOf(app)("/sign-in")).text).not.toContain("session has ended");
    });

    test("or a command that gives access never guesses among projects", async () => {
      const { email, api } = await person();
      const page = await owner("/members", { email, role: "admin" });
      expect([page.status, page.text]).toEqual([400, expect.stringContaining("named no project")]);
      const args = ["cloud", "projects", "members", "add", "--email", email, "--format", "human"];
      const { code, stderr } = await command(args, { env: hub.env });
      expect([code, stderr]).toEqual([2, expect.stringMatching(/Which project.*Home.*--project/s)]);
      expect((await api.get("/projects")).items).toEqual([]);
    });

    test("that changes a password asks for the old one, unless a key signed in", async () => {
      const credential = { email: "cy@example.com", password: SECRET };
      await hub.api.post("/users", credential);
      const form = (await (await signedIn(app, credential))("/account")).form("/password");
      const typed = { password: `new ${SECRET}`, again: `new ${SECRET}` };
      for (const old of [{}, { currentPassword: "a guess" }])
        expect((await form.send({ ...typed, ...old })).text).toContain("That is not your current password.");
      expect((await form.send({ ...typed, currentPassword: SECRET })).text).toContain("Your password is set");
      expect((await owner("/account")).text).not.toContain("Current password");
    });

    test("a key is listed with the role that it has now", async () => {
      const { id, api, browser } = await person("admin");
      await api.post("/api-keys", { name: "deploy", projectId, role: "member" });
      const listed = async () =>
        /deploy .*? (?:Home|prj_\w+) (.*?) – never/.exec((await browser("/keys")).text)[1];
      expect(await listed()).toBe("member");
      await hub.api.put(`/projects/default/members/${id}`, { role: "viewer" });
      expect(await listed()).toBe("viewer (made as member)");
      await hub.api.delete(`/projects/default/members/${id}`);
      expect(await listed()).toBe("no access (made as member)");
    });

    test("an address past the end of a list shows some of it, and a damaged one gets plain words", async () => {
      const run = await upload(
        Array.from({ length: 130 }, (_, at) => ({ caseTitle: `Case ${at}`, passed: true })),
      );
      expect((await owner(`${run}&from=500`)).text).toContain("101 to 130 of 130");
      const lists = { "/?cursor=999": "Sums", "/servers?cursor=999": "cellar", "/waivers?cursor=0": "Ships" };
      for (const [path, row] of Object.entries(lists)) expect((await owner(path)).text).toContain(row);
      expect((await owner(`${run}&from=x`)).text).toContain("This address is damaged or incomplete (from).");
    });
  });
});
