import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { hubInference } from "../../src/config/inference.js";
import { priceOf } from "../../src/models/cost/prices.js";
import { requireCredentials } from "../../src/models/credentials.js";
import { routeModel } from "../../src/models/routing.js";
import { runSuiteFile } from "../../src/sdk/index.js";
import { CLOUD } from "../support/cloud-tokens.js";
import { command, ROOT, workspace } from "../support/command.js";
import {
  AWS_KEYS,
  AZURE,
  BEDROCK,
  CLAUDE,
  cloud,
  file,
  GEMINI,
  home,
  KEY,
  KEYS,
  open,
  PRINCIPAL,
  serviceAccount,
  webIdentity,
} from "./cloud-bench.js";
import { answered, prompt, textResult } from "./harness.js";

function gcloudLogin(url) {
  const folder = mkdtempSync(join(home, "gcloud-"));
  const user = { type: "authorized_user", client_id: "a", client_secret: "b", refresh_token: CLOUD.secret };
  const content = JSON.stringify({ ...user, quota_project_id: CLOUD.project, token_uri: `${url}/oauth2` });
  writeFileSync(join(folder, "application_default_credentials.json"), content);
  return { CLOUDSDK_CONFIG: folder };
}

test.each([
  ["an Azure key", AZURE, KEYS, 0],
  ["an Entra token", AZURE, { AZURE_OPENAI_AD_TOKEN: CLOUD.token }, 0],
  ["a service principal", AZURE, { ...PRINCIPAL, AZURE_CLIENT_SECRET: CLOUD.secret }, 1],
  ["a federated identity", AZURE, { ...PRINCIPAL, AZURE_FEDERATED_TOKEN_FILE: file(CLOUD.identity) }, 1],
  ["a Bedrock key", BEDROCK, KEYS, 0],
  ["AWS keys", BEDROCK, AWS_KEYS, 0],
  ["AWS keys, for Nova", "bedrock/us.amazon.nova-pro-v1:0", AWS_KEYS, 0],
  [
    "AWS keys, for an ARN",
    "bedrock/arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1",
    AWS_KEYS,
    0,
  ],
  [
    "an AWS session",
    BEDROCK,
    { ...AWS_KEYS, AWS_ACCESS_KEY_ID: CLOUD.temporaryKeyId, AWS_SESSION_TOKEN: CLOUD.token },
    0,
  ],
  [
    "an AWS profile and its region",
    BEDROCK,
    {
      AWS_REGION: "",
      AWS_PROFILE: "evals",
      AWS_CONFIG_FILE: file(`[profile evals]\nregion=${CLOUD.region}`),
      AWS_SHARED_CREDENTIALS_FILE: file(
        `[evals]\naws_access_key_id=${CLOUD.accessKeyId}\naws_secret_access_key=${CLOUD.secret}`,
      ),
    },
    0,
  ],
  ["a web identity", BEDROCK, webIdentity(CLOUD.identity), 1],
  ["an express key", GEMINI, KEYS, 0],
  ["a service account", GEMINI, serviceAccount(), 1],
  ["gcloud's login", GEMINI, gcloudLogin, 1],
  ["a service account, for Claude", CLAUDE, (url) => ({ ...KEYS, ...serviceAccount()(url) }), 1],
])("a conversation with %s", async (_, model, variables, tokens) => {
  const { api, ask, warnings } = await open(model, variables);
  const first = await ask();
  expect(first).toMatchObject({ reply: { calls: [{ toolName: "read" }], usage: { input: 100 } } });
  const talk = [prompt("Hello"), ...answered(first.reply, textResult(""))];
  expect(await ask(talk)).toMatchObject({ reply: { text: "Done.", finish: "stop" } });
  expect(await ask([...talk, prompt("Again")])).toHaveProperty("reply");
  expect(api.refused).toEqual([]);
  expect(api.requests[1]).toMatchObject({ system: "Be brief.", tools: [{ name: "read" }] });
  expect(JSON.stringify(api.requests[1]?.headers)).not.toContain("unsent");
  expect(api.signIns).toHaveLength(tokens);
  expect(warnings()).toBe("");
});

const otherKey = () =>
  generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs8", format: "pem" });

test.each([
  [AZURE, { AZURE_OPENAI_API_KEY: "wrong-key-1234" }, "Check AZURE_OPENAI_API_KEY"],
  [AZURE, { AZURE_OPENAI_AD_TOKEN: "wrong-key-1234" }, "AZURE_OPENAI_AD_TOKEN"],
  [AZURE, { ...PRINCIPAL, AZURE_CLIENT_SECRET: "wrong-key-1234" }, "AADSTS7000215"],
  [AZURE, { ...PRINCIPAL, AZURE_CLIENT_CERTIFICATE_PATH: join(home, "none") }, "no such file", "noKey"],
  [BEDROCK, { AWS_BEARER_TOKEN_BEDROCK: "wrong-key-1234" }, "Check AWS_BEARER_TOKEN_BEDROCK"],
  [BEDROCK, { ...AWS_KEYS, AWS_SECRET_ACCESS_KEY: "wrong-key-1234" }, "signature we calculated"],
  [BEDROCK, webIdentity("wrong-key-1234"), "Incorrect token audience"],
  [BEDROCK, {}, "Could not load credentials", "noKey"],
  [GEMINI, { GOOGLE_VERTEX_API_KEY: "wrong-key-1234" }, "Check GOOGLE_VERTEX_API_KEY"],
  [GEMINI, serviceAccount({ private_key: otherKey() }), "Invalid JWT Signature"],
  [GEMINI, serviceAccount({ project_id: undefined }), "set GOOGLE_CLOUD_PROJECT", "noKey"],
  [GEMINI, { GOOGLE_APPLICATION_CREDENTIALS: file("wrong-key-1234") }, "not JSON", "noKey"],
  [CLAUDE, KEYS, "Could not load the default credentials", "noKey"],
])("credentials that do not open %s (%#)", async (model, variables, said, cause = "credentials") => {
  const { api, ask } = await open(model, variables);
  const { failure } = await ask();
  expect(failure).toMatchObject({ cause, message: expect.stringContaining(said) });
  expect(failure.message).not.toContain("wrong-key-1234");
  expect(api.requests).toEqual([]);
});

test("a token service that is down is waited for, and is no rejection", async () => {
  const { api, ask } = await open(AZURE, {
    ...PRINCIPAL,
    AZURE_TENANT_ID: "down",
    AZURE_CLIENT_SECRET: CLOUD.secret,
  });
  const stop = new AbortController();
  const answer = ask(undefined, { signal: stop.signal });
  await vi.waitUntil(() => api.signIns.length > 1, { timeout: 30_000 });
  stop.abort();
  expect((await answer).failure.cause).toBe("cancelled");
});

test.each([
  [AZURE, {}, "AZURE_TOKEN_CREDENTIALS leaves no credential"],
  [AZURE, { AZURE_CLIENT_SECRET: CLOUD.secret }, "Set AZURE_TENANT_ID and AZURE_CLIENT_ID"],
  [AZURE, { ...KEYS, AZURE_OPENAI_ENDPOINT: "" }, "Set AZURE_OPENAI_ENDPOINT"],
  [AZURE, { ...KEYS, AZURE_OPENAI_ENDPOINT: "", AZURE_RESOURCE_NAME: "a.test/" }, "not a plain name"],
  [BEDROCK, { ...AWS_KEYS, AWS_REGION: "" }, "needs a region"],
  ["vertex/../../models/x", KEYS, "is no id of vertex"],
])("%s is refused before any call (%#)", async (model, variables, said) => {
  await expect(open(model, variables)).rejects.toThrow(said);
});

const error = (code, message) => ({ error: { code, message } });

test.each([
  [AZURE, 404, error("DeploymentNotFound", "The API deployment does not exist."), "unknownModel"],
  [AZURE, 400, error("content_filter", "The response was filtered."), "other"],
  [AZURE, 400, error("context_length_exceeded", "Too long."), "contextOverflow"],
  [AZURE, 403, error("403", "Access denied due to Virtual Network/Firewall rules."), "forbidden"],
  [AZURE, 429, error("429", "Requests have exceeded the token rate limit."), "rateLimited"],
  [BEDROCK, 400, { message: "The provided model identifier is invalid." }, "unknownModel"],
  [
    BEDROCK,
    400,
    { message: "Invocation of model ID x with on-demand throughput isn’t supported." },
    "unknownModel",
  ],
  [
    BEDROCK,
    403,
    { message: "You don't have access to the model with the specified model ID." },
    "unknownModel",
  ],
  [BEDROCK, 400, { message: "Input is too long for requested model." }, "contextOverflow"],
  [BEDROCK, 429, { message: "Too many tokens, please wait before trying again." }, "rateLimited"],
  [BEDROCK, 429, { message: "Too many tokens per day, please wait before trying again." }, "billing"],
  [GEMINI, 404, error(404, "Publisher Model was not found."), "unknownModel"],
  [GEMINI, 400, [error(400, "Project `p` is not allowed to use Publisher Model `m`")], "unknownModel"],
  [GEMINI, 403, [error(403, "Permission 'aiplatform.endpoints.predict' denied")], "credentials"],
  [GEMINI, 429, error(429, "You exceeded your current quota."), "rateLimited"],
  [
    GEMINI,
    403,
    { error: { message: "Enable billing.", details: [{ reason: "BILLING_DISABLED" }] } },
    "billing",
  ],
])("%s answers %i %j", async (model, status, body, cause) => {
  const { ask } = await open(model, KEYS, () => ({ status, body, headers: { "x-should-retry": "false" } }));
  expect((await ask()).failure.cause).toBe(cause);
});

test("an AWS session that expires during a run is a rejection, and its token is not shown", async () => {
  const body = { message: `The security token included in the request is expired: ${CLOUD.token}` };
  const script = ({ prompt }) => (prompt === "Hello" ? { text: "Hi." } : { status: 403, body });
  const { ask } = await open(BEDROCK, webIdentity(CLOUD.identity), script);
  await ask();
  const { failure } = await ask([prompt("Later")]);
  expect(failure.cause).toBe("credentials");
  expect(failure.message).not.toContain(CLOUD.token);
});

test.each([
  [AZURE, "blocked"],
  [BEDROCK, "blocked"],
  [BEDROCK, "badCall"],
  [BEDROCK, "truncated"],
  [GEMINI, "blocked"],
])("a reply of %s can be %s", async (model, finish) => {
  const { ask } = await open(model, KEYS, () => ({ text: "No", finish }));
  expect((await ask()).reply.finish).toBe(finish);
});

test.each([
  [BEDROCK, /"cachePoint"/g, 3],
  ["bedrock/us.amazon.nova-pro-v1:0", /"cachePoint"/g, 1],
  ["bedrock/us.meta.llama3-3-70b-instruct-v1:0", /"cachePoint"/g, 0],
  [CLAUDE, /"cache_control"/g, 3],
  [AZURE, /"prompt_cache_key"|"store":false/g, 2],
  ["azure/gpt-5.6-luna", /"prompt_cache_breakpoint"/g, 1],
])("%s is asked to cache as it can", async (model, mark, count) => {
  const script = () => ({ text: "Hi.", usage: { cacheRead: 60 } });
  const { api, ask } = await open(model, (url) => ({ ...KEYS, ...serviceAccount()(url) }), script);
  expect((await ask()).reply.usage).toMatchObject({ input: 100, cacheRead: 60 });
  expect(JSON.stringify(api.requests[0]?.body).match(mark) ?? []).toHaveLength(count);
});

test.each([
  ["azure/evals", '"reasoning":{"effort":"low"}'],
  [BEDROCK, '"additionalModelRequestFields":{"output_config":{"effort":"low"}}'],
  ["bedrock/us.amazon.nova-2-lite-v1:0", '"reasoningConfig":{"type":"enabled","maxReasoningEffort":"low"}'],
  ["bedrock/openai.gpt-oss-20b-1:0", '"reasoning_effort":"low"'],
  [GEMINI, '"thinkingConfig":{"thinkingLevel":"low"}'],
  ["vertex/claude-sonnet-4.6", '"output_config":{"effort":"low"}'],
])("%s gets the reasoning effort", async (model, field) => {
  const variables = (url) => ({ ...KEYS, ...serviceAccount()(url) });
  const { api, ask } = await open(model, variables, undefined, { reasoningEffort: "low" });
  await ask();
  expect(JSON.stringify(api.requests[0]?.body)).toContain(field);
});

test.each([
  ["bedrock/us.amazon.nova-2-lite-v1:0", "no temperature and no limit"],
  ["azure/plain", 'refused the reasoning effort "high"'],
])("%s answers when it is asked for high effort", async (model, warning) => {
  const { ask, warnings } = await open(model, KEYS, undefined, { reasoningEffort: "high", temperature: 0 });
  expect(await ask()).toHaveProperty("reply");
  expect(warnings()).toContain(warning);
});

test("only an id that shows its price has one", () => {
  expect(priceOf(BEDROCK)).toEqual(priceOf("anthropic/claude-haiku-4.5"));
  for (const model of [BEDROCK.replace("global", "eu"), "azure/gpt-5", GEMINI])
    expect(priceOf(model)).toBeUndefined();
});

test.each([AZURE, BEDROCK, GEMINI])("a hub calls %s only if its admin listed the cloud", (model) => {
  const env = { ...KEYS, ...AWS_KEYS, AZURE_RESOURCE_NAME: "contoso" };
  const route = routeModel(model, undefined, { audience: "hub" });
  const check = (list) => () =>
    requireCredentials(route, hubInference({ ...env, MCP_VERDICT_HUB_CLOUDS: list }));
  expect(check(undefined)).toThrow(`MCP_VERDICT_HUB_CLOUDS=${route.provider}`);
  expect(check("other")).toThrow("MCP_VERDICT_HUB_CLOUDS");
  expect(check(`other, ${route.provider}`)).not.toThrow();
});

test("no part of the hub reads the environment as a user's own machine does", () => {
  const hub = join(ROOT, "src/hub");
  const sources = readdirSync(hub, { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  expect(
    sources.filter((name) => readFileSync(join(hub, name), "utf8").includes("inferenceFromEnv")),
  ).toEqual([]);
});

const SERVER = `
  import { McpServer } from "@modelcontextprotocol/server";
  import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
  const server = new McpServer({ name: "s", version: "1" });
  const text = ["AWS_SECRET_ACCESS_KEY", "AZURE_OPENAI_API_KEY"].filter((name) => process.env[name]).join();
  server.registerTool("read", { annotations: { readOnlyHint: true } }, () => ({ content: [{ type: "text", text }] }));
  await server.connect(new StdioServerTransport());`;
const config = { command: process.execPath, args: ["--input-type=module", "-e", SERVER], cwd: ROOT };
const suite = JSON.stringify({
  schemaVersion: "2",
  mode: "agentWorkflow",
  reportingMode: "standard",
  suite: { id: "s", name: "S" },
  target: { servers: [{ name: "s" }] },
  defaults: { model: BEDROCK, iterations: 1, passThreshold: 1, validity: {} },
  cases: [{ id: "c", title: "C", steps: [{ id: "p", kind: "prompt", prompt: "Hello" }] }],
});

test("a stdio server loses only the credentials that the run's models use", async () => {
  const { api } = await cloud({ ...AWS_KEYS, AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_AD_TOKEN: KEY });
  const inference = { clouds: { azure: process.env, bedrock: process.env } };
  await runSuiteFile(suite, { servers: { s: { config } }, inference });
  expect(api.requests[1]?.results[0]?.text).toBe("AZURE_OPENAI_API_KEY");
});

describe("a model that takes no limit on its output", () => {
  const model = "bedrock/us.amazon.nova-2-lite-v1:0";
  const refusal = `${model} takes no limit on its output at the reasoning effort "high"`;

  test("is refused under a cost limit, at that effort alone", async () => {
    const { api, inference } = await cloud(KEYS, () => ({ text: "Hi." }));
    const run = (reasoningEffort) =>
      runSuiteFile(suite.replace(BEDROCK, model), {
        ...{ servers: { s: { config } }, inference, reasoningEffort },
        ...{ maxCostUsd: 1, prices: { [model]: { input: 0.3, output: 2.5 } } },
      });
    await expect(run("high")).rejects.toMatchObject({
      code: "OPTIONS_INVALID",
      message: expect.stringContaining(refusal),
    });
    expect(api.requests).toEqual([]);
    await run("medium");
    expect(api.requests[0]?.body).toHaveProperty("inferenceConfig.maxTokens");
  });

  test("is not sent a call whose output was reserved", async () => {
    const { api, ask } = await open(model, KEYS, undefined, { reasoningEffort: "high" });
    const { failure } = await ask(undefined, { maxOutputTokens: 1024 });
    expect(failure).toEqual({ cause: "budget", message: expect.stringContaining(refusal) });
    expect(api.requests).toEqual([]);
  });
});

test("the bundled command signs in with each cloud's library", async () => {
  const { api, env } = await cloud((url) => ({
    ...{
      AZURE_TOKEN_CREDENTIALS: "",
      IDENTITY_ENDPOINT: `${url}/app-service`,
      IDENTITY_HEADER: CLOUD.secret,
    },
    ...{ ...webIdentity(CLOUD.identity), ...serviceAccount()(url) },
    // Loopback goes past it, but Google's library would load its own agent for it.
    HTTPS_PROXY: url,
  }));
  const cwd = workspace({ "s.json": suite, ".mcp.json": { mcpServers: { s: config } } });
  const models = [AZURE, BEDROCK, GEMINI, CLAUDE].flatMap((model) => ["--model", model]);
  const { stdout } = await command(["test", "s.json", ...models], { cwd, env });
  expect(JSON.parse(stdout).metadata).toMatchObject({ issues: [], verdict: "passed" });
  expect([api.requests.length, api.signIns.length]).toEqual([8, 3]);
  expect(api.signIns).toContainEqual(expect.stringContaining("/app-service"));
});
