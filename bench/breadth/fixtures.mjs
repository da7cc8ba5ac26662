// What a row can name as `{fixture}`. Counts are those of the usual size, times `scale`.
import { hash, randomUUID } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { callAt, ITERATIONS, MODEL, promptOf, SILENT_MODEL, suite, TOOLS, times, uploadOf } from "./data.mjs";

const CASES = 20;
export const VERIFIER = "v".repeat(43);
export const AUTHORIZE = {
  ...{ response_type: "code", client_id: "mcp-verdict-cli", redirect_uri: "http://127.0.0.1:9/callback" },
  ...{ state: "s", code_challenge: hash("sha256", VERIFIER, "base64url"), code_challenge_method: "S256" },
};
export const EXCHANGE = {
  ...{ grant_type: "authorization_code", code: "{code}", code_verifier: VERIFIER },
  redirect_uri: AUTHORIZE.redirect_uri,
};

/** A floor parses the same suite as JSON. */
function suiteFile(w, name, content) {
  w.write(`${name}.yaml.json`, content);
  return w.write(`${name}.yaml`, stringify(content));
}

/** The files below a folder whose names end so. */
function filesIn(folder, ending) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending));
  return names.map((name) => join(folder, name));
}

async function made(w, line, file) {
  await w.cli(`${line} ${file}`);
  return file;
}

async function until(read, done) {
  while (!done(await read())) await sleep(50);
}

const post = async (w, path, body, field = "id") => (await w.api("POST", path, body))[field];
const stored = async (w, source) => (await post(w, "~/eval-suites/from-file", { source }, "suite")).id;
const config = (w, name, content) => w.fill(content).then((filled) => w.write(name, filled));

async function hosted(w) {
  const id = await post(w, "~/eval-runs", { suiteId: "{suiteId}" }, "runId");
  await until(
    () => w.api("GET", `~/eval-runs/${id}`),
    (run) => run.completedAt,
  );
  return id;
}

export const KEPT = {
  cases: (w) => CASES * w.scale,
  iterations: (w) => CASES * ITERATIONS * w.scale,
  lastCase: (w) => `c_${CASES * w.scale - 1}`,
  failedCases: (w) => (CASES * w.scale) / 10,
  failures: (w) => (CASES * ITERATIONS * w.scale) / 10,
  tools: (w) => TOOLS * w.scale,
  lastTool: (w) => `watch_reviews_${w.scale - 1}`,
  /** The server of the suites has the usual number of tools at both sizes. */
  url: (w) => w.services.call("server", TOOLS),
  wideUrl: (w) => w.services.call("server", TOOLS * w.scale),
  changedUrl: (w) => w.services.call("server", TOOLS * w.scale, 1),
  oauthUrl: (w) => w.services.oauthUrl,
  toolArgs: (w) => JSON.stringify({ query: "invoice", limit: 100 * w.scale }),
  suite: (w) => suiteFile(w, "tracker", suite("tracker", times(CASES * w.scale, Number))),
  independentSuite: (w) =>
    suiteFile(
      w,
      "independent",
      suite("tracker", times(CASES * w.scale, Number), { isolation: "independent" }),
    ),
  passingSuite: (w) =>
    suiteFile(
      w,
      "passing",
      suite(
        "passing",
        times(2 * w.scale, (at) => 2 * at),
      ),
    ),
  tableSuite(w) {
    const row = (at) =>
      JSON.stringify({ request: promptOf(at), tool: callAt(at).toolName, with: callAt(at).arguments });
    const each = w.write("rows.jsonl", times(CASES * ITERATIONS * w.scale, row).join("\n"));
    const only = {
      title: "picks the tool",
      each,
      prompt: "{{request}}",
      execute: false,
      calls: [{ tool: "{{tool}}", with: "{{with}}" }],
    };
    return suiteFile(w, "table", {
      schemaVersion: 3,
      defaults: { model: MODEL, iterations: 1 },
      cases: [only],
    });
  },
  recordedFiles: async (w) => filesIn(join(w.folder, await w.get("recording")), ".json"),
  source: async (w) => w.read(await w.get("suite")),
  report: (w) => made(w, "test {suite} --url {url} --record recording --transcripts --out", "report.json"),
  baseline: (w) => made(w, "test {suite} --url {url} --replay {recording} --transcripts --out", "base.json"),
  recording: async (w) => (await w.get("report")) && "recording",
  junit: (w) =>
    made(w, "test {suite} --url {url} --replay {recording} --reporter junit-xml --out", "junit.xml"),
  reportJson: async (w) => JSON.parse(w.read(await w.get("report"))),
  snapshot: (w) => made(w, "server export --url {wideUrl} --out", "snapshot.json"),
  changedSnapshot: (w) => made(w, "server export --url {changedUrl} --out", "changed.json"),
  model: () => MODEL,
  otherModel: () => "openai/gpt-5-mini",
  sameResults: (w) => times(CASES * ITERATIONS * w.scale, uploadOf),
  prices: (w) =>
    Object.fromEntries(times(10 * w.scale, (at) => [`openrouter/m${at}`, { input: 1, output: 4 }])),
  priceFile: (w) => config(w, "prices.json", "{prices}"),
  protocolConfig: (w) =>
    config(w, "protocol.json", { serverUrl: "{wideUrl}", runs: [{}, { categories: ["tools"] }] }),
  appsConfig: (w) =>
    config(w, "apps.json", { target: { url: "{wideUrl}" }, runs: [{}, { categories: ["tools"] }] }),
  oauthConfig(w) {
    const flow = { protocolVersion: "2025-11-25", registrationStrategy: "dcr", auth: { mode: "headless" } };
    return config(w, "oauth.json", { serverUrl: "{oauthUrl}", flows: times(w.scale, () => flow) });
  },

  hub: (w) => w.stage.start("serve", "--port", "0"),
  key: async (w) => (await w.get("hub")).apiKey,
  /** The hub's address behind a tap. */
  hubUrl: async (w) => w.services.call("tap", (await w.get("hub")).url),
  /** Fills the hub with 2 users, 3 projects, servers and suites, 10 keys, and 10 runs of the usual size. */
  async history(w) {
    const counts = { newUser: 2, newProject: 3, newServer: 3, newSuite: 3, newKey: 10 };
    for (const [name, count] of Object.entries(counts))
      for (let at = 0; at < count * w.scale; at++) await w.get(name);
    for (let at = 0; at < 10 * w.scale; at++) {
      const report = () => w.usual.get("newReport");
      const runId = await post(w, "~/eval-ingest/local-report", { report }, "runId");
      await w.api("POST", `~/eval-runs/${runId}/gate-waivers`, "{waiver}");
    }
    await w.api("PUT", "~/prices", { prices: "{prices}" });
    await w.get("runId");
  },
  projectId: async (w) => (await w.api("GET", "~")).id,
  user: (w) => w.get("newUser"),
  serverId: (w) => post(w, "~/servers", { name: "wide", url: "{wideUrl}" }),
  async suiteId(w) {
    await post(w, "~/servers", { name: "tracker", url: "{url}" });
    return stored(w, "{source}");
  },
  baseRunId: hosted,
  runId: async (w) => (await w.get("baseRunId")) && hosted(w),
  iterationId: async (w) => (await w.api("GET", "~/eval-runs/{runId}/iterations")).items[0].id,
  waiver: () => ({ reason: "Known regression", expiresAt: Date.now() + 86_400_000 }),
  lease: (w) => post(w, "~/model-leases", { model: MODEL }, "lease"),
  openaiLease: (w) => post(w, "~/model-leases", { model: "openai/gpt-5-mini" }, "lease"),
  /** The embedded database as it is on disk while the hub is idle. */
  async data(w) {
    await w.get("history");
    const filter = (path) => !/(lock-\w+|\.sock)$/.test(path);
    cpSync(w.stage.folder, join(w.folder, "data"), { recursive: true, filter });
    return "data";
  },
  /** By its whole path, so that the floor does not take it for JSON. */
  async exported(w) {
    await w.cli("hub export hub.gz --data {data}");
    return join(w.folder, "hub.gz");
  },
  databaseUrl: (w) => w.stage.startPostgres(),
};

/** What a row uses up, so that it is made anew for each sample. */
export const FRESH = {
  unique: () => `n${randomUUID().slice(0, 8)}`,
  /** With other texts for each sample, since a redactor remembers those that it has searched. */
  async results(w) {
    const text = JSON.stringify(await w.get("sameResults"));
    return JSON.parse(text.replace(/activity|(?<=icket \d+):|is open/g, `$& ${await w.get("unique")}`));
  },
  /** Makes the suite's run the last one. */
  lastRun: (w) => w.cli("test {suite} --url {url} --replay {recording}"),
  /** The same, with the second half of its record gone, as after a power cut. */
  async killedRun(w) {
    await w.cli("test {suite} --url {url}");
    const [record] = await w.get("lastRecord");
    const lines = readFileSync(record, "utf8").split("\n");
    writeFileSync(record, `${lines.slice(0, lines.length / 2).join("\n")}\n`);
    const index = join(record, "../run.json");
    writeFileSync(index, JSON.stringify({ ...JSON.parse(readFileSync(index, "utf8")), ending: undefined }));
  },
  lastRecord(w) {
    const age = (path) => statSync(path).mtimeMs;
    return filesIn(w.folder, "/0.jsonl")
      .sort((a, b) => age(b) - age(a))
      .slice(0, 1);
  },
  async newUser(w) {
    const { email } = await post(w, "/api/v1/users", { email: "{unique}@example.com" }, "user");
    await w.api("PUT", `~/members/${email}`, { role: "member" });
    return email;
  },
  async member(w) {
    await w.api("PUT", "~/members/{user}", { role: "member" });
    return w.get("user");
  },
  newProject: (w) => post(w, "/api/v1/projects", { name: "{unique}" }),
  newKey: async (w) => (await post(w, "/api/v1/api-keys", { name: "{unique}" }, "key")).id,
  newServer: (w) => post(w, "~/servers", { name: "{unique}", url: "{url}" }),
  newSource: async (w) => (await w.get("source")).replace("id: tracker", `id: ${await w.get("unique")}`),
  newSuite: async (w) => stored(w, stringify(suite(await w.get("unique"), times(CASES, Number)))),
  newUpload: (w) => w.api("POST", "~/eval-ingest/report", { suiteName: "{unique}", results: "{results}" }),
  newRun: async (w) => (await w.get("newUpload")).runId,
  suiteWithRun: async (w) => (await w.get("newUpload")).suiteId,
  async newReport(w) {
    const report = await w.get("reportJson");
    return { ...report, durationMs: report.durationMs + Math.ceil(Math.random() * 1e9) };
  },
  newReportFile: async (w) => w.write("upload.json", await w.get("newReport")),
  openRun: (w) => post(w, "~/eval-ingest/runs/start", { suiteName: "Uploads" }, "runId"),
  async filledRun(w) {
    const runId = await w.get("openRun");
    await post(w, "~/eval-ingest/runs/iterations", { runId, results: "{results}" });
    return runId;
  },
  /** Its runs never end, so they are cancelled after the sample. */
  silentModel(w) {
    w.after.push(async () => {
      const { items } = await w.api("GET", "~/eval-suites/{suiteId}/runs");
      for (const { id, completedAt } of items) if (!completedAt) await post(w, `~/eval-runs/${id}/cancel`);
    });
    return SILENT_MODEL;
  },
  async liveRun(w) {
    const id = await post(w, "~/eval-runs", { suiteId: "{suiteId}", models: ["{silentModel}"] }, "runId");
    await until(
      () => w.api("GET", `~/eval-runs/${id}`),
      ({ status }) => status === "running",
    );
    return id;
  },
  judgedRun(w) {
    const read = () => w.api("GET", "~/eval-runs/{baseRunId}");
    w.after.push(() => until(read, (run) => !JSON.stringify(run).includes('"pending"')));
    return w.get("baseRunId");
  },
  /** The run, with no waiver in force after the sample. */
  waivableRun(w) {
    w.after.push(async () => {
      const { waiver } = await w.api("GET", "~/eval-runs/{runId}/gate-waivers");
      if (waiver) await w.api("DELETE", `~/eval-runs/{runId}/gate-waivers/${waiver.id}`);
    });
    return w.get("runId");
  },
  waiverId: async (w) => (await post(w, "~/eval-runs/{waivableRun}/gate-waivers", "{waiver}", "waiver")).id,
  checkRepoId: (w) =>
    post(w, "~/eval-check-repos", { suiteId: "{suiteId}", repo: "{repo}", outagePolicy: "fail_open" }),
  repo(w) {
    w.after.push(async () => {
      const { items } = await w.api("GET", "~/eval-check-repos");
      for (const { id } of items) await w.api("DELETE", `~/eval-check-repos/${id}`);
    });
    return "example/pantry";
  },
  leasedRun: (w) => post(w, "~/model-leases", { model: MODEL }, "runId"),
  async code(w) {
    const reply = await w.request("POST", "/cli/authorize", { form: { ...AUTHORIZE, decision: "allow" } });
    return new URL(reply.headers.get("location")).searchParams.get("code");
  },
  async token(w) {
    const reply = await w.request("POST", "/api/cli/auth/token", { form: await w.fill(EXCHANGE) });
    return (await reply.json()).refresh_token;
  },
  async cookie(w) {
    const reply = await w.request("POST", "/sign-in", { form: { key: await w.get("key") }, headers: {} });
    return reply.headers.get("set-cookie").split(";")[0];
  },
};
