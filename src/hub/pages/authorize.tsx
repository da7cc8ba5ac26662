import * as z from "zod";
import { authorizeRequest } from "../../cloud/wire/login.js";
import { type Actor, actorOfToken } from "../auth/actor.js";
import { issueToken } from "../auth/tokens.js";
import type { ApiError } from "../http/errors.js";
import { checked } from "../http/input.js";
import { type ApiRoute, route } from "../http/route.js";
import type { Hub } from "../hub.js";
import { newId } from "../ids.js";
import { Form, PageForms } from "./frame/fields.js";
import { formRoute } from "./frame/forms.js";
import { RefusalNotice } from "./frame/notices.js";
import { page, redirect } from "./frame/page.js";
import type { FormReceipt } from "./frame/receipts.js";

export const AUTHORIZE_PATH = "/cli/authorize";

const decided = authorizeRequest.extend({ decision: z.enum(["allow", "deny"]) });

/** What must come with a code when it is exchanged. */
export function codeBinding(challenge: string, redirectUri: string): string {
  return `${challenge} ${redirectUri}`;
}

function commandOrigin(asked: unknown): string {
  return new URL(checked(authorizeRequest, asked, "request").redirect_uri).origin;
}

function authorizePage({ user }: Actor, asked: unknown, error?: ApiError): Response {
  const content = (
    <PageForms.Provider value={{ userId: user.id }}>
      {error && <RefusalNotice error={error} />}
      <Form class="card" action={AUTHORIZE_PATH}>
        {Object.entries(checked(authorizeRequest, asked, "request")).map(([name, value]) => (
          <input key={name} type="hidden" name={name} value={value} />
        ))}
        <p>
          A program on this computer asks to act as <b>{user.email}</b>. Allow it only if you have just run{" "}
          <code>mcp-verdict cloud login</code>.
        </p>
        <button type="submit" name="decision" value="allow">
          Allow
        </button>
        <button type="submit" name="decision" value="deny" class="quiet">
          Deny
        </button>
      </Form>
    </PageForms.Provider>
  );
  return page("Sign in the command line?", content, {
    status: error?.status,
    formTarget: commandOrigin(asked),
  });
}

/** A command that has used its code has stopped listening, so a second click must not lead there. */
async function answerCommand(
  { location, notice, secret: code, send }: FormReceipt,
  hub: Hub,
): Promise<Response> {
  const url = new URL(location);
  if (url.searchParams.has("error")) return redirect(location);
  if (code && (send === 1 || (await actorOfToken(hub.db, "code", code)))) {
    url.searchParams.set("code", code);
    return redirect(url.href);
  }
  return page("Answered already", <p>{notice} Your terminal says how it went; you can close this tab.</p>);
}

export const AUTHORIZE_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: AUTHORIZE_PATH,
    summary: "Ask whether the command may act as the user",
    access: "user",
    manages: true,
    page: true,
    query: authorizeRequest,
    handle: async ({ actor, query }) => authorizePage(actor, query),
  }),
  formRoute({
    path: AUTHORIZE_PATH,
    summary: "Send your answer to the command line",
    access: "user",
    manages: true,
    page: async ({ actor, body, refused }) => authorizePage(actor, body, refused.error),
    leaves: { origin: commandOrigin, answer: answerCommand },
    async act({ hub, actor, body }) {
      const { decision, state, redirect_uri, code_challenge } = checked(decided, body, "request");
      const location = `${redirect_uri}?${new URLSearchParams({ state })}`;
      if (decision === "deny")
        return { location: `${location}&error=access_denied`, notice: "You denied it." };
      const login = { loginId: newId("login"), userId: actor.user.id, keyId: actor.keyId };
      const code = await issueToken(hub.db, "code", login, codeBinding(code_challenge, redirect_uri));
      return { location, notice: "You allowed the command line to sign in.", secret: code };
    },
  }),
];
