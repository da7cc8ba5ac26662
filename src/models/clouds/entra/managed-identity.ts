import { messageOf } from "../../../core/errors.js";
import { HttpClient } from "../../../core/http/client.js";
import { isObject } from "../../../core/json.js";
import { type CloudContext, SignInOutage } from "../access.js";
import { type EntraSource, msalNetwork } from "./source.js";

/** Off Azure, a request to the instance metadata service may never be answered. */
const PROBE_MS = 1000;
const TOKEN_MS = 30_000;

/** MSAL keeps the first client that it is given for the life of the process, so this one belongs to no run. */
const http = new HttpClient();
let hasAnswered = false;

async function askMachine(url: string, init: RequestInit): Promise<Response> {
  const send = (request: RequestInit, ms: number): Promise<Response> =>
    http.fetch(url, { ...request, redirect: "manual", signal: AbortSignal.timeout(ms) });
  // A token may take seconds, but a request without the header is refused at once.
  if (!hasAnswered && new Headers(init.headers).has("metadata")) await (await send({}, PROBE_MS)).text();
  hasAnswered = true;
  const reply = await send(init, TOKEN_MS);
  // It answers 410 while it is being updated.
  if (reply.status < 500 && reply.status !== 410 && reply.status !== 429) return reply;
  await reply.text();
  throw new Error("MSAL reports this as a network error");
}

/** The identity of the virtual machine, App Service or Container App. `AZURE_CLIENT_ID` picks a user-assigned one. */
export function managedIdentitySource({ read }: CloudContext): EntraSource {
  return async (resource) => {
    const { ManagedIdentityApplication } = await import("@azure/msal-node");
    const application = new ManagedIdentityApplication({
      managedIdentityIdParams: { userAssignedClientId: read("AZURE_CLIENT_ID") },
      system: { networkClient: msalNetwork(askMachine), disableInternalRetries: true },
    });
    return application.acquireToken({ resource, forceRefresh: true }).catch((error: unknown) => {
      if (!isObject(error) || error.errorCode !== "network_error")
        throw new Error(`the managed identity gave no token (${messageOf(error)})`);
      if (!hasAnswered && application.getManagedIdentitySource() === "DefaultToImds")
        throw new Error("this machine has no managed identity");
      throw new SignInOutage("the managed identity's service is down");
    });
  };
}
