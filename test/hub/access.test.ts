import { afterAll, beforeAll, expect, test } from "vitest";
import { ROUTES } from "../../src/hub/routes/table.js";
import { client, startHub, type TestHub } from "../support/hub.js";
import { realReport, SOURCE, seedRun } from "./seed.js";

/** Adding a route here is a decision to let strangers in. */
const PUBLIC = [
  "GET /health",
  "GET /api/v1/health",
  "GET /api/v1/openapi.json",
  "GET /api/cli/auth/config",
  "POST /api/cli/auth/token",
  "POST /api/cli/auth/revoke",
  "GET /sign-in",
  "POST /sign-in",
];

const nameOf = ({ method, path }) => `${method} ${path}`;
const guarded = ROUTES.filter((route) => !PUBLIC.includes(nameOf(route)));
const inProject = guarded.filter(
  ({ path, access }) => path.includes(":projectId") || ["viewer", "member", "admin"].includes(access),
);

let hub: TestHub;
let ids: Record<string, string>;
let otherProjectId: string;

beforeAll(async () => {
  hub = await startHub();
  const run = await seedRun(hub, await realReport());
  otherProjectId = (await hub.api.post("/projects", { name: "Other" })).id;
  ids = {
    projectId: run.projectId,
    suiteId: run.suiteId,
    runId: run.id,
    iterationId: (await hub.api.get(`${run.path}/iterations`)).items[0].id,
    serverId: (await hub.api.post("/projects/default/servers", { name: "jars", url: "http://127.0.0.1/mcp" }))
      .id,
    keyId: (await hub.api.get("/api-keys")).items[0].id,
    user: run.createdBy,
  };
});
afterAll(() => hub.close());

/** The routes whose status is not among `expected`. A page's way to say 401 is to lead to the sign-in. */
async function walk(routes, key, expected, params = ids) {
  expect(routes.length).toBeGreaterThan(5);
  const wrong = [];
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, (_, name) => params[name] ?? "unknown");
    const { status, headers } = await fetch(`${hub.url}${path}?project=${params.projectId}`, {
      method: route.method,
      headers: key ? { authorization: `Bearer ${key}` } : {},
      body: route.method === "GET" ? undefined : "{}",
      redirect: "manual",
    });
    const meant = headers.get("location")?.startsWith("/sign-in?") ? 401 : status;
    if (!expected.includes(meant)) wrong.push(`${nameOf(route)}: ${status}`);
  }
  return wrong;
}

const keyOf = async (fields) => (await hub.api.post("/api-keys", { name: "test", ...fields })).apiKey;

test("no key opens nothing", async () => {
  expect(await walk(guarded, undefined, [401])).toEqual([]);
});

test("a revoked key opens nothing", async () => {
  const { key, apiKey } = await hub.api.post("/api-keys", { name: "old", canManage: true });
  await client(hub.url, apiKey).get("/me");
  await hub.api.delete(`/api-keys/${key.id}`);
  expect(await walk(guarded, apiKey, [401])).toEqual([]);
});

test("a viewer reads a project and changes nothing in it", async () => {
  const reads = inProject.filter(({ method, access }) => method === "GET" && access === "viewer");
  const rest = [
    // Anyone may make a key with their own role.
    ...inProject.filter((route) => !reads.includes(route) && route.path !== "/keys"),
    ...guarded.filter(({ access }) => access === "hubAdmin"),
  ];
  for (const key of [(await hub.addUser("viewer")).apiKey, await keyOf({ role: "viewer" })]) {
    expect(await walk(rest, key, [403])).toEqual([]);
    // A route that needs more than these ids may find nothing, but it does not refuse.
    expect(await walk(reads, key, [200, 400, 404, 409])).toEqual([]);
    expect((await client(hub.url, key).get(`/projects/default/eval-runs/${ids.runId}`)).id).toBe(ids.runId);
  }
});

test("another project's key opens nothing in this one", async () => {
  const { apiKey } = await hub.addUser("admin", otherProjectId);
  expect(await walk(inProject, apiKey, [404])).toEqual([]);
  expect(await walk(inProject, await keyOf({ projectId: otherProjectId }), [403])).toEqual([]);

  const byId = inProject.filter(({ path }) => /:projectId\/.*:\w+Id/.test(path));
  const throughOwnProject = { ...ids, projectId: otherProjectId };
  expect(
    await walk(
      byId.filter(({ body }) => !body),
      apiKey,
      [404],
      throughOwnProject,
    ),
  ).toEqual([]);
  expect(await walk(byId, apiKey, [400, 404], throughOwnProject)).toEqual([]);
});

test("an ordinary key manages nothing, even the owner's", async () => {
  const managing = guarded.filter(
    ({ path, manages }) => manages || /users|api-keys|password|members\//.test(path),
  );
  expect(await walk(managing, await keyOf({}), [403])).toEqual([]);
});

test("a member stores suites, but does not register servers or delete another's run", async () => {
  const { api } = await hub.addUser("member");
  await api.post("/projects/default/eval-suites/from-file", { source: SOURCE });
  expect(
    (await api.send("POST", "/projects/default/servers", { name: "a", url: "http://127.0.0.1/" })).status,
  ).toBe(403);
  expect((await api.send("DELETE", `/projects/default/eval-runs/${ids.runId}`)).status).toBe(403);
  expect((await api.send("DELETE", `/api-keys/${ids.keyId}`)).status).toBe(404);
});

test("a key has the lesser of its own role and its user's, and follows the user", async () => {
  const { api, user } = await hub.addUser("admin", otherProjectId);
  const { apiKey } = await api.post("/api-keys", { name: "ci", projectId: otherProjectId, role: "member" });
  const ci = client(hub.url, apiKey);
  expect(await ci.get("/projects/default")).toMatchObject({ id: otherProjectId, role: "member" });
  await hub.api.put(`/projects/${otherProjectId}/members/${user.email}`, { role: "viewer" });
  expect((await ci.get("/projects")).items).toMatchObject([{ id: otherProjectId, role: "viewer" }]);
  await hub.api.delete(`/projects/${otherProjectId}/members/${user.id}`);
  expect((await ci.get("/projects")).items).toEqual([]);
  await hub.api.delete(`/users/${user.id}`);
  expect((await ci.send("GET", "/me")).status).toBe(401);
});

test("a key ends when it expires, and the last admin stays", async () => {
  const { key, apiKey } = await hub.api.post("/api-keys", {
    name: "brief",
    expiresAt: Date.now() + 3_600_000,
  });
  await client(hub.url, apiKey).get("/me");
  await hub.hub.db.updateTable("apiKeys").set({ expiresAt: 1 }).where("id", "=", key.id).execute();
  expect((await client(hub.url, apiKey).send("GET", "/me")).status).toBe(401);
  expect((await hub.api.send("DELETE", `/users/${ids.user}`)).status).toBe(409);
  expect((await hub.api.send("PATCH", `/users/${ids.user}`, { isAdmin: false })).status).toBe(409);
});

test("the OpenAPI document has every route but the pages", async () => {
  const { paths } = await client(hub.url).get("/openapi.json");
  expect(Object.values(paths).flatMap(Object.keys)).toHaveLength(ROUTES.filter(({ page }) => !page).length);
  const { requestBody, responses } = paths["/api/v1/projects/{projectId}/servers"].post;
  expect(requestBody.content["application/json"].schema.required).toEqual(["name", "url"]);
  expect(Object.keys(responses)).toEqual(["201", "default"]);
  const { parameters } = paths["/api/v1/projects/{projectId}/eval-runs"].get;
  expect(parameters.map(({ name }) => name)).toEqual(["projectId", "limit", "cursor"]);
});
