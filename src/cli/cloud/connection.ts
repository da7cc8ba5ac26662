import type { HubClient } from "../../cloud/client.js";
import { HubError } from "../../cloud/errors.js";
import type { Project } from "../../cloud/wire/accounts.js";
import { type HubFlags, type ResolvedHub, resolveHub } from "../../config/hub.js";
import { usageError } from "../../core/errors.js";
import { plainExitCode } from "../exit-codes.js";
import type { GlobalFlags } from "../flags/global.js";
import { say } from "../output.js";

export type CloudFlags = GlobalFlags & HubFlags;

export async function connectToHub(flags: CloudFlags): Promise<ResolvedHub> {
  const hub = await resolveHub(flags, process.env, process.cwd());
  for (const warning of hub.warnings) say(process.stderr, `Warning: ${warning}`);
  return hub;
}

export interface InProject {
  client: HubClient;
  project: Project;
}

export async function connectToProject(flags: CloudFlags): Promise<InProject> {
  const hub = await connectToHub(flags);
  return { client: hub.client, project: (await hub.projects()).selected };
}

/** For a change to who or what may use a project, or to its settings, which must not land in another. */
export async function connectToNamedProject(flags: CloudFlags): Promise<InProject> {
  const hub = await connectToHub(flags);
  return { client: hub.client, project: (await hub.projects({ mayGuess: false })).selected };
}

/** A project, as every command's JSON names it. */
export function projectRef({
  id,
  name,
  organizationId,
}: Project): Pick<Project, "id" | "name" | "organizationId"> {
  return { id, name, organizationId };
}

/** 2 for a fault in the command line, and 1 for any other error, the hub's refusals among them. */
export function cloudExitCode(error: unknown): number {
  return error instanceof HubError ? 1 : plainExitCode(error);
}

/** What cannot be brought back is deleted only with `--yes`. */
export function confirm(flags: { yes?: boolean }, loss: string): void {
  if (!flags.yes) throw usageError(`This deletes ${loss}, for good.`, "Add --yes to go ahead.");
}
