// What the sources of an Entra ID token share.
import type { INetworkModule, NetworkRequestOptions, NetworkResponse } from "@azure/msal-node";
import { parseObject } from "../../../core/json.js";

export interface EntraToken {
  accessToken: string;
  expiresOn: Date | null;
}

/** Asks anew each time. `resource` is what the token opens. */
export type EntraSource = (resource: string) => Promise<EntraToken | null>;

/** Has MSAL send its requests with `send`. */
export function msalNetwork(send: (url: string, init: RequestInit) => Promise<Response>): INetworkModule {
  const sending =
    (method: string) =>
    async <T>(url: string, { headers, body }: NetworkRequestOptions = {}): Promise<NetworkResponse<T>> => {
      const reply = await send(url, { method, headers, body });
      const json = parseObject(await reply.text()) ?? {};
      return { status: reply.status, headers: Object.fromEntries(reply.headers), body: json as T };
    };
  return { sendGetRequestAsync: sending("GET"), sendPostRequestAsync: sending("POST") };
}
