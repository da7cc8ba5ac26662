import { path } from "../../../cloud/client.js";
import { member, type Role, project as wireProject } from "../../../cloud/wire/accounts.js";
import { deleted } from "../../../cloud/wire/common.js";
import { usageError } from "../../../core/errors.js";
import {
  type CloudFlags,
  confirm,
  connectToHub,
  connectToNamedProject,
  connectToProject,
  projectRef,
} from "../../cloud/connection.js";
import { table } from "../../cloud/table.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

export async function list(flags: CloudFlags): Promise<number> {
  const items = await (await connectToHub(flags)).client.all("/projects", wireProject);
  const rows = items.map(({ id, name, role }) => [id, name, role]);
  return show(flags, { items }, table(["ID", "NAME", "YOUR ROLE"], rows, "You are in no project."));
}

export async function create(flags: CloudFlags & { name: string }): Promise<number> {
  const { client } = await connectToHub(flags);
  const project = await client.send("POST", "/projects", wireProject, { body: { name: flags.name } });
  const next = `Tie a checkout to it with: mcp-verdict cloud link ${project.id}`;
  return show(flags, { project }, `Made the project ${project.name}. ${next}`);
}

export async function rename(flags: CloudFlags & { name: string }): Promise<number> {
  const { client, project: old } = await connectToNamedProject(flags);
  const project = await client.send("PATCH", path`/projects/${old.id}`, wireProject, {
    body: { name: flags.name },
  });
  return show(flags, { project }, `Renamed the project ${old.name} to ${project.name}.`);
}

export async function remove(flags: CloudFlags & { yes?: boolean }): Promise<number> {
  if (flags.project === undefined)
    throw usageError("Which project is to be deleted?", "Name it in --project.");
  const { client, project } = await connectToNamedProject(flags);
  confirm(flags, `the project ${project.name} with its suites, runs and servers`);
  const reply = await client.send("DELETE", path`/projects/${project.id}`, deleted);
  return show(flags, { project: projectRef(project), ...reply }, `Deleted the project ${project.name}.`);
}

export async function listMembers(flags: CloudFlags): Promise<number> {
  const { client, project } = await connectToProject(flags);
  const items = await client.all(path`/projects/${project.id}/members`, member);
  return show(
    flags,
    { project: projectRef(project), items },
    `Members of ${project.name}, besides the hub's admins:`,
    table(
      ["EMAIL", "NAME", "ROLE"],
      items.map(({ email, name, role }) => [email, name, role]),
    ),
  );
}

export async function addMember(flags: CloudFlags & { email: string; role: Role }): Promise<number> {
  const { client, project } = await connectToNamedProject(flags);
  const route = path`/projects/${project.id}/members/${flags.email}`;
  const added = await client.send("PUT", route, member, { body: { role: flags.role }, retry: true });
  const done = `${added.email} now has the role ${added.role} in ${project.name}.`;
  return show(flags, { project: projectRef(project), member: added }, done);
}

export async function removeMember(flags: CloudFlags & { email: string }): Promise<number> {
  const { client, project } = await connectToNamedProject(flags);
  const { email } = flags;
  const reply = await client.send("DELETE", path`/projects/${project.id}/members/${email}`, deleted);
  return show(
    flags,
    { project: projectRef(project), email, ...reply },
    `Took ${email} out of ${project.name}.`,
  );
}
