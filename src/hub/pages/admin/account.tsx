import { MIN_PASSWORD_LENGTH } from "../../../cloud/wire/accounts.js";
import { hasPassword, mustGiveOldPassword } from "../../auth/users.js";
import { type ApiRoute, route } from "../../http/route.js";
import { USER_ROUTES } from "../../routes/users.js";
import { callApi } from "../frame/call-api.js";
import { Form, TextField } from "../frame/fields.js";
import { formRoute } from "../frame/forms.js";
import { pathIn, projectQuery } from "../frame/paths.js";
import { FieldErrors } from "../frame/refusals.js";
import { chosenProject, dashboardPage, type UserContext } from "../frame/shell.js";

const NEW_PASSWORD = {
  type: "password",
  autocomplete: "new-password",
  minlength: MIN_PASSWORD_LENGTH,
  grow: true,
  required: true,
} as const;

async function accountPage(context: UserContext): Promise<Response> {
  const { hub, actor, query } = context;
  const { id, email, isAdmin } = actor.user;
  const project = await chosenProject(hub, actor, query.project);
  const has = await hasPassword(hub.db, id);
  const title = has ? "Change your password" : "Set your password";
  return dashboardPage(
    { ...context, project },
    { title: "Account", tab: "Account" },
    <>
      <h1>Account</h1>
      <p class="muted">
        You are <b>{email}</b>
        {isAdmin && ", an admin of the hub"}.
        {!has && " You have no password yet, so only a key signs you in."}
      </p>
      <h2>{title}</h2>
      <Form class="card fields" action={pathIn(project?.id, "/account/password")}>
        {/* Tells a password manager whose password it is. */}
        <input name="username" value={email} autocomplete="username" hidden readonly />
        {mustGiveOldPassword(actor) && (
          <TextField
            label="Current password"
            name="currentPassword"
            type="password"
            autocomplete="current-password"
            grow
            required
          />
        )}
        <TextField label="New password" name="password" {...NEW_PASSWORD} />
        <TextField label="The same again" name="again" {...NEW_PASSWORD} />
        <button type="submit">{has ? "Change password" : "Set password"}</button>
        <p class="muted">
          At least {MIN_PASSWORD_LENGTH} characters. Your other sessions and command-line logins end; your
          keys go on working.
        </p>
      </Form>
    </>,
  );
}

export const ACCOUNT_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/account",
    summary: "The user's own account",
    access: "user",
    manages: true,
    page: true,
    query: projectQuery,
    handle: accountPage,
  }),
  formRoute({
    path: "/account/password",
    summary: "Set your password",
    access: "user",
    manages: true,
    page: accountPage,
    blames: { WRONG_PASSWORD: "currentPassword" },
    async act(context) {
      const { password = "", again, currentPassword } = context.body;
      if (password !== again)
        throw new FieldErrors({ again: "The two differ. Type the same password twice." });
      await callApi(context, USER_ROUTES, ["PUT", "/me/password"], { body: { password, currentPassword } });
      const notice = `Your password is set. Sign in with it as ${context.actor.user.email}.`;
      return { location: pathIn(context.query.project, "/"), notice };
    },
  }),
];
