// Finds an Entra ID token where Azure's own libraries look for one, in their order.
import { CLOUD_VARIABLES } from "../../../core/cloud-variables.js";
import { messageOf } from "../../../core/errors.js";
import { type CloudContext, cloudSettingError, SignInOutage } from "../access.js";
import { azureCliSource } from "./azure-cli.js";
import { managedIdentitySource } from "./managed-identity.js";
import { principalSource } from "./principal.js";
import type { EntraSource } from "./source.js";

/** `az` and a managed identity give their stored token again until about this long before it expires. */
const RENEW_BEFORE_MS = 4 * 60_000;

type MakeSource = (context: CloudContext) => EntraSource;

const ALL: readonly MakeSource[] = [principalSource, managedIdentitySource, azureCliSource];

/** By the value of AZURE_TOKEN_CREDENTIALS. */
const CHOICES = new Map<string, readonly MakeSource[]>([
  ["prod", [principalSource, managedIdentitySource]],
  ["dev", [azureCliSource]],
  ["environmentcredential", [principalSource]],
  ["workloadidentitycredential", [principalSource]],
  ["managedidentitycredential", [managedIdentitySource]],
  ["azureclicredential", [azureCliSource]],
]);

function sourcesOf(context: CloudContext): EntraSource[] {
  const choice = context.read("AZURE_TOKEN_CREDENTIALS");
  const allowed = choice ? (CHOICES.get(choice.toLowerCase()) ?? []) : ALL;
  const hasPrincipal = context.read("AZURE_CLIENT_SECRET", ...CLOUD_VARIABLES.azure.pointers);
  // A principal that is refused must not give way to another identity.
  if (hasPrincipal && allowed.includes(principalSource)) return [principalSource(context)];
  const others = allowed.filter((make) => make !== principalSource);
  if (others.length > 0) return others.map((make) => make(context));
  throw cloudSettingError(
    "AZURE_TOKEN_CREDENTIALS leaves no credential to sign in with.",
    "Unset it, or set it to dev, prod, AzureCliCredential or ManagedIdentityCredential.",
  );
}

/** Gives a token that is still good. The first source that has one serves for the whole run. */
export function entraTokens(context: CloudContext, resource: string): () => Promise<string> {
  let sources = sourcesOf(context);
  let token: Promise<string> | undefined;
  let renewAt = 0;

  async function fetchToken(): Promise<string> {
    const errors: unknown[] = [];
    for (const source of sources) {
      try {
        const { accessToken, expiresOn } = (await source(resource)) ?? {};
        if (!accessToken) throw new Error("Entra ID gave no token");
        context.redactor.add([accessToken]);
        sources = [source];
        renewAt = Number(expiresOn) - RENEW_BEFORE_MS || 0;
        return accessToken;
      } catch (error) {
        errors.push(error);
      }
    }
    renewAt = 0;
    throw (
      errors.find((error) => error instanceof SignInOutage) ?? new Error(errors.map(messageOf).join(", and "))
    );
  }

  return () => {
    if (token && Date.now() < renewAt) return token;
    // The calls that come meanwhile share this request.
    renewAt = Number.POSITIVE_INFINITY;
    token = fetchToken();
    return token;
  };
}
