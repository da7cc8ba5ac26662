import type { VNode } from "preact";
import * as z from "zod";
import { email, type Member, ROLES } from "../../../cloud/wire/accounts.js";
import { listSome } from "../../../core/text.js";
import { findUser, hubAdmins } from "../../auth/users.js";
import { orNotFound } from "../../http/errors.js";
import { type ApiRoute, type Context, route } from "../../http/route.js";
import { MEMBER_ROUTES } from "../../routes/members.js";
import { callApi, listFromApi } from "../frame/call-api.js";
import { ChoiceField, Form, TextField } from "../frame/fields.js";
import { type FormContext, formRoute } from "../frame/forms.js";
import { ListPager } from "../frame/paging.js";
import { Confirm, List } from "../frame/parts.js";
import { pathIn } from "../frame/paths.js";
import type { FormOutcome } from "../frame/receipts.js";
import { checkedFields } from "../frame/refusals.js";
import { dashboardPage } from "../frame/shell.js";

const newMember = z.object({ email });

export function RoleLegend(): VNode {
  return (
    <p class="legend">
      <span>
        A <b>viewer</b> reads. A <b>member</b> also starts, cancels and uploads runs. An <b>admin</b> also
        manages the project's servers, waivers, budget and members.
      </span>
    </p>
  );
}

interface PersonHeadProps {
  person: Pick<Member, "email" | "name">;
  isSelf: boolean;
  href?: string;
}

export function PersonHead({ person: { email, name }, isSelf, href }: PersonHeadProps): VNode {
  return (
    <th scope="row" class="lead">
      {href ? <a href={href}>{email}</a> : <b>{email}</b>}
      {isSelf && <span class="muted"> (you)</span>}
      {name !== email && <small>{name}</small>}
    </th>
  );
}

interface RowProps {
  member: Member;
  projectId: string;
  isHubAdmin: boolean;
  isSelf: boolean;
  mayChange: boolean;
}

function MemberRow({ member, projectId, isHubAdmin, isSelf, mayChange }: RowProps): VNode {
  const { userId, email, role } = member;
  return (
    <tr>
      <PersonHead person={member} isSelf={isSelf} />
      {mayChange && !isHubAdmin ? (
        <td data-label="">
          <Form class="fields" action={pathIn(projectId, `/members/${userId}/role`)}>
            <ChoiceField label={`Role of ${email}`} name="role" options={ROLES} value={role} bare />
            <button type="submit" class="quiet">
              Change
            </button>
          </Form>
        </td>
      ) : (
        <td data-label="Role">{isHubAdmin ? `admin while an admin of the hub, else ${role}` : role}</td>
      )}
      {mayChange && (
        <td class="num">
          <Confirm label="Remove" action={pathIn(projectId, `/members/${userId}/remove`)}>
            {isSelf ? "Leave the project" : "Take out of the project"}
          </Confirm>
        </td>
      )}
    </tr>
  );
}

async function membersPage(context: Context<"viewer" | "admin">): Promise<Response> {
  const { hub, actor, project } = context;
  const list = await listFromApi<Member>(context, MEMBER_ROUTES, "/members");
  const admins = await hubAdmins(hub.db);
  const mayChange = project.role === "admin";
  return dashboardPage(
    context,
    { title: "Members", tab: "Members" },
    <>
      <h1>Members of {project.name}</h1>
      <p class="muted">
        The hub's admins are admins here without being members: {listSome(admins.map((each) => each.email))}.
      </p>
      {list.items.length === 0 ? (
        <p class="card">Nobody else is in this project yet.</p>
      ) : (
        <List name="Members" head={["Member", "Role", ...(mayChange ? [">Action"] : [])]}>
          {list.items.map((member) => (
            <MemberRow
              key={member.userId}
              member={member}
              projectId={project.id}
              isHubAdmin={admins.some(({ id }) => id === member.userId)}
              isSelf={member.userId === actor.user.id}
              mayChange={mayChange}
            />
          ))}
        </List>
      )}
      <ListPager page={list} of="members" projectId={project.id} path="/members" />
      {mayChange && (
        <>
          <h2>Add a member</h2>
          <Form class="card fields" action={pathIn(project.id, "/members")}>
            <TextField label="Email" name="email" inputmode="email" maxlength={254} grow required />
            <ChoiceField label="Role" name="role" options={ROLES} value="member" />
            <button type="submit">Add member</button>
            <p class="muted">
              Someone who is new to the hub is first added{" "}
              {actor.user.isAdmin ? (
                <a href={pathIn(project.id, "/people")}>on the People page</a>
              ) : (
                "by one of its admins"
              )}
              .
            </p>
          </Form>
        </>
      )}
      <RoleLegend />
    </>,
  );
}

async function giveRole(context: FormContext<"admin">, user: string): Promise<FormOutcome> {
  const { id, name } = context.project;
  const call = { params: { user }, body: { role: context.body.role } };
  const { email, role } = await callApi<Member>(context, MEMBER_ROUTES, ["PUT", "/:user"], call);
  return { location: pathIn(id, "/members"), notice: `${email} now has the role ${role} in ${name}.` };
}

const FORM = { access: "admin", manages: true, page: membersPage } as const;

export const MEMBER_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/members",
    summary: "The project's members",
    access: "viewer",
    page: true,
    handle: membersPage,
  }),
  formRoute({
    ...FORM,
    path: "/members",
    summary: "Add a member to a project",
    blames: { NOT_FOUND: "email" },
    act: async (context) => giveRole(context, checkedFields(newMember, context.body).email),
  }),
  formRoute({
    ...FORM,
    path: "/members/:user/role",
    summary: "Change a member's role",
    act: (context) => giveRole(context, context.params.user),
  }),
  formRoute({
    ...FORM,
    path: "/members/:user/remove",
    summary: "Take a member out of a project",
    async act(context) {
      const { hub, actor, project, params } = context;
      const { id, email } = orNotFound(await findUser(hub.db, params.user), "user");
      await callApi(context, MEMBER_ROUTES, ["DELETE", "/:user"]);
      const location = id === actor.user.id ? "/" : pathIn(project.id, "/members");
      return { location, notice: `Took ${email} out of ${project.name}.` };
    },
  }),
];
