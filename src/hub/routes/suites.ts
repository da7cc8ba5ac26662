import { DELETED, deleted, pageOf, pageQuery } from "../../cloud/wire/common.js";
import * as wire from "../../cloud/wire/suites.js";
import { MB } from "../../core/files.js";
import { MAX_SUITE_BYTES } from "../../suite/load.js";
import { readStoredSuite } from "../../suite/stored.js";
import { type ApiRoute, PROJECT, route, SUITE } from "../http/route.js";
import { refuseIfLive } from "../store/runs.js";
import { getSuite, getSuiteSource, listSuites, saveSuite } from "../store/suites.js";

export const SUITE_ROUTES: ApiRoute[] = [
  route({
    method: "GET",
    path: `${PROJECT}/eval-suites`,
    summary: "List the suites, each with its latest run and its trend",
    access: "viewer",
    query: pageQuery(),
    reply: pageOf(wire.listedSuite),
    handle: ({ hub, project, query }) => listSuites(hub.db, project.id, query),
  }),
  route({
    method: "POST",
    path: `${PROJECT}/eval-suites/from-file`,
    summary: "Store a suite file, in place of the suite with the same declared id (then 200)",
    access: "member",
    body: wire.suiteFromFileRequest,
    // JSON may spell a character of two bytes in six.
    maxBodyBytes: 4 * (MAX_SUITE_BYTES + wire.MAX_TABLES_MB * MB),
    reply: wire.suiteFromFileReply,
    status: 201,
    async handle({ hub, project, body, setStatus }) {
      const saved = await saveSuite(hub.db, project.id, body, body.file);
      if (!saved.created) setStatus(200);
      return saved;
    },
  }),
  route({
    method: "GET",
    path: SUITE,
    summary: "Get a suite",
    access: "viewer",
    reply: wire.suite,
    handle: ({ hub, project, params }) => getSuite(hub.db, project.id, params.suiteId),
  }),
  route({
    method: "GET",
    path: `${SUITE}/source`,
    summary: "Get a suite's file, as it was sent, and its tables",
    access: "viewer",
    reply: wire.suiteSource,
    handle: ({ hub, project, params }) => getSuiteSource(hub.db, project.id, params.suiteId),
  }),
  route({
    method: "GET",
    path: `${SUITE}/cases`,
    summary: "List a suite's cases, with the defaults filled in",
    access: "viewer",
    query: pageQuery(500, 500),
    reply: pageOf(wire.suiteCase),
    async handle({ hub, project, params, query: { limit, cursor = 0 } }) {
      const { cases } = readStoredSuite(await getSuiteSource(hub.db, project.id, params.suiteId)).suite;
      const end = cursor + limit;
      const items = cases
        .slice(cursor, end)
        .map(({ index: _index, assertionsKey: _key, origins: _origins, template: _template, ...rest }) => ({
          ...rest,
          steps: rest.steps.map((step) => ({ ...step })),
        }));
      return { items, ...(end < cases.length && { nextCursor: String(end) }) };
    },
  }),
  route({
    method: "DELETE",
    path: SUITE,
    summary: "Delete a suite with all its runs",
    access: "admin",
    reply: deleted,
    handle: ({ hub, project, params }) =>
      hub.db.transaction().execute(async (trx) => {
        const { id } = await getSuite(trx, project.id, params.suiteId);
        await trx.selectFrom("suites").select("id").where("id", "=", id).forUpdate().execute();
        await refuseIfLive(trx.selectFrom("runs").where("suiteId", "=", id), "The suite");
        await trx.deleteFrom("suites").where("id", "=", id).execute();
        return DELETED;
      }),
  }),
];
