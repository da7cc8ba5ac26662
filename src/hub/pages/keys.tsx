import type { VNode } from "preact";
import { keyReach } from "../../cloud/key-reach.js";
import { type ApiKey, ROLES } from "../../cloud/wire/accounts.js";
import { API_PREFIX } from "../../cloud/wire/common.js";
import { isAtLeast } from "../auth/actor.js";
import { projectsOf } from "../auth/projects.js";
import { type ApiRoute, route } from "../http/route.js";
import { KEY_ROUTES } from "../routes/keys.js";
import { callApi, listFromApi } from "./frame/call-api.js";
import { ChoiceField, Form, TextField } from "./frame/fields.js";
import { formRoute } from "./frame/forms.js";
import { ListPager } from "./frame/paging.js";
import { Confirm, DASH, List, Time } from "./frame/parts.js";
import { pathIn, projectQuery } from "./frame/paths.js";
import { daysFromNow } from "./frame/refusals.js";
import { chosenProject, dashboardPage, type UserContext } from "./frame/shell.js";

const MAX_DAYS = 3650;

interface RowProps {
  row: ApiKey;
  scope: string;
  owner: string;
  revoke: string;
  /** This session began with the key, and would end with it. */
  inUse: boolean;
}

function KeyRow({ row, scope, owner, revoke, inUse }: RowProps): VNode {
  const { name, prefix, lastUsedAt, expiresAt, revokedAt } = row;
  const ended = revokedAt !== null ? "Revoked" : expiresAt !== null && expiresAt <= Date.now() && "Expired";
  return (
    <tr class={ended ? "ended" : undefined}>
      <th scope="row" class="lead">
        <b>{name}</b>
        <small>
          <code>{prefix}…</code> {owner}
        </small>
      </th>
      <td data-label="Project">{scope}</td>
      <td data-label="Role">{ended ? DASH : keyReach(row)}</td>
      <td data-label="Last used" class="muted">
        {lastUsedAt === null ? DASH : <Time at={lastUsedAt} />}
      </td>
      <td data-label="Expires" class="muted">
        {expiresAt === null ? "never" : <Time at={expiresAt} />}
      </td>
      <td class="num">
        {ended || (
          <Confirm label="Revoke" action={revoke}>
            {inUse ? "Revoke, and sign out" : "Revoke for good"}
          </Confirm>
        )}
      </td>
    </tr>
  );
}

async function keysPage(context: UserContext): Promise<Response> {
  const { hub, actor, query } = context;
  const project = await chosenProject(hub, actor, query.project);
  const list = await listFromApi<ApiKey>(context, KEY_ROUTES, "/api-keys");
  const { items } = list;
  const owners = hub.db.selectFrom("users").select(["id", "email as name"]);
  const named = await Promise.all([
    projectsOf(hub, actor).execute(),
    owners.where("id", "in", [actor.user.id, ...items.map(({ userId }) => userId)]).execute(),
  ]);
  const names = new Map(named.flat().map(({ id, name }) => [id, name]));
  return dashboardPage(
    { ...context, project },
    { title: "Keys", tab: "Keys" },
    <>
      <h1>Keys</h1>
      <p class="muted">
        A key lets CI act as its user. {actor.user.isAdmin && "As an admin of the hub you see everyone's."}
      </p>
      {items.length > 0 && (
        <List name="Keys" head={["Key", "Project", "Role", "Last used (UTC)", "Expires (UTC)", ">Action"]}>
          {items.map((row) => (
            <KeyRow
              key={row.id}
              row={row}
              scope={
                row.projectId === null ? "all of its user's" : (names.get(row.projectId) ?? row.projectId)
              }
              owner={names.get(row.userId) ?? row.userId}
              revoke={pathIn(project?.id, `/keys/${row.id}/revoke`)}
              inUse={row.id === actor.keyId}
            />
          ))}
        </List>
      )}
      <ListPager page={list} of="keys" projectId={project?.id} path="/keys" />
      {project && (
        <>
          <h2>New key for {project.name}</h2>
          <Form class="card fields" action={pathIn(project.id, "/keys")}>
            <TextField label="Name" name="name" maxlength={200} placeholder="ci" grow required />
            <ChoiceField
              label="Role"
              name="role"
              options={ROLES.filter((role) => isAtLeast(project.role, role))}
              value="member"
            />
            <TextField
              label="Expires in days"
              name="days"
              type="number"
              min={1}
              max={MAX_DAYS}
              placeholder="never"
            />
            <button type="submit">Create key</button>
          </Form>
        </>
      )}
    </>,
  );
}

export const KEY_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/keys",
    summary: "The user's keys",
    access: "user",
    manages: true,
    page: true,
    query: projectQuery,
    handle: keysPage,
  }),
  formRoute({
    path: "/keys",
    summary: "Create a key",
    access: "viewer",
    manages: true,
    page: keysPage,
    blames: { FORBIDDEN: "role" },
    async act(context) {
      const { project, origin } = context;
      const { name, role = "", days } = context.body;
      const expiresAt = days?.trim() ? daysFromNow(days, MAX_DAYS) : undefined;
      const body = { name, role, projectId: project.id, expiresAt };
      const { key, apiKey } = await callApi<{ key: ApiKey; apiKey: string }>(
        context,
        KEY_ROUTES,
        ["POST", "/api-keys"],
        { body },
      );
      return {
        location: pathIn(project.id, "/keys"),
        notice: `Created the key ${key.name}, as ${key.role} in ${project.name}.`,
        secret: `MCPJAM_API_URL=${origin}${API_PREFIX}\nMCPJAM_API_KEY=${apiKey}`,
      };
    },
  }),
  formRoute({
    path: "/keys/:keyId/revoke",
    summary: "Revoke a key",
    access: "user",
    manages: true,
    page: keysPage,
    async act(context) {
      const { name } = await callApi<ApiKey>(context, KEY_ROUTES, ["DELETE", "/:keyId"]);
      return { location: pathIn(context.query.project, "/keys"), notice: `Revoked the key ${name}.` };
    },
  }),
];
