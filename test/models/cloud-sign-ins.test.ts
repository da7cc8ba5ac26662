import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { CLOUD, registeredCertificates } from "../support/cloud-tokens.js";
import { startModelApi } from "../support/model-api.js";
import { AZURE, BEDROCK, file, GEMINI, home, open, PRINCIPAL } from "./cloud-bench.js";

/** What the first call gives: "reply", or its failure's cause and message. */
async function outcome(model, variables) {
  const { failure } = await (await open(model, variables)).ask();
  return failure ? `${failure.cause}: ${failure.message}` : "reply";
}

/** An outage is tried again, which a refusal never is. */
async function expectWaitedFor(model, variables, tries) {
  const { api, ask } = await open(model, variables);
  const stop = new AbortController();
  let failure: unknown;
  const answer = ask(undefined, { signal: stop.signal }).then((each) => (failure = each.failure));
  await vi.waitUntil(() => failure || tries(api), { timeout: 30_000 });
  stop.abort();
  expect(await answer).toMatchObject({ cause: "cancelled" });
}

// MSAL keeps the address of the machine's identity service for the life of the process.
const machine = await startModelApi(() => ({}));
afterAll(() => machine.close());

describe("Azure", () => {
  /** A machine with this identity, whose `az` runs this script. */
  function machineWith(identity, az?, more = {}) {
    const PATH = mkdtempSync(join(home, "bin-"));
    if (az) writeFileSync(join(PATH, "az"), `#!/bin/sh\necho "$*" >> ${PATH}/asked\n${az}`, { mode: 0o755 });
    const imds = { AZURE_POD_IDENTITY_AUTHORITY_HOST: `${machine.url}/imds`, AZURE_CLIENT_ID: identity };
    return { PATH, AZURE_TOKEN_CREDENTIALS: "", ...imds, ...more };
  }
  const askedOfAz = ({ PATH }) => readFileSync(join(PATH, "asked"), "utf8").trim().split("\n");
  const loggedIn = () =>
    `echo '{"accessToken":"${CLOUD.token}","expires_on":${Math.round(Date.now() / 1000) + 3600}}'`;
  const LOGGED_OUT = `echo "ERROR: Please run 'az login' to setup account." >&2; exit 1`;
  const WRONG_SECRET = { AZURE_TENANT_ID: "contoso", AZURE_CLIENT_SECRET: "wrong" };

  test.each([
    ["the machine's own identity", machineWith(""), /^reply/],
    ["a user-assigned identity, before az", machineWith("evals", LOGGED_OUT), /^reply/],
    ["az, on a machine with no identity", machineWith("none", loggedIn()), /^reply/],
    ["neither", machineWith("none"), /^noKey.*Identity not found.*az is not installed.*`az login`/],
    ["an az that is logged out", machineWith("none", LOGGED_OUT), /^noKey.*\(Please run 'az login'/],
    ["only az", machineWith("", LOGGED_OUT, { AZURE_TOKEN_CREDENTIALS: "dev" }), /^noKey.*azure: az gave/],
    ["no az", machineWith("none", loggedIn(), { AZURE_TOKEN_CREDENTIALS: "prod" }), /^noKey/],
    [
      "a wrong secret, whatever else would do",
      machineWith("evals", loggedIn(), WRONG_SECRET),
      /^credentials/,
    ],
  ])("with %s", async (_, variables, said) => {
    expect(await outcome(AZURE, variables)).toMatch(said);
  });

  test("az is asked once for many calls, and again when its token is about to expire", async () => {
    const variables = machineWith("none", loggedIn());
    const { ask } = await open(AZURE, variables);
    await Promise.all([ask(), ask()]);
    await ask();
    const args = "account get-access-token --output json --resource https://cognitiveservices.azure.com";
    expect(askedOfAz(variables)).toEqual([args]);
    const asked = machine.signIns.length;
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 58 * 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await ask()).toHaveProperty("reply");
    expect([askedOfAz(variables).length, machine.signIns.length]).toEqual([2, asked]);
  });

  test("an identity service that is down is waited for", async () => {
    const tries = () => machine.signIns.filter((path) => path.includes("client_id=down")).length > 2;
    await expectWaitedFor(AZURE, machineWith("down"), tries);
  });

  test("a certificate opens it if it is registered, and its key can be read", async () => {
    const pem = String(
      execFileSync(
        "openssl",
        "req -x509 -newkey rsa:2048 -passout pass:sesame -keyout - -subj /CN=a".split(" "),
        {
          stdio: "pipe",
        },
      ),
    );
    const using = (AZURE_CLIENT_CERTIFICATE_PASSWORD) =>
      outcome(AZURE, {
        ...PRINCIPAL,
        AZURE_CLIENT_CERTIFICATE_PATH: file(pem),
        AZURE_CLIENT_CERTIFICATE_PASSWORD,
      });
    expect(await using("")).toMatch(/^noKey.*AZURE_CLIENT_CERTIFICATE_PASSWORD/);
    expect(await using("sesame")).toMatch(/^credentials.*AADSTS700027/);
    registeredCertificates.push(pem.slice(pem.indexOf("-----BEGIN CERTIFICATE")));
    expect(await using("sesame")).toBe("reply");
  });
});

describe("AWS", () => {
  function ssoLogin(accessToken, lastsMs = 3_600_000) {
    const HOME = mkdtempSync(join(home, "aws-"));
    const cache = join(HOME, ".aws/sso/cache");
    mkdirSync(cache, { recursive: true });
    writeFileSync(
      join(cache, `${createHash("sha1").update("corp").digest("hex")}.json`),
      JSON.stringify({ accessToken, expiresAt: new Date(Date.now() + lastsMs) }),
    );
    const profile = "[profile evals]\nsso_session=corp\nsso_account_id=111122223333\nsso_role_name=evals";
    const session = "[sso-session corp]\nsso_region=us-east-1\nsso_start_url=https://corp.invalid/start";
    return { HOME, AWS_PROFILE: "evals", AWS_CONFIG_FILE: file(`${profile}\n${session}`) };
  }
  const container = (url) => ({
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/container`,
    AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: file(CLOUD.identity),
  });

  test.each([
    ["an SSO session", ssoLogin(CLOUD.identity), /^reply/],
    ["one that was revoked", ssoLogin("revoked"), /^credentials.*Session token not found.*aws sso login/],
    ["one that has expired", ssoLogin(CLOUD.identity, -1000), /^noKey.*SSO session.*aws sso login/],
    ["a container's role", container, /^reply/],
  ])("with %s", async (_, variables, said) => {
    expect(await outcome(BEDROCK, variables)).toMatch(said);
  });
});

describe("Google", () => {
  const asAccount = (url, name) => ({
    service_account_impersonation_url: `${url}/iam/v1/projects/-/serviceAccounts/${name}@example.test:generateAccessToken`,
  });
  const inFile = (credentials) => (url) => ({
    GOOGLE_CLOUD_PROJECT: CLOUD.project,
    GOOGLE_APPLICATION_CREDENTIALS: file(credentials(url)),
  });
  const federation = (token, account?) =>
    inFile((url) => ({
      type: "external_account",
      audience: "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/ci",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: `${url}/oauth2`,
      cloud_resource_manager_url: `${url}/projects/`,
      credential_source: { file: file(token) },
      ...(account && asAccount(url, account)),
    }));
  const impersonation = (account) =>
    inFile((url) => ({
      type: "impersonated_service_account",
      ...asAccount(url, account),
      // The library takes the host from here, and only the account from the address above.
      endpoint: `${url}/iam`,
      source_credentials: {
        ...{ type: "authorized_user", client_id: "a", client_secret: "b" },
        ...{ refresh_token: CLOUD.secret, token_uri: `${url}/oauth2` },
      },
    }));

  test.each([
    ["a federated identity", federation(CLOUD.identity), /^reply/],
    ["one that acts as a service account", federation(CLOUD.identity, "evals"), /^reply/],
    ["one that is refused", federation("wrong"), /^credentials.*does not match the expected audience/],
    ["a login that impersonates", impersonation("evals"), /^reply/],
    ["one that may not", impersonation("admin"), /^credentials.*iam.serviceAccounts.getAccessToken/],
  ])("with %s", async (_, variables, said) => {
    expect(await outcome(GEMINI, variables)).toMatch(said);
  });
});
