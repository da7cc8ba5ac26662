import { secretsInServer } from "../core/secrets.js";
import type { ServerBinding } from "../core/server.js";
import { keepTokensCurrent } from "../servers/oauth/current-tokens.js";
import { say } from "./output.js";

/** For a command that connects more than once. */
export function carryTokens(name: string, binding: ServerBinding): void {
  keepTokensCurrent(binding, () =>
    say(
      process.stderr,
      `Server "${name}" replaced its refresh token. The old one is spent and the new one lasts only for this command. Use --credentials-file or --credentials-out to keep it next time.`,
    ),
  );
}

/** Readies bindings for several runs, each of which sees only those of its own servers. */
export function shareBindings(bindings: Record<string, ServerBinding>): void {
  const all = Object.values(bindings).flatMap(({ config, secrets = [] }) => [
    ...secrets,
    ...secretsInServer(config),
  ]);
  for (const [name, binding] of Object.entries(bindings)) {
    // One file's server may repeat the credential of another's.
    binding.secrets = all;
    carryTokens(name, binding);
  }
}
