// What each cloud's module is given, and gives back.
import { RunError } from "../../core/errors.js";
import type { HttpClient } from "../../core/http/client.js";
import type { Redactor } from "../../core/redact.js";
import type { HttpRequest } from "../transport/endpoint.js";
import type { ReadVariable } from "./settings.js";

export interface CloudContext {
  read: ReadVariable;
  key: string | undefined;
  /** The address that the user gave, in place of the cloud's own. */
  address: URL | undefined;
  /** For the requests that fetch a token. */
  http: Pick<HttpClient, "fetch">;
  /** To be told every token. */
  redactor: Redactor;
  /** Aborted when the run no longer needs the cloud. */
  closed: AbortSignal;
}

/** A source of tokens is down, which is waited out. Requests through the context's `http` need not throw it. */
export class SignInOutage extends Error {}

export interface CloudAccess {
  base: URL;
  /** The headers that authorize a request, and its path if that depends on the account. */
  authorize(request: HttpRequest): Promise<{ headers: Record<string, string>; path?: string }>;
}

/** A setting that is missing or wrong. */
export function cloudSettingError(message: string, fix: string): RunError {
  return new RunError({ code: "CREDENTIALS_MISSING", category: "credentials", message, fix });
}

/** A value that goes into a host name, where any other character could lead to another host. */
export function hostLabel(value: string, variable: string, example: string): string {
  if (/^[a-z\d][a-z\d-]*$/i.test(value)) return value;
  throw cloudSettingError(`${variable} is not a plain name.`, `Give one such as ${example}.`);
}
