import { isObject } from "../../core/json.js";
import { REDACTED } from "../../core/redact.js";
import type { Flow, Verification } from "./flow.js";
import { type FlowRun, stepJson } from "./suite.js";

export const SAVED = "[SAVED_TO_FILE]";

export interface Credentials {
  clientId?: string;
  clientSecret?: string;
  accessToken?: string;
  refreshToken?: string;
  tokenType?: string;
  expiresIn?: number;
}

export interface LoginResult {
  completed: boolean;
  serverUrl: string;
  protocolVersion: string;
  registrationStrategy?: string;
  protocolMode: string;
  registrationMode: string;
  authMode: string;
  redirectUrl?: string;
  currentStep?: string;
  authorizationUrl?: string;
  authorizationPlan: object;
  credentials: Credentials;
  credentialsFile?: string;
  verification?: Verification;
  warnings: string[];
  error?: { code: string; message: string };
  state: object;
}

/** With `mask`, it stands for each secret. Without, a client secret that the user gave is not repeated. */
function credentialsOf({ client, tokens, registration }: Flow, mask?: string): Credentials {
  const shown = (secret?: string): string | undefined => secret && (mask ?? secret);
  return {
    clientId: client?.client_id,
    clientSecret: mask || registration === "dcr" ? shown(client?.client_secret) : undefined,
    accessToken: shown(tokens?.access_token),
    refreshToken: shown(tokens?.refresh_token),
    tokenType: tokens?.token_type,
    expiresIn: tokens?.expires_in,
  };
}

/** What `oauth login` prints. Secrets are only under `credentials`, and there only without `mask`. */
export function loginResult({ flow, result }: FlowRun, mask?: string): LoginResult {
  const { options, version, registration, issuer, resource, scope, resourceMetadata, metadata } = flow;
  const stopped = result.checks.find(
    ({ status, skipReason }) => status === "failed" || skipReason === "could-not-run",
  );
  const details = stopped?.error?.details;
  const currentStep = stopped?.id ?? "complete";
  const observed = flow.redactor.value({
    redirectUrl: flow.redirectUrl,
    authorizationUrl: flow.request?.url.href,
    authorizationPlan: {
      registrationStrategy: registration,
      authorizationServerUrl: issuer,
      resource,
      scope,
    },
    verification: flow.verification,
    state: { currentStep, resourceMetadata, authorizationServerMetadata: metadata },
  });
  return {
    completed: result.passed,
    serverUrl: flow.label,
    protocolVersion: version,
    registrationStrategy: registration,
    protocolMode: options.protocolVersion ?? "auto",
    registrationMode: options.registration ?? "auto",
    authMode: options.authMode,
    currentStep,
    error: stopped?.error && {
      code: isObject(details) ? String(details.code) : "OAUTH_FLOW_FAILED",
      message: stopped.error.message,
    },
    credentials: credentialsOf(flow, mask),
    warnings: result.readiness.map(({ message }) => message),
    ...observed,
  };
}

/** What `oauth conformance` prints as JSON, with no secret. */
export function conformanceJson({ flow, result: { checks, ...result } }: FlowRun): object {
  return {
    ...result,
    protocolVersion: flow.version,
    registrationStrategy: flow.registration,
    authMode: flow.options.authMode,
    serverUrl: flow.label,
    steps: checks.map((check) => stepJson(flow, check)),
    credentials: flow.tokens && credentialsOf(flow, REDACTED),
    verification: flow.redactor.value(flow.verification),
  };
}
