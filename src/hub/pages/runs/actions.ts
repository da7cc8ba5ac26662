import { isLive } from "../../../cloud/wire/runs.js";
import { MAX_WAIVER_DAYS } from "../../../cloud/wire/waivers.js";
import { ApiError } from "../../http/errors.js";
import type { ApiRoute } from "../../http/route.js";
import { WAIVER_ROUTES } from "../../routes/waivers.js";
import { getRunRow } from "../../store/runs.js";
import { cancelRun } from "../../worker/lifecycle.js";
import { callApi } from "../frame/call-api.js";
import { type FormContext, formRoute } from "../frame/forms.js";
import { RUN_PAGE, runPath } from "../frame/paths.js";
import { daysFromNow } from "../frame/refusals.js";

type RunContext = FormContext<"member" | "admin", typeof RUN_PAGE>;

/** The forms on a run's page, which `page` shows. */
export function runActions(page: (context: RunContext) => Promise<Response>): ApiRoute[] {
  return [
    formRoute({
      path: `${RUN_PAGE}/cancel`,
      summary: "Cancel a run",
      access: "member",
      page,
      async act({ hub, project, params }) {
        const run = await getRunRow(hub.db, project.id, params.runId);
        if (!isLive(run.status) && run.status !== "cancelled")
          throw new ApiError("CONFLICT", "The run had ended already, so it was not cancelled.");
        await cancelRun(hub, run.id);
        return { location: runPath(run), notice: `You asked for run ${run.runNumber} to be cancelled.` };
      },
    }),
    formRoute({
      path: `${RUN_PAGE}/waivers`,
      summary: "Waive a run's gate",
      access: "admin",
      page,
      blames: { gate_waiver_reason_empty: "reason", gate_waiver_reason_too_long: "reason" },
      async act(context) {
        const { hub, project, params, body: typed } = context;
        const run = await getRunRow(hub.db, project.id, params.runId);
        const body = { reason: typed.reason, expiresAt: daysFromNow(typed.days, MAX_WAIVER_DAYS) };
        await callApi(context, WAIVER_ROUTES, ["POST", "/gate-waivers"], { body });
        return { location: runPath(run), notice: `Granted a waiver for run ${run.runNumber}.` };
      },
    }),
    formRoute({
      path: `${RUN_PAGE}/waivers/:waiverId/revoke`,
      summary: "Revoke a waiver",
      access: "admin",
      page,
      async act(context) {
        const run = await getRunRow(context.hub.db, context.project.id, context.params.runId);
        await callApi(context, WAIVER_ROUTES, ["DELETE", "/:waiverId"]);
        return { location: runPath(run), notice: `The waiver of run ${run.runNumber} is revoked.` };
      },
    }),
  ];
}
