import type { Server } from "../../cloud/wire/servers.js";
import { secretsInUrl } from "../../core/secrets.js";
import { type ApiRoute, type Context, route } from "../http/route.js";
import { SERVER_ROUTES } from "../routes/servers.js";
import { callApi, listFromApi } from "./frame/call-api.js";
import { Form, TextField } from "./frame/fields.js";
import { formRoute } from "./frame/forms.js";
import { ListPager } from "./frame/paging.js";
import { Confirm, Empty, List, Time } from "./frame/parts.js";
import { pathIn } from "./frame/paths.js";
import { dashboardPage } from "./frame/shell.js";

const AUTH_WORDS: Record<Server["auth"], string> = {
  none: "none",
  headers: "headers",
  token: "access token",
  oauth: "OAuth",
};

/** As in the list, any value in a query counts as one. */
function mayHoldSecret(url: string): boolean {
  return /[?@]/.test(url) || secretsInUrl(url).length > 0;
}

async function serversPage(context: Context<"viewer" | "admin">): Promise<Response> {
  const { id: projectId, role } = context.project;
  const list = await listFromApi<Server>(context, SERVER_ROUTES, "/servers");
  const { items } = list;
  const mayChange = role === "admin";
  return dashboardPage(
    context,
    { title: "Servers", tab: "Servers" },
    <>
      <h1>Servers</h1>
      <p class="muted">
        A hosted run uses the servers whose names its suite targets. Credentials are never shown.
      </p>
      {items.length === 0 ? (
        <Empty
          commands={[`mcp-verdict cloud projects servers add --project ${projectId} --name NAME --url URL`]}
        >
          No server is registered. An admin of the project adds one here, or with:
        </Empty>
      ) : (
        <List
          name="Servers"
          head={["Server", "Credentials", "Changed (UTC)", ...(mayChange ? [">Action"] : [])]}
        >
          {items.map((server) => (
            <tr key={server.id}>
              <th scope="row" class="lead">
                <b>{server.name}</b>
                <small>
                  <code>{server.url}</code>
                </small>
              </th>
              <td data-label="Credentials">{AUTH_WORDS[server.auth]}</td>
              <td data-label="Changed" class="muted">
                <Time at={server.updatedAt} />
              </td>
              {mayChange && (
                <td class="num">
                  <Confirm label="Remove" action={pathIn(projectId, `/servers/${server.id}/remove`)}>
                    Remove with its credentials
                  </Confirm>
                </td>
              )}
            </tr>
          ))}
        </List>
      )}
      <ListPager page={list} of="servers" projectId={projectId} path="/servers" />
      {mayChange && (
        <>
          <h2>Register a server</h2>
          <Form class="card fields" action={pathIn(projectId, "/servers")}>
            <TextField label="Name" name="name" maxlength={200} required />
            <TextField
              label="URL"
              name="url"
              type="url"
              placeholder="https://example.com/mcp"
              isSecret={mayHoldSecret}
              grow
              required
            />
            <TextField
              label="Access token, if any"
              name="accessToken"
              type="password"
              autocomplete="new-password"
            />
            <button type="submit">Register</button>
          </Form>
          <p class="legend">
            <span>
              For headers or OAuth, use <code>mcp-verdict cloud projects servers add</code>.
            </span>
          </p>
        </>
      )}
    </>,
  );
}

export const SERVER_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/servers",
    summary: "The project's servers",
    access: "viewer",
    page: true,
    handle: serversPage,
  }),
  formRoute({
    path: "/servers",
    summary: "Register a server",
    access: "admin",
    page: serversPage,
    blames: { CONFLICT: "name", VALIDATION_ERROR: "url", ADDRESS_FORBIDDEN: "url" },
    async act(context) {
      const { name, url, accessToken } = context.body;
      const body = { name, url: url?.trim(), accessToken: accessToken?.trim() || undefined };
      const server = await callApi<Server>(context, SERVER_ROUTES, ["POST", "/servers"], { body });
      return {
        location: pathIn(context.project.id, "/servers"),
        notice: `Registered the server ${server.name}.`,
      };
    },
  }),
  formRoute({
    path: "/servers/:serverId/remove",
    summary: "Remove a server",
    access: "admin",
    page: serversPage,
    async act(context) {
      await callApi(context, SERVER_ROUTES, ["DELETE", "/:serverId"]);
      const notice = "Removed the server and its credentials. Its runs stay.";
      return { location: pathIn(context.project.id, "/servers"), notice };
    },
  }),
];
