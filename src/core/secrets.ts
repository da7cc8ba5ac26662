import { SAMPLE_LANE, withLaneValues } from "./isolation.js";
import { PROVIDER_KEY_VARIABLES } from "./provider-keys.js";
import { kindOfName } from "./redaction/names.js";
import { secretsInArguments, secretsInSetting, secretsInUrl } from "./redaction/settings.js";
import type { ServerConfig } from "./server.js";

export { secretsInUrl };

/** The variables that hold `Name: value` lines for a provider's requests, such as a gateway's key. */
export const HEADER_LIST_VARIABLES: Readonly<Record<string, string>> = {
  anthropic: "ANTHROPIC_CUSTOM_HEADERS",
  openai: "OPENAI_CUSTOM_HEADERS",
};

/** Model, agent and hub keys, which a server under test does not inherit. */
export const RUN_KEY_VARIABLES: readonly string[] = [
  ...Object.values(PROVIDER_KEY_VARIABLES).flat(),
  ...Object.values(HEADER_LIST_VARIABLES),
  ...["CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENCODE_API_KEY"],
  "MCPJAM_API_KEY",
];

/** This process's environment as a suite's own code gets it. */
export function keylessEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !RUN_KEY_VARIABLES.includes(name.toUpperCase())),
  );
}

export function isSecretName(name: string): boolean {
  return kindOfName(name) === "secret";
}

/** Every value in a server's configuration that is not plainly a setting. */
export function secretsInServer(given: ServerConfig): string[] {
  const config = withLaneValues(given, SAMPLE_LANE);
  if ("command" in config) {
    const env = Object.entries(config.env ?? {}).flatMap((entry) => secretsInSetting(...entry, "env"));
    return [...env, ...secretsInArguments(config.args ?? [])];
  }
  const headers = Object.entries(config.requestInit?.headers ?? {});
  const tokens = [config.accessToken, config.refreshToken, config.clientSecret];
  return [
    ...headers.flatMap((entry) => secretsInSetting(...entry, "header")),
    ...secretsInUrl(String(config.url)),
    ...tokens.filter((token) => token !== undefined),
  ];
}

/** The same for an environment that a child process inherits. */
export function secretsInEnvironment(env: Readonly<Record<string, string | undefined>>): string[] {
  const entries = Object.entries(env);
  const secrets = entries.flatMap(([name, value = ""]) => secretsInSetting(name, value, "inherited"));
  // CI systems repeat the commit's hash in other variables and in links.
  const commits = entries.flatMap(([name, value]) =>
    /sha|commit/i.test(name) && kindOfName(name) === "id" ? [value] : [],
  );
  return [...new Set(secrets)].filter((secret) => !commits.includes(secret));
}
