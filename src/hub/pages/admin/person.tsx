import type { ComponentChildren, VNode } from "preact";
import type { User, UserWithPassword } from "../../../cloud/wire/accounts.js";
import { findUser, membershipsOf } from "../../auth/users.js";
import { orNotFound } from "../../http/errors.js";
import { type ApiRoute, route } from "../../http/route.js";
import { USER_ROUTES } from "../../routes/users.js";
import { callApi } from "../frame/call-api.js";
import { Form, TextField } from "../frame/fields.js";
import { formRoute } from "../frame/forms.js";
import { Confirm } from "../frame/parts.js";
import { pathIn, projectQuery } from "../frame/paths.js";
import { chosenProject, dashboardPage, type UserContext } from "../frame/shell.js";

const PERSON = "/people/:user";
type PersonContext = UserContext & { params: { user: string } };

/** What an admin passes on to a person. */
export function signInText(origin: string, { user, password }: UserWithPassword): string {
  return `Hub: ${origin}\nEmail: ${user.email}\nPassword: ${password}`;
}

function personPath({ query, params }: PersonContext, under = ""): string {
  return pathIn(query.project, `/people/${encodeURIComponent(params.user)}${under}`);
}

function Setting({
  title,
  text,
  children,
}: {
  title: string;
  text: ComponentChildren;
  children?: ComponentChildren;
}): VNode {
  return (
    <li>
      <div>
        <b>{title}</b>
        <p class="muted">{text}</p>
      </div>
      {children}
    </li>
  );
}

async function personPage(context: PersonContext): Promise<Response> {
  const { hub, actor, query, params } = context;
  const project = await chosenProject(hub, actor, query.project);
  const { id, email, name, isAdmin } = orNotFound(await findUser(hub.db, params.user), "user");
  const memberships = await membershipsOf(hub.db, [id]);
  const isSelf = id === actor.user.id;
  const links = memberships.map((each, index) => (
    <span key={each.projectId}>
      {index > 0 && ", "}
      {each.role} in <a href={pathIn(each.projectId, "/members")}>{each.name}</a>
    </span>
  ));
  return dashboardPage(
    { ...context, project },
    { title: email, tab: "People", crumbs: [["People", pathIn(project?.id, "/people")], [email]] },
    <>
      <h1>{email}</h1>
      <Form class="card fields" action={personPath(context, "/name")}>
        <TextField label="Name" name="name" value={name} maxlength={200} grow required />
        <button type="submit" class="quiet">
          Rename
        </button>
      </Form>
      <ul class="card settings">
        <Setting
          title="Projects"
          text={links.length > 0 ? links : "A member of none. Each project's Members page adds people."}
        />
        {isAdmin ? (
          <Setting
            title="An admin of the hub"
            text="Manages people, projects and everyone's keys, and is an admin of every project."
          >
            <Confirm label="Demote" action={personPath(context, "/demote")}>
              {isSelf ? "Give up being an admin" : "Leave only their project roles"}
            </Confirm>
          </Setting>
        ) : (
          <Setting
            title="Not an admin of the hub"
            text="An admin manages people, projects and everyone's keys, and is an admin of every project."
          >
            <Confirm label="Promote" action={personPath(context, "/promote")} mild>
              Make them an admin of the hub
            </Confirm>
          </Setting>
        )}
        {isSelf ? (
          <Setting
            title="Password"
            text={<a href={pathIn(project?.id, "/account")}>Set your own on the Account page.</a>}
          />
        ) : (
          <>
            <Setting
              title="Password"
              text="A reset shows you a new one once, and signs them out everywhere. Their keys go on working."
            >
              <Confirm label="Reset" action={personPath(context, "/password")}>
                Reset their password
              </Confirm>
            </Setting>
            <Setting
              title="Remove from the hub"
              text="Ends their keys, sign-ins and memberships. Their runs stay."
            >
              <Confirm label="Remove" action={personPath(context, "/remove")}>
                Remove for good
              </Confirm>
            </Setting>
          </>
        )}
      </ul>
    </>,
  );
}

const FORM = { access: "hubAdmin", manages: true, page: personPage } as const;

function adminForm(verb: "promote" | "demote", summary: string): ApiRoute {
  return formRoute({
    ...FORM,
    path: `${PERSON}/${verb}`,
    summary,
    async act(context) {
      const body = { isAdmin: verb === "promote" };
      const { id, email, isAdmin } = await callApi<User>(context, USER_ROUTES, ["PATCH", "/:user"], { body });
      return {
        location: id === context.actor.user.id ? "/" : personPath(context),
        notice: `${email} is ${isAdmin ? "now" : "no longer"} an admin of the hub.`,
      };
    },
  });
}

export const PERSON_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: PERSON,
    summary: "A user",
    access: "hubAdmin",
    manages: true,
    page: true,
    query: projectQuery,
    handle: personPage,
  }),
  adminForm("promote", "Make a person an admin of the hub"),
  adminForm("demote", "Demote an admin of the hub"),
  formRoute({
    ...FORM,
    path: `${PERSON}/name`,
    summary: "Rename a person",
    async act(context) {
      const body = { name: context.body.name ?? "" };
      const { email, name } = await callApi<User>(context, USER_ROUTES, ["PATCH", "/:user"], { body });
      return { location: personPath(context), notice: `${email} is now named ${name}.` };
    },
  }),
  formRoute({
    ...FORM,
    path: `${PERSON}/password`,
    summary: "Reset a person's password",
    async act(context) {
      const reset = await callApi<UserWithPassword>(context, USER_ROUTES, ["PUT", "/:user/password"]);
      return {
        location: personPath(context),
        notice: `${reset.user.email} has a new password.`,
        secret: signInText(context.origin, reset),
      };
    },
  }),
  formRoute({
    ...FORM,
    path: `${PERSON}/remove`,
    summary: "Remove a person from the hub",
    async act(context) {
      const { email } = orNotFound(await findUser(context.hub.db, context.params.user), "user");
      await callApi(context, USER_ROUTES, ["DELETE", "/:user"]);
      const notice = `Removed ${email}, with their keys, sign-ins and memberships.`;
      return { location: pathIn(context.query.project, "/people"), notice };
    },
  }),
];
