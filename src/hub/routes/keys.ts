import { apiKey, createdKey, createKeyRequest } from "../../cloud/wire/accounts.js";
import { API_PREFIX, pageOf, pageQuery } from "../../cloud/wire/common.js";
import { createKey, KEY_COLUMNS } from "../auth/keys.js";
import { projectFor } from "../auth/projects.js";
import { keepingAWayIn } from "../auth/way-in.js";
import { NOW } from "../db/database.js";
import { invalid, orNotFound } from "../http/errors.js";
import { paged } from "../http/paging.js";
import { type ApiRoute, route } from "../http/route.js";

const KEYS = `${API_PREFIX}/api-keys` as const;

const ANOTHER_WAY =
  "First set your password, on the Account page or with `mcp-verdict cloud users set-password`, or make another management key that does not expire.";

export const KEY_ROUTES: ApiRoute[] = [
  route({
    method: "GET",
    path: KEYS,
    summary: "List your keys; for a hub admin, everyone's",
    access: "user",
    manages: true,
    query: pageQuery(),
    reply: pageOf(apiKey),
    handle({ hub, actor: { user }, query }) {
      const keys = hub.db.selectFrom("apiKeys").select([...KEY_COLUMNS, "seq"]);
      return paged(user.isAdmin ? keys : keys.where("userId", "=", user.id), query, "desc");
    },
  }),
  route({
    method: "POST",
    path: KEYS,
    summary: "Make a key that acts as you",
    access: "user",
    manages: true,
    body: createKeyRequest,
    reply: createdKey,
    status: 201,
    async handle({ hub, actor, body }) {
      if (body.expiresAt !== undefined && body.expiresAt <= Date.now()) {
        throw invalid("expiresAt is in the past. Give it in milliseconds since 1970.");
      }
      const project = body.projectId
        ? await projectFor(hub, actor, body.projectId, body.role ?? "viewer")
        : undefined;
      return createKey(hub.db, { ...body, projectId: project?.id, userId: actor.user.id });
    },
  }),
  route({
    method: "DELETE",
    path: `${KEYS}/:keyId`,
    summary: "Revoke one of your keys; a hub admin may revoke anyone's. 409 if it is the admins' last way in",
    access: "user",
    manages: true,
    reply: apiKey,
    async handle({ hub, actor: { user }, params }) {
      const revoked = await keepingAWayIn(hub.db, ANOTHER_WAY, (trx) =>
        trx
          .updateTable("apiKeys")
          .set(({ fn }) => ({ revokedAt: fn.coalesce("revokedAt", NOW) }))
          .where("id", "=", params.keyId)
          .$if(!user.isAdmin, (query) => query.where("userId", "=", user.id))
          .returning(KEY_COLUMNS)
          .executeTakeFirst(),
      );
      return orNotFound(revoked, "key");
    },
  }),
];
