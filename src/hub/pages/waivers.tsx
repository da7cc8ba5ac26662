import type { VNode } from "preact";
import { pageQuery } from "../../cloud/wire/common.js";
import { MAX_REASON_CHARS, MAX_WAIVER_DAYS } from "../../cloud/wire/waivers.js";
import type { GateWaiver } from "../../core/gates.js";
import { describeWaiver, whyNotInForce } from "../../verdict/waiver.js";
import { type ApiRoute, route } from "../http/route.js";
import type { RunRow } from "../store/runs.js";
import { type ListedWaiver, projectWaivers } from "../store/waivers.js";
import { Form, TextField, useRefusal } from "./frame/fields.js";
import { ListPager, pageOrFirst } from "./frame/paging.js";
import { Confirm, Empty, List, Time } from "./frame/parts.js";
import { type RunAddress, runPath } from "./frame/paths.js";
import { dashboardPage } from "./frame/shell.js";

function Revoke({ run, waiver }: { run: RunAddress; waiver: GateWaiver }): VNode {
  return (
    <Confirm label="Revoke" action={runPath(run, `/waivers/${waiver.id}/revoke`)}>
      Revoke the waiver
    </Confirm>
  );
}

/** A run's newest waiver, in force or not. */
export function WaiverNote({
  run,
  waiver,
  mayRevoke,
}: {
  run: RunAddress;
  waiver: GateWaiver;
  mayRevoke: boolean;
}): VNode {
  const lapse = whyNotInForce(waiver, run.id, Date.now());
  if (lapse) return <p class="muted">{`Waiver ${waiver.id} ${lapse}, so it does not apply.`}</p>;
  return (
    <div class="callout waiver">
      <p>
        <b>A failed gate of this run is waived. That is not a pass.</b>
        <br />
        {describeWaiver(waiver)}
      </p>
      {mayRevoke && <Revoke run={run} waiver={waiver} />}
    </div>
  );
}

export function WaiveForm({ run }: { run: RunRow }): VNode {
  const action = runPath(run, "/waivers");
  return (
    <details class="drawer" id="waive" open={useRefusal(action) !== undefined}>
      <summary>{run.result === "failed" ? "Waive the gate" : "Waive a gate's threshold"}</summary>
      <Form class="fields" action={action}>
        <TextField label="Reason" name="reason" maxlength={MAX_REASON_CHARS} grow required />
        <TextField label="Days" name="days" type="number" min={1} max={MAX_WAIVER_DAYS} value="3" required />
        <button type="submit">Grant the waiver</button>
      </Form>
      <p class="muted">
        Its gate then exits 0, and the run keeps its result. Everyone in the project can read the reason, so
        put no secret in it.
      </p>
    </details>
  );
}

interface RowProps {
  waiver: ListedWaiver;
  projectId: string;
  mayRevoke: boolean;
}

function WaiverRow({ waiver, projectId, mayRevoke }: RowProps): VNode {
  const { runId, suiteId, active, revokedAt, expiresAt } = waiver;
  const run = { id: runId, suiteId, projectId };
  const end = revokedAt === null ? "Expired" : `Revoked by ${waiver.revokedByEmail}`;
  return (
    <tr class={active ? undefined : "ended"}>
      <th scope="row" class="lead">
        <a href={runPath(run)}>
          {waiver.suiteName}, run {waiver.runNumber}
        </a>
        <small>{waiver.reason}</small>
      </th>
      <td data-label="Granted by">{waiver.createdByEmail}</td>
      <td data-label="Granted" class="muted">
        <Time at={waiver.createdAt} />
      </td>
      <td data-label="Until" class="muted">
        <Time at={Math.min(revokedAt ?? expiresAt, expiresAt)} />
      </td>
      <td class="num">
        {active ? <span class="flag">in force</span> : end}{" "}
        {active && mayRevoke && <Revoke run={run} waiver={waiver} />}
      </td>
    </tr>
  );
}

export const WAIVER_PAGES: ApiRoute[] = [
  route({
    method: "GET",
    path: "/waivers",
    summary: "The project's waivers",
    access: "viewer",
    page: true,
    query: pageQuery(),
    async handle(context) {
      const { id: projectId, role } = context.project;
      const list = await pageOrFirst(context.query.cursor, (cursor) =>
        projectWaivers(context.hub.db, projectId, { ...context.query, cursor }),
      );
      const { items } = list;
      return dashboardPage(
        context,
        { title: "Waivers", tab: "Waivers" },
        <>
          <h1>Waivers</h1>
          <p class="muted">
            A waiver lets one run's failed gate through until it expires. It is never a pass.
          </p>
          {items.length === 0 ? (
            <Empty
              commands={[
                `mcp-verdict cloud eval gate waive --project ${projectId} --run RUN_ID --reason "WHY" --expires-in 3d`,
              ]}
            >
              No gate has been waived. An admin of the project waives one on its run's page, or with:
            </Empty>
          ) : (
            <List
              name="Waivers"
              head={["Run and reason", "Granted by", "Granted (UTC)", "Until (UTC)", ">State"]}
            >
              {items.map((waiver) => (
                <WaiverRow
                  key={waiver.id}
                  waiver={waiver}
                  projectId={projectId}
                  mayRevoke={role === "admin"}
                />
              ))}
            </List>
          )}
          <ListPager page={list} of="waivers" projectId={projectId} path="/waivers" />
        </>,
      );
    },
  }),
];
