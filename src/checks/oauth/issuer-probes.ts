import { randomBytes, randomUUID } from "node:crypto";
import { registerClient } from "@modelcontextprotocol/client";
import { toJson } from "../../core/exact-json.js";
import { amended } from "../../servers/oauth/replies.js";
import { refresh } from "../../servers/oauth/token-client.js";
import { answerOf, isRefusal } from "../../servers/oauth/traffic.js";
import { address } from "../../servers/oauth/urls.js";
import {
  type CheckFinding,
  couldNotRun,
  notApplicable,
  passWithWarning,
  violation,
} from "../conformance/check.js";
import { publicClient } from "./client-steps.js";
import { AUTHORIZATION, defineProbe, type FlowCheck, rfc } from "./define.js";
import { type Flow, found } from "./flow.js";
import { follow, freshGrant, type GrantVariation, newRequest, requestTokens } from "./grant.js";
import { greet } from "./server-requests.js";
import { NO_CODE } from "./token-steps.js";

/** Only ever registered. The top-level domain is reserved, so nobody can receive a code there. */
const PLAIN_HTTP_REDIRECT = "http://mcp-verdict.invalid/callback";

/** It starts like the registered URL, so that a server which compares only prefixes or hosts is caught too. */
function alteredRedirect({ redirectUrl }: Flow): string {
  const url = new URL(found(redirectUrl));
  url.pathname = `${url.pathname.replace(/\/$/, "")}/altered`;
  return url.href;
}

/** Sends a token request with one thing wrong. `errors` are the codes that RFC 6749 has for it. */
async function expectRefusal(
  flow: Flow,
  {
    what,
    errors,
    grant,
    client,
  }: { what: string; errors: string[]; grant: URLSearchParams } & GrantVariation,
): Promise<CheckFinding | undefined> {
  const error = await requestTokens(flow, grant, { client }).catch((thrown: unknown) => thrown);
  const { last } = flow.traffic;
  if (last.body?.access_token !== undefined)
    return violation(`The token endpoint issued a token for ${what}.`);
  if (!isRefusal(last) && !(last.status === 200 && last.body?.error)) throw error;
  if (last.status !== 200 && errors.includes(String(last.body?.error))) return undefined;
  return passWithWarning(`It refused ${what}, but not with HTTP 400 and "${errors[0]}": ${answerOf(last)}.`);
}

export const ISSUER_PROBES: FlowCheck[] = [
  defineProbe({
    id: "oauth_dcr_http_redirect_uri",
    title: "A plain http redirect URL cannot be registered",
    description: "Redirect URLs use https or stay on the user's machine.",
    url: `${AUTHORIZATION}#communication-security`,
    async run(flow) {
      if (flow.registration !== "dcr") return notApplicable("This flow does not register dynamically.");
      const { issuer, metadata, scope, traffic } = flow;
      const clientMetadata = {
        ...publicClient(flow, PLAIN_HTTP_REDIRECT),
        redirect_uris: [PLAIN_HTTP_REDIRECT],
      };
      try {
        const client = await registerClient(issuer, {
          metadata,
          clientMetadata,
          scope,
          fetchFn: amended(traffic.fetch),
        });
        // A server may register other values than it was asked to.
        if (!client.redirect_uris.includes(PLAIN_HTTP_REDIRECT)) return undefined;
        return violation(
          `It registered ${PLAIN_HTTP_REDIRECT}. Refuse http unless the host is a loopback address.`,
        );
      } catch (error) {
        if (isRefusal(traffic.last)) return undefined;
        throw error;
      }
    },
  }),
  defineProbe({
    id: "oauth_invalid_client",
    title: "An unknown client gets no token",
    description: "A token request that is valid but for its client is refused.",
    url: rfc(6749, "3.2.1"),
    async run(flow) {
      const client = { ...found(flow.client), client_id: `unknown-${randomUUID()}` };
      const errors = ["invalid_client", "invalid_grant", "unauthorized_client"];
      return expectRefusal(flow, {
        what: "an unknown client",
        errors,
        grant: await freshGrant(flow),
        client,
      });
    },
  }),
  defineProbe({
    id: "oauth_invalid_authorize_redirect",
    title: "A sign-in never returns to an unregistered URL",
    description: "The authorization endpoint refuses an altered redirect_uri and does not redirect there.",
    url: rfc(6749, "3.1.2.4"),
    async run(flow) {
      if (!flow.usesCode) return NO_CODE;
      const redirectUrl = alteredRedirect(flow);
      const returned = await follow(flow, await newRequest(flow, { redirectUrl }), redirectUrl);
      if (returned && address(returned) === address(new URL(redirectUrl)))
        return violation(
          `It redirected to ${redirectUrl}, which is not registered. Compare redirect URLs exactly.`,
        );
      if (returned)
        return passWithWarning(
          "It returned to the registered URL. It should show an error and not redirect.",
        );
      const page = flow.traffic.last;
      if (!isRefusal(page) && page.status !== 200) return couldNotRun(`${answerOf(page)}.`);
      // The same request with the right URL must fare better, or this is only a login page or a firewall.
      if (flow.options.authMode === "headless" || (await follow(flow, await newRequest(flow))))
        return undefined;
      if (isRefusal(page) && flow.traffic.last.status === 200) return undefined;
      return couldNotRun(
        `${answerOf(page)}, as a valid request does, so a refusal cannot be told from a login page.`,
      );
    },
  }),
  defineProbe({
    id: "oauth_invalid_redirect",
    title: "A code is bound to its redirect URL",
    description: "A token request with a fresh code and an altered redirect_uri is refused.",
    // A rule of OAuth 2.0, which 2.1 keeps only for servers that serve both.
    url: rfc(6749, "4.1.3"),
    async run(flow) {
      if (!flow.usesCode) return NO_CODE;
      const grant = await freshGrant(flow);
      grant.set("redirect_uri", alteredRedirect(flow));
      return expectRefusal(flow, {
        what: "an altered redirect_uri",
        errors: ["invalid_grant", "invalid_request"],
        grant,
      });
    },
  }),
  defineProbe({
    id: "oauth_invalid_pkce_verifier",
    title: "A code is bound to its PKCE verifier",
    description: "A token request with a fresh code and a wrong code_verifier, or none, is refused.",
    url: rfc(7636, "4.6"),
    async run(flow) {
      if (!flow.usesCode) return NO_CODE;
      const grant = await freshGrant(flow);
      grant.set("code_verifier", randomBytes(32).toString("base64url"));
      const wrong = await expectRefusal(flow, {
        what: "a wrong code_verifier",
        errors: ["invalid_grant"],
        grant,
      });
      // A person would have to consent once more.
      if (wrong?.kind === "fail" || flow.options.authMode !== "headless") return wrong;
      const bare = await freshGrant(flow);
      bare.delete("code_verifier");
      const errors = ["invalid_request", "invalid_grant"];
      return (
        (await expectRefusal(flow, { what: "a code without its code_verifier", errors, grant: bare })) ??
        wrong
      );
    },
  }),
  defineProbe({
    id: "oauth_token_format",
    title: "The token reply is well formed",
    description:
      '"access_token" and "token_type" are strings, and "expires_in", if present, is a JSON number.',
    url: rfc(6749, "5.1"),
    // A reply without the two strings has already stopped the flow.
    run({ tokenReply }) {
      const { body: { expires_in } = {}, cacheControl = "" } = found(tokenReply);
      if (expires_in !== undefined && typeof expires_in !== "number")
        return violation(`"expires_in" is ${toJson(expires_in)}, which is not a JSON number.`);
      // The header is a MUST too, but only a warning here.
      return /no-store/i.test(cacheControl)
        ? undefined
        : passWithWarning('The token reply has no "Cache-Control: no-store".');
    },
  }),
  defineProbe({
    id: "oauth_refresh_token",
    title: "The refresh token works, and is rotated",
    description:
      "A refresh gives an access token that the server accepts, and a public client a new refresh token.",
    url: `${AUTHORIZATION}#token-theft`,
    async run(flow) {
      const refreshToken = found(flow.tokens).refresh_token;
      if (!refreshToken) return notApplicable("No refresh token was issued.");
      const { tokenClient, traffic } = flow;
      try {
        flow.keep(await refresh(tokenClient, refreshToken));
      } catch (error) {
        if (!isRefusal(traffic.last) && traffic.last.status !== 200) throw error;
        return violation(`The refresh token gave no new tokens: ${answerOf(traffic.last)}.`);
      }
      const { access_token, refresh_token } = found(flow.tokens);
      const answer = await greet(flow, access_token);
      if (!answer.ok)
        return (isRefusal(answer) ? violation : couldNotRun)(
          `With the refreshed token, ${answerOf(answer)}.`,
        );
      if (tokenClient.client.client_secret || refresh_token !== refreshToken) return undefined;
      const message = "The refresh token of a public client was not replaced.";
      return flow.version === "2025-03-26" ? passWithWarning(message) : violation(message);
    },
  }),
];
