import { member, memberRequest } from "../../cloud/wire/accounts.js";
import { DELETED, deleted, pageOf, pageQuery } from "../../cloud/wire/common.js";
import { findUser } from "../auth/users.js";
import { ApiError, orNotFound } from "../http/errors.js";
import { paged } from "../http/paging.js";
import { type ApiRoute, PROJECT, route } from "../http/route.js";

export const MEMBER_ROUTES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${PROJECT}/members`,
    summary: "List a project's members; hub admins are its admins without being listed",
    access: "viewer",
    query: pageQuery(),
    reply: pageOf(member),
    handle: ({ hub, project, query }) =>
      paged(
        hub.db
          .selectFrom("memberships")
          .innerJoin("users", "id", "userId")
          .select(["seq", "userId", "email", "name", "role"])
          .where("projectId", "=", project.id),
        query,
      ),
  }),
  route({
    method: "PUT",
    path: `${PROJECT}/members/:user`,
    summary: "Give a user, named by id or email, a role in the project",
    access: "admin",
    manages: true,
    body: memberRequest,
    reply: member,
    async handle({ hub, project, params, body: { role } }) {
      const user = await findUser(hub.db, params.user);
      if (!user)
        throw new ApiError("NOT_FOUND", "The hub has no such user. One of its admins must add them first.");
      const { id: userId, email, name } = user;
      await hub.db
        .insertInto("memberships")
        .values({ projectId: project.id, userId, role })
        .onConflict((conflict) => conflict.columns(["projectId", "userId"]).doUpdateSet({ role }))
        .execute();
      return { userId, email, name, role };
    },
  }),
  route({
    method: "DELETE",
    path: `${PROJECT}/members/:user`,
    summary: "Take a user out of the project",
    access: "admin",
    manages: true,
    reply: deleted,
    async handle({ hub, project, params }) {
      const { id } = orNotFound(await findUser(hub.db, params.user), "user");
      const removed = hub.db
        .deleteFrom("memberships")
        .where("projectId", "=", project.id)
        .where("userId", "=", id);
      orNotFound(await removed.returning("userId").executeTakeFirst(), "member of this project");
      return DELETED;
    },
  }),
];
