import { agentOptionsOf } from "../../core/agent.js";
import { messageOf, RunError } from "../../core/errors.js";
import { Redactor } from "../../core/redact.js";
import { secretsInEnvironment, secretsInServer, secretsInUrl } from "../../core/secrets.js";
import type { ServerBinding } from "../../core/server.js";
import { providerSecrets } from "../../models/headers.js";
import type { RunOptions } from "../../options/table.js";

/** A redactor that knows every credential within the run's reach. */
export function redactorFor(
  servers: Record<string, ServerBinding>,
  { inference, agents = [] }: RunOptions,
): Redactor {
  return new Redactor([
    ...providerSecrets(inference),
    ...Object.values(inference?.baseUrls ?? {}).flatMap((url) => secretsInUrl(url ?? "")),
    ...Object.values(servers).flatMap(({ config, secrets = [] }) => [...secrets, ...secretsInServer(config)]),
    ...agents.flatMap((agent) => secretsInEnvironment(agentOptionsOf(agent).env ?? {})),
    // Servers and hooks inherit the environment, and may repeat what is in it.
    ...secretsInEnvironment(process.env),
  ]);
}

/** Any error of the set-up as a `RunError` that is safe to show. */
export function redactedSetupError(error: unknown, redactor: Redactor): RunError {
  const message = redactor.text(messageOf(error));
  if (!(error instanceof RunError))
    return new RunError({ code: "INTERNAL_ERROR", category: "internal", message });
  const { code, category, phase, details } = error;
  const problems = details.problems?.map((problem) => ({
    ...problem,
    message: redactor.text(problem.message),
  }));
  return new RunError({
    code,
    category,
    phase,
    message,
    details: { ...details, ...(problems && { problems }) },
  });
}
