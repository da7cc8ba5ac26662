import type { CloudId } from "../core/cloud-variables.js";
import type { Audience } from "../core/errors.js";
import type { PROVIDER_KEY_VARIABLES } from "../core/provider-keys.js";

export type ProviderId = keyof typeof PROVIDER_KEY_VARIABLES | "ollama" | CloudId;

export interface InferenceOptions {
  mode?: "auto" | "byok" | "mcpjam";
  /** By provider id. */
  providerKeys?: Record<string, string | undefined>;
  /** By provider id. */
  baseUrls?: Record<string, string | undefined>;
  /** By provider id. They are never sent to a hub. */
  headers?: Record<string, ExtraHeaders | undefined>;
  /** The variables of each cloud that may be called. Where they hold no credential, the machine's own is used. */
  clouds?: Partial<Record<CloudId, Readonly<Record<string, string | undefined>>>>;
  /** Routing asks only whether there is a way to a hub. */
  resolveMcpjam?: unknown;
  /** Replies come from a recording, so the id need not name a provider that can be called. */
  replayed?: boolean;
  audience?: Audience;
}

export interface Route {
  /** Who reads its failures. By default, a user of the library. */
  audience?: Audience;
  /** What its key and address were given as, if not as the provider's variables. */
  givenAs?: { key?: string; address?: string };
  declaredModel: string;
  /** `provider/model`, as reports show it. */
  effectiveModel: string;
  rail: "byok" | "mcpjam";
  /** Nobody asked for the hub: it stands in for a provider key that is not set. */
  forWantOfKey?: true;
  provider: ProviderId;
  apiModel: string;
  /** The API that the user chose for an OpenAI-compatible address. Without it, the address shows which it serves. */
  api?: "chat" | "responses";
}

/** `null` leaves out a header that would otherwise be sent. */
export type ExtraHeaders = Readonly<Record<string, string | null>>;
