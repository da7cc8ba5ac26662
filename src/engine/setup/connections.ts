import { agentKeys } from "../../agents/keys.js";
import { RunError } from "../../core/errors.js";
import type { Redactor } from "../../core/redact.js";
import { refusal } from "../../core/refusal.js";
import type { ServerConfig, ServerConnection } from "../../core/server.js";
import { cloudCredentials } from "../../models/clouds/settings.js";
import { providerSecrets } from "../../models/headers.js";
import { connectServer } from "../../servers/connect.js";
import type { ConnectOptions } from "../../servers/connect-options.js";
import { checksOf, stepChecksOf } from "../../suite/case-steps.js";
import type { ResolvedCase } from "../../suite/types.js";
import { type Plan, routesOf } from "../plan/plan.js";

interface ConnectTarget extends Pick<ConnectOptions, "roots" | "scratch" | "worksOnCopy"> {
  name: string;
  config: ServerConfig;
}

function expectsQuestions(testCase: ResolvedCase): boolean {
  return (
    (testCase.inputAnswers ?? []).length > 0 ||
    stepChecksOf(testCase).some(({ expectedQuestions }) => expectedQuestions !== undefined) ||
    checksOf(testCase).some(({ assertion }) => "type" in assertion && assertion.type === "inputAnswered")
  );
}

/** Connects every target at once. If any fails, all are closed again and the failures are reported together. */
export async function connectAll(
  { suite, serverNames, settings, host, cases }: Plan,
  targets: readonly ConnectTarget[],
  redactor: Redactor,
  signal: AbortSignal,
): Promise<ServerConnection[]> {
  const options = {
    timeoutMs: settings.setupTimeoutMs,
    audience: settings.audience,
    signal,
    redactor,
    host,
    // The whole file decides, since a server may list other tools to a client that takes questions.
    offerElicitation: suite.enabledCases.some(expectsQuestions),
    readOnlyTools: suite.defaults.readOnlyTools,
    withheldKeys: [
      ...providerSecrets(settings.inference),
      ...cloudCredentials(routesOf(cases), settings.inference),
      ...agentKeys(settings.agents),
    ],
  };
  const bound = targets.toSorted((a, b) => serverNames.indexOf(a.name) - serverNames.indexOf(b.name));
  const settled = await Promise.allSettled(
    bound.map(({ name, config, ...own }) => connectServer(name, config, { ...options, ...own })),
  );
  const connections = settled.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
  const errors: unknown[] = settled.flatMap((each) => (each.status === "rejected" ? [each.reason] : []));
  if (errors.length === 0) return connections;

  await Promise.allSettled(connections.map((connection) => connection.close()));
  const [first] = errors;
  if (errors.length === 1 || !(first instanceof RunError)) throw first;
  const problems = settled.flatMap((each, index) =>
    each.status === "rejected" ? [{ server: bound[index]?.name, message: String(each.reason?.message) }] : [],
  );
  throw refusal(problems, {
    code: first.code,
    category: first.category,
    message: "Several servers could not be set up.",
  });
}
