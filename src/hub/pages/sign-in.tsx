import * as z from "zod";
import { sha256 } from "../../core/hash.js";
import { actorOfKey } from "../auth/actor.js";
import { endLogin, issueToken, type Login } from "../auth/tokens.js";
import { checkPassword } from "../auth/users.js";
import { ApiError } from "../http/errors.js";
import { type ApiRoute, type Context, route } from "../http/route.js";
import { sessionCookie, sessionIn } from "../http/session-cookie.js";
import type { Hub } from "../hub.js";
import { newId } from "../ids.js";
import { HELD_FIELD, type HeldForm, openHeldForm, sealHeldForm } from "./frame/held-form.js";
import { RefusalNotice } from "./frame/notices.js";
import { page, redirect, SIGN_IN_PATH } from "./frame/page.js";

/** A path on this hub. `//host` and `/\host` would lead elsewhere, and browsers drop tabs between the two. */
const next = z
  .string()
  .regex(/^\/(?![/\\])[!-~]*$/)
  .catch("/");
const signInForm = z.object({
  next,
  email: z.string().trim().toLowerCase().default(""),
  password: z.string().default(""),
  key: z.string().trim().optional(),
  [HELD_FIELD]: z.string().optional(),
});
type SignIn = Context<"public", string, unknown, z.infer<typeof signInForm>>;
type Signer = Omit<Login, "loginId">;

interface SignInState {
  next: string;
  email?: string;
  held?: HeldForm | undefined;
  error?: ApiError;
}

function signInPage(hub: Hub, { next, email, held, error }: SignInState): Response {
  const onward = held ? (
    <input type="hidden" name={HELD_FIELD} value={sealHeldForm(hub, held)} />
  ) : (
    <input type="hidden" name="next" value={next} />
  );
  const content = (
    <>
      {held && (
        <p class="callout" role="status">
          Your session has ended. Sign in, and the hub goes on with: <b>{held.summary}</b>. Or{" "}
          <a href={SIGN_IN_PATH}>leave that undone</a>.
        </p>
      )}
      {error && <RefusalNotice error={error} />}
      <form class="card" method="post" action={SIGN_IN_PATH}>
        {onward}
        <label>
          Email
          <input name="email" value={email} autocomplete="username" inputmode="email" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        <button type="submit">Sign in</button>
      </form>
      <form class="card" method="post" action={SIGN_IN_PATH}>
        {onward}
        <label>
          Or a management key
          <input name="key" type="password" autocomplete="off" placeholder="sk_…" required />
        </label>
        <p class="muted">The hub printed one on its first start.</p>
        <button type="submit" class="quiet">
          Sign in with the key
        </button>
      </form>
    </>
  );
  const status = error?.status ?? (held && 401);
  return page("Sign in", content, { status, formTarget: held?.formTarget });
}

/** Only the answer to a form of the hub's own holds one. No link can, so no other site can plant an action here. */
export function heldFormPage(hub: Hub, held: HeldForm): Response {
  return signInPage(hub, { next: "/", held });
}

async function byPassword(context: SignIn): Promise<Signer> {
  const user = await checkPassword(context, context.body.email, context.body.password);
  if (!user) throw new ApiError("UNAUTHORIZED", "The email or the password is wrong.");
  return { userId: user.id, keyId: null };
}

/** A session can make keys, so an ordinary key must not become one. */
async function byKey({ hub, guesses, address }: SignIn, key: string): Promise<Signer> {
  const actor = await actorOfKey(hub.db, key);
  if (actor?.canManage) return { userId: actor.user.id, keyId: actor.keyId };
  if (actor) throw new ApiError("FORBIDDEN", "That is no management key. Sign in with your password.");
  guesses.wrongSecret(address, sha256(key));
  throw new ApiError("UNAUTHORIZED", "The hub does not know that key, or it was revoked or has expired.");
}

export const SIGN_IN_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: SIGN_IN_PATH,
    summary: "The sign-in form",
    access: "public",
    page: true,
    query: z.object({ next }),
    handle: async ({ hub, query }) => signInPage(hub, query),
  }),
  route({
    method: "POST",
    path: SIGN_IN_PATH,
    summary: "Sign in",
    access: "public",
    page: true,
    form: true,
    body: signInForm,
    async handle(context) {
      const { hub, origin, body } = context;
      const held = body.held === undefined ? undefined : openHeldForm(hub, body.held);
      try {
        const signer = await (body.key ? byKey(context, body.key) : byPassword(context));
        const session = await issueToken(hub.db, "session", { ...signer, loginId: newId("login") });
        const headers = { "set-cookie": sessionCookie(hub, origin, session) };
        // After a 307 the browser sends this form on, and the held one in it, with its origin and the new cookie.
        return held ? redirect(held.action, headers, 307) : redirect(body.next, headers);
      } catch (error) {
        if (error instanceof ApiError) return signInPage(hub, { ...body, held, error });
        throw error;
      }
    },
  }),
  route({
    method: "POST",
    path: "/sign-out",
    summary: "Sign out",
    access: "user",
    page: true,
    async handle({ hub, origin, request }) {
      await endLogin(hub.db, sessionIn(request, hub) ?? "");
      return redirect(SIGN_IN_PATH, { "set-cookie": sessionCookie(hub, origin) });
    },
  }),
];
