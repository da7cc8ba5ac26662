import type { VNode } from "preact";
import type { Project } from "../../../cloud/wire/accounts.js";
import { type ApiRoute, route } from "../../http/route.js";
import { PROJECT_ROUTES } from "../../routes/projects.js";
import { callApi, listFromApi } from "../frame/call-api.js";
import { Form, TextField } from "../frame/fields.js";
import { formRoute } from "../frame/forms.js";
import { ListPager } from "../frame/paging.js";
import { List } from "../frame/parts.js";
import { pathIn, projectQuery } from "../frame/paths.js";
import { chosenProject, dashboardPage, type UserContext } from "../frame/shell.js";

function ProjectRow({
  row,
  from,
  mayRenameAny,
}: {
  row: Project;
  from: string | undefined;
  mayRenameAny: boolean;
}): VNode {
  const { id, name, role, isDefault } = row;
  return (
    <tr>
      <th scope="row" class="lead">
        <a href={pathIn(id, "/")}>{name}</a>
        <small>
          <code>{id}</code>
          {isDefault && " · the hub's default"}
        </small>
      </th>
      <td data-label="Your role">{role}</td>
      {mayRenameAny && (
        <td data-label="">
          {role === "admin" && (
            <Form class="fields" action={pathIn(from, `/projects/${id}/name`)}>
              <TextField
                label={`New name of ${name}`}
                name="name"
                value={name}
                maxlength={200}
                bare
                required
              />
              <button type="submit" class="quiet">
                Rename
              </button>
            </Form>
          )}
        </td>
      )}
    </tr>
  );
}

async function projectsPage(context: UserContext): Promise<Response> {
  const { hub, actor, query } = context;
  const project = await chosenProject(hub, actor, query.project);
  const list = await listFromApi<Project>(context, PROJECT_ROUTES, "/projects");
  const mayRenameAny = list.items.some(({ role }) => role === "admin");
  return dashboardPage(
    { ...context, project },
    { title: "Projects", tab: "Projects" },
    <>
      <h1>Projects</h1>
      <p class="muted">Each has its own suites, runs, servers and members.</p>
      {list.items.length === 0 ? (
        <p class="card">You are in no project yet.</p>
      ) : (
        <List name="Projects" head={["Project", "Your role", ...(mayRenameAny ? ["New name"] : [])]}>
          {list.items.map((row) => (
            <ProjectRow key={row.id} row={row} from={project?.id} mayRenameAny={mayRenameAny} />
          ))}
        </List>
      )}
      <ListPager page={list} of="projects" projectId={project?.id} path="/projects" />
      {actor.user.isAdmin && (
        <>
          <h2>Add a project</h2>
          <Form class="card fields" action={pathIn(project?.id, "/projects")}>
            <TextField label="Name" name="name" maxlength={200} grow required />
            <button type="submit">Add project</button>
          </Form>
        </>
      )}
    </>,
  );
}

const FORM = { manages: true, page: projectsPage, blames: { CONFLICT: "name" } } as const;

export const PROJECT_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/projects",
    summary: "The user's projects",
    access: "user",
    page: true,
    query: projectQuery,
    handle: projectsPage,
  }),
  formRoute({
    ...FORM,
    path: "/projects",
    summary: "Add a project",
    access: "hubAdmin",
    async act(context) {
      const body = { name: context.body.name };
      const { id, name } = await callApi<Project>(context, PROJECT_ROUTES, ["POST", "/projects"], { body });
      return { location: pathIn(id, "/"), notice: `Added the project ${name}.` };
    },
  }),
  formRoute({
    ...FORM,
    path: "/projects/:projectId/name",
    summary: "Rename a project",
    access: "admin",
    async act(context) {
      const body = { name: context.body.name };
      const { name } = await callApi<Project>(context, PROJECT_ROUTES, ["PATCH", "/:projectId"], { body });
      const notice = `Renamed the project ${context.project.name} to ${name}.`;
      return { location: pathIn(context.query.project, "/projects"), notice };
    },
  }),
];
