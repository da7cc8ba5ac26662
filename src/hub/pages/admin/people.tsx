import { memberRequest, ROLES, type User, type UserWithPassword } from "../../../cloud/wire/accounts.js";
import { listSome } from "../../../core/text.js";
import { projectFor, projectsOf } from "../../auth/projects.js";
import { membershipsOf } from "../../auth/users.js";
import { type ApiRoute, route } from "../../http/route.js";
import { MEMBER_ROUTES } from "../../routes/members.js";
import { USER_ROUTES } from "../../routes/users.js";
import { callApi, listFromApi } from "../frame/call-api.js";
import { ChoiceField, Form, TextField } from "../frame/fields.js";
import { formRoute } from "../frame/forms.js";
import { ListPager } from "../frame/paging.js";
import { List, Time } from "../frame/parts.js";
import { pathIn, projectQuery } from "../frame/paths.js";
import { checkedFields } from "../frame/refusals.js";
import { chosenProject, dashboardPage, type UserContext } from "../frame/shell.js";
import { PersonHead, RoleLegend } from "./members.js";
import { signInText } from "./person.js";

async function peoplePage(context: UserContext): Promise<Response> {
  const { hub, actor, query } = context;
  const project = await chosenProject(hub, actor, query.project);
  const list = await listFromApi<User>(context, USER_ROUTES, "/users");
  const projects = await projectsOf(hub, actor).orderBy("name").execute();
  const memberships = await membershipsOf(
    hub.db,
    list.items.map(({ id }) => id),
  );
  const accessOf = ({ id, isAdmin }: User): string => {
    if (isAdmin) return "admin of the hub";
    const own = memberships.filter(({ userId }) => userId === id);
    return (
      listSome(
        own.map((each) => `${each.role} in ${each.name}`),
        3,
      ) || "no project"
    );
  };
  return dashboardPage(
    { ...context, project },
    { title: "People", tab: "People" },
    <>
      <h1>People</h1>
      <p class="muted">
        Everyone who can sign in to this hub. Open a person to reset their password, make them an admin of the
        hub, or remove them.
      </p>
      <List name="People" head={["Person", "Access", ">Added (UTC)"]}>
        {list.items.map((user) => (
          <tr key={user.id}>
            <PersonHead
              person={user}
              isSelf={user.id === actor.user.id}
              href={pathIn(project?.id, `/people/${user.id}`)}
            />
            <td data-label="Access">{accessOf(user)}</td>
            <td data-label="Added" class="num muted">
              <Time at={user.createdAt} />
            </td>
          </tr>
        ))}
      </List>
      <ListPager page={list} of="people" projectId={project?.id} path="/people" />
      <h2>Add a person</h2>
      <Form class="card fields" action={pathIn(project?.id, "/people")}>
        <TextField label="Email" name="email" inputmode="email" maxlength={254} grow required />
        <TextField label="Name, if any" name="name" maxlength={200} />
        <ChoiceField
          label="Project"
          name="projectId"
          options={[["", "none yet"], ...projects.map(({ id, name }): [string, string] => [id, name])]}
          value={projects.length === 1 ? project?.id : ""}
        />
        <ChoiceField label="Role there" name="role" options={ROLES} value="member" />
        <button type="submit">Add person</button>
        <p class="muted">The hub sends no email. It shows you their password once, for you to pass on.</p>
      </Form>
      <RoleLegend />
    </>,
  );
}

export const PEOPLE_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/people",
    summary: "The hub's users",
    access: "hubAdmin",
    manages: true,
    page: true,
    query: projectQuery,
    handle: peoplePage,
  }),
  formRoute({
    path: "/people",
    summary: "Add a person",
    access: "hubAdmin",
    manages: true,
    page: peoplePage,
    blames: { CONFLICT: "email", NOT_FOUND: "projectId" },
    async act(context) {
      const { hub, actor, origin, query } = context;
      const { email, name, projectId, role } = context.body;
      // Checked first: a refusal after the user is added would lose their password.
      const joins = projectId && {
        project: await projectFor(hub, actor, projectId, "admin"),
        body: checkedFields(memberRequest, { role }),
      };
      const { user, password } = await callApi<UserWithPassword>(context, USER_ROUTES, ["POST", "/users"], {
        body: { email, name: name?.trim() || undefined },
      });
      if (joins) {
        const params = { projectId: joins.project.id, user: user.id };
        await callApi(context, MEMBER_ROUTES, ["PUT", "/:user"], { params, body: joins.body });
      }
      const where = joins ? `as ${joins.body.role} in ${joins.project.name}` : "in no project yet";
      return {
        location: pathIn(query.project, "/people"),
        notice: `Added ${user.email}, ${where}.`,
        secret: signInText(origin, { user, password }),
      };
    },
  }),
];
