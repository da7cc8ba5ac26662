import type { ComponentChildren, VNode } from "preact";
import type { Project } from "../../../cloud/wire/accounts.js";
import { listSome } from "../../../core/text.js";
import { shellQuote } from "../../../report/shell.js";
import { isAtLeast } from "../../auth/actor.js";
import { hasPassword, hubAdmins } from "../../auth/users.js";
import type { Context } from "../../http/route.js";
import { Empty } from "../frame/parts.js";
import { pathIn } from "../frame/paths.js";

type Visitor = Pick<Context<"user">, "hub" | "actor" | "origin">;

interface StepProps {
  title: string;
  href?: string | false;
  done: boolean;
  children: ComponentChildren;
}

function Step({ title, href, done, children }: StepProps): VNode {
  return (
    <li class={done ? "done" : undefined}>
      <b>{href ? <a href={href}>{title}</a> : title}</b> {done && <small class="passed">done</small>}
      <div class="muted">{children}</div>
    </li>
  );
}

/** For a user whom only a key signs in, as the owner at first. */
export async function passwordReminder({ hub, actor }: Visitor, project: Project): Promise<VNode | null> {
  if (await hasPassword(hub.db, actor.user.id)) return null;
  return (
    <p class="callout">
      Only a key signs you in. <a href={pathIn(project.id, "/account")}>Set your password</a>, in case you
      lose the key.
    </p>
  );
}

/** What stands between this user and the first run of a project that has no suite. */
export async function firstSteps(
  { hub: { db }, actor: { user }, origin }: Visitor,
  project: Project,
): Promise<VNode> {
  const { id, role } = project;
  if (!isAtLeast(role, "member"))
    return <p class="card">This project has no suite yet. One appears here when a member runs it.</p>;
  const [password, server, member] = await Promise.all([
    hasPassword(db, user.id),
    db
      .selectFrom("servers")
      .select("name")
      .where("projectId", "=", id)
      .orderBy("seq")
      .limit(1)
      .executeTakeFirst(),
    db
      .selectFrom("memberships")
      .select("userId")
      .where("projectId", "=", id)
      .where("userId", "!=", user.id)
      .limit(1)
      .executeTakeFirst(),
  ]);
  const commands = [
    `mcp-verdict cloud login --api-url ${origin}`,
    `mcp-verdict cloud eval run --project ${id} --file SUITE.yaml --server ${server ? shellQuote(server.name) : "NAME"} --wait`,
  ];
  return (
    <section class="card empty">
      <p>This project has no suite yet. These steps lead to its first run.</p>
      <ol class="first-steps">
        {(user.isAdmin || !password) && (
          <Step title="Set your password" href={pathIn(id, "/account")} done={password}>
            It signs you in as {user.email}, without a key.
          </Step>
        )}
        {role === "admin" && (
          <Step
            title="Add your team"
            href={pathIn(id, user.isAdmin ? "/people" : "/members")}
            done={member !== undefined}
          >
            If you have one. You can also{" "}
            <a href={pathIn(id, "/projects")}>rename this project{user.isAdmin && " or add others"}</a>.
          </Step>
        )}
        <Step title="Register your MCP server" href={pathIn(id, "/servers")} done={server !== undefined}>
          The hub reaches it over HTTP.{role !== "admin" && " An admin of the project does this."}
        </Step>
        <Step title="Run a suite" done={false}>
          <code>mcp-verdict init</code> writes one. The hub calls the model with the provider key that it was
          started with, such as <code>ANTHROPIC_API_KEY</code>.<pre>{commands.join("\n")}</pre>
        </Step>
      </ol>
    </section>
  );
}

export async function noProjectAdvice({ hub, actor }: Visitor): Promise<VNode> {
  const admins = listSome(
    (await hubAdmins(hub.db)).map(({ email }) => email),
    3,
  );
  const command = `mcp-verdict cloud projects members add --project PROJECT --email ${shellQuote(actor.user.email)} --role member`;
  return (
    <>
      <h1>No project</h1>
      <Empty commands={[command]}>
        You are in no project yet. Ask an admin ({admins}) to add you on the project's Members page, or with:
      </Empty>
    </>
  );
}
