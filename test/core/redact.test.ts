import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../../src/core/redact.js";
import { secretsInEnvironment, secretsInServer } from "../../src/core/secrets.js";

const TOKEN = "ghp_4f9a1c77e2b04d63aa01";

test.each([
  ["Authorization: Basic abc\nnext", "Authorization: [REDACTED]\nnext"],
  ['{"log":"Cookie: a=1; b=2","n":4}', '{"log":"Cookie: [REDACTED]","n":4}'],
  ['{"access_token": "abc123", "n": 4}', '{"access_token": "[REDACTED]", "n": 4}'],
  ["sent Bearer abc.123 today", "sent Bearer [REDACTED] today"],
  ["/cb?code=abc123&state=s", "/cb?code=[REDACTED]&state=s"],
  ['Bearer resource_metadata="https://a.example"', 'Bearer resource_metadata="https://a.example"'],
  ["refreshToken=abc123 ok", "refreshToken=[REDACTED] ok"],
  ["use a Bearer token. Exit code=3", "use a Bearer token. Exit code=3"],
])("%j reads %j", (text, expected) => {
  expect(new Redactor().text(text)).toBe(expected);
  expect(new Redactor().text(expected)).toBe(expected);
});

test("values lose secrets in strings, numbers and keys, and credentials by their key", () => {
  const redactor = new Redactor([TOKEN, "48151623", "abc"]);
  const value = JSON.parse(`{"${TOKEN}":[48151623,"abc"],"apiKey":"x","__proto__":{"id":7}}`);
  expect(JSON.stringify(redactor.value(value))).toBe(
    '{"[REDACTED]":["[REDACTED]","abc"],"apiKey":"[REDACTED]","__proto__":{"id":7}}',
  );
});

test("secrets that overlap or touch leave nothing of either", () => {
  const word = fc.stringMatching(/^[a1]{2,5}a1$/);
  fc.assert(
    fc.property(
      fc.array(word, { minLength: 1, maxLength: 3 }),
      fc.stringMatching(/^[a1 ]{0,40}$/),
      (secrets, text) => {
        const covered = (at) =>
          secrets.some((each) => [...each].some((_, back) => at >= back && text.startsWith(each, at - back)));
        const rest = [...text].filter((_, at) => !covered(at)).join("");
        expect(new Redactor(secrets).text(text).replaceAll("[REDACTED]", "")).toBe(rest);
      },
    ),
    { seed: 7 },
  );
});

test.each([
  [{ command: "x", env: { GITHUB_TOKEN: "hunter22" } }, "hunter22"],
  [{ command: "x", env: { UPSTREAM: TOKEN } }, TOKEN],
  [{ command: "x", env: { DB: "postgres://app:p%40ssw0rd@db/app" } }, "p@ssw0rd"],
  [{ command: "x", args: ["--api-key", "hunter22"] }, "hunter22"],
  [{ command: "x", args: ["--password=hunter22"] }, "hunter22"],
  [{ command: "x", args: ["--header", "Authorization: Bearer hunter22"] }, "hunter22"],
  [{ command: "sh", args: ["-c", "TOKEN=hunter22 node server.js"] }, "hunter22"],
  [{ command: "sh", args: ["-c", "node server.js --token 'hunter22'"] }, "hunter22"],
  [{ url: "https://example.com/mcp?sig=hunter22" }, "hunter22"],
  [{ url: `https://example.com/${TOKEN}/mcp` }, TOKEN],
  [{ url: "https://example.com", requestInit: { headers: { Cookie: "a=1; sid=hunter22" } } }, "hunter22"],
  [{ url: "https://example.com", requestInit: { headers: { "X-Shop": "a7f3k9" } } }, "a7f3k9"],
  [{ url: "https://example.com", refreshToken: "hunter22" }, "hunter22"],
])("%j holds a secret", (config, secret) => {
  expect(new Redactor(secretsInServer(config)).text(`saw ${secret}.`)).toBe("saw [REDACTED].");
});

test("ordinary configuration is no secret", () => {
  const env = {
    NODE_ENV: "production",
    NOTES_DB: "/tmp/run-2027-01-02/notes.db",
    AUTH_ENABLED: "true",
    MAX_TOKENS: "4096",
  };
  const args = ["-y", "@scope/server-files@2026.8.31", "/srv/data/project-2027-archive", "--port", "8080"];
  const text = [...Object.values(env), ...args].join(" ");
  expect(new Redactor(secretsInServer({ command: "npx", args, env })).text(text)).toBe(text);
});

test("ordinary headers are no secret", () => {
  const headers = {
    "X-Tenant": "acme",
    "X-Region": "us-east-1",
    "X-Version": "2025-11-25",
    "X-Org": "481516",
    "User-Agent": "jars-client/1.2.3beta4",
    Origin: "https://store24.example",
    Accept: "application/vnd.jars.v2beta1+json",
  };
  const text = Object.values(headers).join(" ");
  const secrets = secretsInServer({ url: "https://example.com", requestInit: { headers } });
  expect(new Redactor(secrets).text(text)).toBe(text);
});

test.each(["ApiKey plumjam", "SSWS plumjam", "Token token=plumjam", 'Token token="plumjam", v=2'])(
  "the credential in Authorization: %s is known without its scheme",
  (Authorization) => {
    const secrets = secretsInServer({
      url: "https://example.com",
      requestInit: { headers: { Authorization } },
    });
    expect(new Redactor(secrets).text("The key plumjam has expired")).toBe("The key [REDACTED] has expired");
  },
);

test("so is one in a header that is a command's argument", () => {
  const secrets = secretsInServer({ command: "proxy", args: ["--header", "Authorization: Bot plumjam"] });
  expect(new Redactor(secrets).text("Bot: plumjam")).toBe("Bot: [REDACTED]");
});

test("an inherited environment gives up its credentials, and nothing else", () => {
  const env = {
    PWD: "/home/app/project",
    GITHUB_SHA: "4f9a1c77e2b04d63aa014f9a1c77e2b04d63aa01",
    XDG_SESSION_TYPE: "wayland-1",
  };
  const secret = {
    NPM_TOKEN: "hunter22",
    STRIPE_KEY: "hunter23",
    OTHER: TOKEN,
    DATABASE_URL: "postgres://a:hunter24@db/x",
  };
  expect(secretsInEnvironment({ ...env, ...secret })).toEqual(["hunter22", "hunter23", TOKEN, "hunter24"]);
});

test("a text that held no secret loses one that is learnt later, and one that its key gives away", () => {
  const redactor = new Redactor();
  expect(redactor.text("say plum-jam-77")).toBe("say plum-jam-77");
  expect(redactor.text("quince-88x")).toBe("quince-88x");
  expect(redactor.value({ password: "quince-88x" })).toEqual({ password: "[REDACTED]" });
  redactor.add(["plum-jam-77"]);
  expect(redactor.text("say plum-jam-77")).toBe("say [REDACTED]");
});

test("a token in an address is found though slashes cut it into short parts", () => {
  const hook = ["https://hooks.slack.com", "services", "T0000AAAA", "B0000BBBB", "kq3vz8wd1mp7"].join("/");
  expect(new Redactor().withoutKnown(`see ${hook}`)).toBe("see [REDACTED]");
});
