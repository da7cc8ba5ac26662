import { generateKeyPairSync, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as z from "zod";

const APP_ID = 4711;
const API_VERSION = "2022-11-28";
export const rsaKeys = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const keys = rsaKeys();
export const pemOf = ({ privateKey }) => privateKey.export({ type: "pkcs1", format: "pem" });

// The fields of checks/create and checks/update in GitHub's OpenAPI description. Its limit counts bytes.
const markdown = z
  .string()
  .refine((value) => Buffer.byteLength(value) <= 65_535, "exceeds a maximum bytesize of 65535");
const fields = z.strictObject({
  name: z.string().min(1).optional(),
  details_url: z.url({ protocol: /^https?$/ }).optional(),
  external_id: z.string().optional(),
  status: z.enum(["queued", "in_progress", "completed"]).optional(),
  started_at: z.iso.datetime().optional(),
  completed_at: z.iso.datetime().optional(),
  conclusion: z
    .enum(["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"])
    .optional(),
  output: z.strictObject({ title: z.string(), summary: markdown, text: markdown.optional() }).optional(),
});
const concluded = (body) => body.conclusion || (body.status !== "completed" && !body.completed_at);
const UPDATE = fields.refine(concluded, "conclusion is required");
const CREATE = fields
  .extend({ name: z.string().min(1), head_sha: z.string() })
  .refine(concluded, "conclusion is required");

export interface Answer {
  status: number;
  body: unknown;
  headers?: Record<string, string>;
}
export const refusal = (status: number, message: string, headers = {}): Answer => ({
  status,
  body: { message },
  headers,
});

/** GitHub Enterprise's API for one App, installed on one account. */
export async function startGitHub() {
  const tokens = new Map();
  const state = {
    repos: new Set(["example/pantry", "example/cellar"]),
    /** From a repository's old name to its new one. */
    renamed: new Map<string, string>(),
    commits: new Set<string>(),
    /** All that was asked, refused or not. */
    requests: [],
    permissions: { checks: "write", metadata: "read" },
    checkRuns: [],
    /** Every state that was accepted, in order. */
    writes: [],
    /** May answer in GitHub's place. `lose` carries the request out and drops the connection. */
    intercept: undefined as undefined | ((method: string, url: string) => unknown),
  };

  function isApp(authorization: string) {
    const [head = "", claims = "", signature = ""] =
      /^bearer (.*)/i.exec(authorization)?.[1].split(".") ?? [];
    const signed = Buffer.from(`${head}.${claims}`);
    if (!verify("sha256", signed, keys.publicKey, Buffer.from(signature, "base64url"))) return false;
    const [{ alg }, { iss, iat, exp }] = [head, claims].map((part) =>
      JSON.parse(`${Buffer.from(part, "base64url")}`),
    );
    const now = Date.now() / 1000;
    return alg === "RS256" && Number(iss) === APP_ID && iat <= now && exp > now && exp <= now + 600;
  }

  function page(items, query: URLSearchParams) {
    const size = Math.min(Number(query.get("per_page") ?? 30), 100);
    const start = (Number(query.get("page") ?? 1) - 1) * size;
    const headers = start + size < items.length ? { link: '<?page=next>; rel="next"' } : {};
    return { items: items.slice(start, start + size), headers };
  }

  function paged(items, query: URLSearchParams, key?: string): Answer {
    const { items: some, headers } = page(items, query);
    return { status: 200, headers, body: key ? { total_count: items.length, [key]: some } : some };
  }

  function asApp(route: string, query: URLSearchParams, body): Answer {
    const installation = { id: 7, app_id: APP_ID, permissions: state.permissions, suspended_at: null };
    if (route === "GET /app/installations") return paged([installation], query);
    if (state.repos.has(/^GET \/repos\/(.*)\/installation$/.exec(route)?.[1].toLowerCase()))
      return { status: 200, body: installation };
    if (route !== "POST /app/installations/7/access_tokens") return refusal(404, "Not Found");
    const { permissions = state.permissions, repositories } = body;
    const repos = repositories?.map((name) => `example/${name.toLowerCase()}`);
    if (repos?.some((repo) => !state.repos.has(repo))) return refusal(422, "A repository is not accessible");
    if (
      Object.entries(permissions).some(([name, level]) => ![level, "write"].includes(state.permissions[name]))
    )
      return refusal(422, "The permissions requested are not granted to this installation.");
    const token = `ghs_${randomBytes(18).toString("hex")}`;
    tokens.set(token, { permissions, repos });
    return { status: 201, body: { token, permissions, expires_at: new Date(Date.now() + 3_600_000) } };
  }

  function write(repo: string, id: number | undefined, body): Answer {
    const { data, error } = (id ? UPDATE : CREATE).safeParse(body);
    const errors = error?.issues.map(({ path, message }) => ({
      ...{ resource: "CheckRun", code: "custom", field: path.at(-1) },
      message: `${path.at(-1) ?? ""} ${message}`,
    }));
    if (errors) return { status: 422, body: { message: "Validation Failed", errors } };
    if (!id && !state.commits.has(data.head_sha))
      return refusal(422, `No commit found for SHA: ${data.head_sha}`);
    if (!id)
      state.checkRuns.push({ id: state.checkRuns.length + 1, repo, status: "queued", conclusion: null });
    const check = id
      ? state.checkRuns.find((each) => each.id === id && each.repo === repo)
      : state.checkRuns.at(-1);
    if (!check) return refusal(404, "Not Found");
    // GitHub takes a request to reopen a check, and leaves it completed.
    Object.assign(check, data, (check.conclusion || data.conclusion) && { status: "completed" });
    state.writes.push({ ...check });
    return { status: id ? 200 : 201, body: check };
  }

  function asInstallation(route: string, query: URLSearchParams, body, { repos, permissions }): Answer {
    if (route === "GET /installation/repositories") {
      const all = [...state.repos].map((full_name) => ({ full_name }));
      return paged(all, query, "repositories");
    }
    const [, method, repo = "", rest] =
      /^(\w+) \/repos\/([^/]+\/[^/]+)\/?(.*)/.exec(
        route.toLowerCase().replace(/^\w+/, (verb) => verb.toUpperCase()),
      ) ?? [];
    if (!state.repos.has(repo) || (repos && !repos.includes(repo))) return refusal(404, "Not Found");
    if (method === "GET" && !rest) return { status: 200, body: { full_name: repo } };
    if (permissions.checks !== "write") return refusal(403, "Resource not accessible by integration");
    if (method === "POST" && rest === "check-runs") return write(repo, undefined, body);
    if (method === "PATCH" && /^check-runs\/\d+$/.test(rest))
      return write(repo, Number(rest.split("/")[1]), body);
    const sha = method === "GET" && /^commits\/(.*)\/check-runs$/.exec(rest)?.[1];
    if (!sha) return refusal(404, "Not Found");
    if (!state.commits.has(sha)) return refusal(422, `No commit found for SHA: ${sha}`);
    const name = query.get("check_name");
    const found = state.checkRuns.filter(
      (each) => each.repo === repo && each.head_sha === sha && (!name || each.name === name),
    );
    return paged(found.toReversed(), query, "check_runs");
  }

  function answer({ method, url, headers }, body): Answer {
    const {
      authorization = "",
      "user-agent": agent,
      "x-github-api-version": version = API_VERSION,
    } = headers;
    const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
    if (!agent) return refusal(403, "A User-Agent header is required.");
    if (!pathname.startsWith("/api/v3/")) return { status: 404, body: "A page of the web site" };
    if (version !== API_VERSION) return refusal(400, `API version ${version} is not supported.`);
    // An old name leads to the repository's id, which here is its place among the renamed.
    const [, name, rest] = /^\/api\/v3\/repos\/([^/]+\/[^/?]+)(.*)/.exec(url) ?? [];
    const moved = [...state.renamed.keys()].indexOf(name);
    const location = `/api/v3/repositories/${moved}${rest}`;
    if (moved >= 0) return refusal(301, "Moved Permanently", { location });
    const path = pathname
      .slice("/api/v3".length)
      .replace(/^\/repositories\/(\d+)/, (_, id) => `/repos/${[...state.renamed.values()][id]}`);
    const route = `${method} ${path}`;
    if (/ \/app\/|\/installation$/.test(route))
      return isApp(authorization)
        ? asApp(route, searchParams, body)
        : refusal(401, "A JSON web token could not be decoded");
    const grant = tokens.get(authorization.split(" ")[1]);
    return grant ? asInstallation(route, searchParams, body, grant) : refusal(401, "Bad credentials");
  }

  const server = createServer(async (request, response) => {
    const sent = JSON.parse((await text(request)) || "{}");
    state.requests.push({ method: request.method, url: request.url, headers: request.headers, body: sent });
    const instead = await state.intercept?.(request.method, request.url);
    const { status, body, headers } = instead?.status ? instead : answer(request, sent);
    if (instead === "lose") response.destroy();
    else
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return Object.assign(state, {
    tokens,
    env: {
      MCP_VERDICT_GITHUB_APP_ID: String(APP_ID),
      MCP_VERDICT_GITHUB_PRIVATE_KEY: pemOf(keys),
      MCP_VERDICT_GITHUB_API_URL: `http://127.0.0.1:${server.address().port}/api/v3`,
    },
    /** Pushes a new commit. */
    commit() {
      const sha = randomBytes(20).toString("hex");
      state.commits.add(sha);
      return sha;
    },
    on: (sha: string) => state.checkRuns.filter(({ head_sha }) => head_sha === sha),
    /** What branch protection sees: the latest of each name. */
    standing: (sha: string) =>
      Object.fromEntries(
        state.checkRuns
          .filter(({ head_sha }) => head_sha === sha)
          .map((check) => [check.name, check.conclusion ?? check.status]),
      ),
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
