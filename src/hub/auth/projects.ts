import { type SelectQueryBuilder, sql } from "kysely";
import type { Project, Role } from "../../cloud/wire/accounts.js";
import type { Tables } from "../db/tables.js";
import { ApiError } from "../http/errors.js";
import type { Hub } from "../hub.js";
import { type Actor, isAtLeast } from "./actor.js";
import { roleIn } from "./roles.js";

/** The projects that an actor can see, each with the role that the credential has in it. */
export function projectsOf(
  { db, organizationId }: Hub,
  { user, onlyProjectId, maxRole }: Actor,
): SelectQueryBuilder<Tables, "projects", Project & { seq: number }> {
  const role = roleIn(sql.ref("projects.id"), user, maxRole).$castTo<Role>();
  return db
    .selectFrom("projects")
    .select(["id", "seq", "name", "isDefault", "createdAt", "updatedAt", role.as("role")])
    .select(sql<string>`${organizationId}::text`.as("organizationId"))
    .where(role, "is not", null)
    .$if(onlyProjectId !== null, (query) => query.where("id", "=", onlyProjectId));
}

/** Undefined alike for a suite that does not exist and for one that the actor may not see. */
export async function projectIdOfSuite(hub: Hub, actor: Actor, suiteId: string): Promise<string | undefined> {
  const owner = hub.db.selectFrom("suites").select("projectId").where("suites.id", "=", suiteId);
  return (await projectsOf(hub, actor).where("id", "in", owner).executeTakeFirst())?.id;
}

/** `default` is the only project of a key that has one, and else the hub's default project. */
export async function projectFor(hub: Hub, actor: Actor, id: string, needed: Role): Promise<Project> {
  const wanted = id === "default" ? actor.onlyProjectId : id;
  if (actor.onlyProjectId && wanted !== actor.onlyProjectId) {
    throw new ApiError("FORBIDDEN", "This key is limited to another project. Use a key for this one.");
  }
  const found = await projectsOf(hub, actor)
    .where((row) => (wanted === null ? row("isDefault", "=", true) : row("id", "=", wanted)))
    .executeTakeFirst();
  if (!found) {
    throw new ApiError(
      "NOT_FOUND",
      "There is no such project, or you are not a member of it. Ask an admin to add you.",
    );
  }
  const { seq: _seq, ...project } = found;
  if (isAtLeast(project.role, needed)) return project;
  throw new ApiError(
    "FORBIDDEN",
    `This needs the role ${needed} in the project, and this credential has ${project.role}.`,
  );
}
