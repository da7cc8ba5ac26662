import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { me } from "../../../cloud/wire/accounts.js";
import { nearestLinkPath, newLinkPath, type ProjectLink } from "../../../config/hub-link.js";
import { usageError } from "../../../core/errors.js";
import { type CloudFlags, connectToHub, connectToNamedProject, projectRef } from "../../cloud/connection.js";
import { writeJson } from "../../files.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

export async function whoami(flags: CloudFlags): Promise<number> {
  const { client, credential } = await connectToHub(flags);
  const { id, email, name, plan, isAdmin, canManage } = await client.get("/me", me);
  return show(
    flags,
    { id, email, name, plan, credential, isAdmin, canManage, apiUrl: client.apiUrl },
    `${email}${isAdmin ? " (hub admin)" : ""} on ${client.origin}, by ${credential === "oauth" ? "login" : "API key"}`,
  );
}

export async function link(
  flags: CloudFlags & { here?: boolean; remove?: boolean },
  [named]: string[],
): Promise<number> {
  const cwd = process.cwd();
  const path = newLinkPath(cwd, flags.here);
  if (flags.remove) {
    if (named !== undefined) throw usageError("--remove takes no project.", "Leave out one of them.");
    const linked = (flags.here ? undefined : nearestLinkPath(cwd)) ?? path;
    if (!existsSync(linked)) return show(flags, { status: "not_linked", path }, "There is no link here.");
    await rm(linked);
    return show(flags, { status: "removed", path: linked }, `Removed ${linked}.`);
  }
  const { client, project } = await connectToNamedProject({ ...flags, project: named ?? flags.project });
  const { id, name, organizationId } = project;
  const stored: ProjectLink = { version: 1, project: { id, name }, organizationId, apiUrl: client.apiUrl };
  await writeJson(path, stored);
  const nearest = nearestLinkPath(cwd);
  return show(
    flags,
    { status: "linked", path, project: projectRef(project), apiUrl: client.apiUrl },
    `Linked to the project ${name}, in ${path}.`,
    nearest !== path && `In this folder, ${nearest} still comes first. Replace it with --here.`,
  );
}
