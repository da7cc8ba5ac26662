import type { Audience } from "./errors.js";
import type { Redactor } from "./redact.js";

export const LEASE_HEADER = "x-mcpjam-harness-lease";

/** Of one reply that the hub pays for. */
export const MAX_OUTPUT_TOKENS = 128_000;

/** The `details.reason` of an error for a user who has nothing of a hub: no address, no key and no login. */
export const NO_HUB = "NO_HUB";

/** Why a hub refuses inference: `details.code` of a mint's error, and `code` of the proxy's. */
export const HOSTED_REFUSAL = {
  budget: "billing_limit_reached",
  notServed: "model_not_served",
  lease: "lease_invalid",
  busy: "max_in_flight",
  providerKey: "provider_key_rejected",
  providerAccess: "provider_access_denied",
  providerBilling: "provider_billing",
} as const;

/** A hub that calls models on the run's behalf. */
export interface McpjamConnection {
  /** The hub's origin, without `/api/v1`. */
  baseUrl: string;
  /** The project that pays: its id, or `default`. */
  projectId: string;
  /** The current API key or login token. It is read again for every request that needs it. */
  getAuth: () => string | Promise<string>;
  /** Sent to the hub's origin, and nowhere else. */
  headers?: Record<string, string>;
}

/** Where one model's calls go, and all that they may carry to be let in. */
export interface LeaseAccess {
  /** The URL under which the provider's API paths begin. */
  base: URL;
  headers: Record<string, string>;
}

/** One run's leases. A refusal is a `RunError`. */
export interface Leases {
  /** A live pass for `provider/model`, other than one that the proxy has `refused`. */
  passFor(model: string, refused?: LeaseAccess): Promise<LeaseAccess>;
  /** Revokes them all. It never rejects: a lease also ends by itself. */
  close(): Promise<void>;
}

export interface LeaseOptions {
  /** Is told every token and lease, so that none is ever shown. */
  redactor: Redactor;
  maxOutputTokens: number;
  audience?: Audience;
  /** The limit for the request that obtains a lease. */
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

export type OpenLeases = (hub: McpjamConnection, options: LeaseOptions) => Promise<Leases>;
