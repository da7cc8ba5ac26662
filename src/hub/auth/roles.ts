import { type Expression, type RawBuilder, sql } from "kysely";
import type { Role } from "../../cloud/wire/accounts.js";

/** A user's role in a project, or the credential's `limit` if that is less; null for one who is no member. */
export function roleIn(
  projectId: Expression<unknown>,
  user: { id: Expression<unknown> | string; isAdmin: Expression<unknown> | boolean },
  limit: Expression<unknown> | Role | null,
): RawBuilder<Role | null> {
  const member = sql`(select role from memberships where project_id = ${projectId} and user_id = ${user.id})`;
  return sql`(
    select case when own is null or own = 'viewer' or most = 'admin' then own else most end
    from (select case when ${user.isAdmin}::boolean then 'admin' else ${member} end as own,
      coalesce(${limit}::text, 'admin') as most) roles)`;
}
