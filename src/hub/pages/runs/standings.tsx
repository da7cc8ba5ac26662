import type { VNode } from "preact";
import type { Run } from "../../../cloud/wire/runs.js";
import type { Db } from "../../db/database.js";
import { rateCountsOf } from "../../store/rates.js";
import type { RunRow } from "../../store/runs.js";
import { selectRuns } from "../../store/trends.js";
import {
  FIGURE_HEADS,
  FigureCells,
  List,
  RateBar,
  ResultMark,
  runOutcome,
  runWord,
  State,
} from "../frame/parts.js";
import { runPath } from "../frame/paths.js";
import { serversText } from "./run-header.js";

const MAX_TARGETS = 50;

/** The verdict and figures of each model or agent, where a run has several. Its variants have a section of their own. */
export function ModelStandings({
  run: { byModel = [] },
  kind,
}: {
  run: Run;
  kind: "Model" | "Agent";
}): VNode | null {
  const standings = byModel.filter(({ variant }) => variant === null);
  if (standings.length < 2) return null;
  return (
    <section id="standings">
      <h2>By {kind.toLowerCase()}</h2>
      <List name={`By ${kind.toLowerCase()}`} head={[kind, "Result", "Pass rate", ...FIGURE_HEADS]}>
        {standings.map((each) => (
          <tr key={each.model}>
            <th scope="row" class="lead marked">
              <ResultMark result={each.result} /> <b>{each.model ?? "No model"}</b>
            </th>
            <td>{each.result ?? "no verdict"}</td>
            <td>
              <RateBar {...each} />
            </td>
            <FigureCells of={each} />
          </tr>
        ))}
      </List>
    </section>
  );
}

/** The runs of the suite that one launch made, one for each host and server, this one among them. */
export async function readLaunchedTogether(db: Db, { suiteId, runGroupId }: RunRow): Promise<RunRow[]> {
  if (runGroupId === null) return [];
  return selectRuns(db, suiteId)
    .where("runGroupId", "=", runGroupId)
    .orderBy("seq")
    .limit(MAX_TARGETS)
    .execute();
}

export function TargetStandings({ run, together }: { run: RunRow; together: RunRow[] }): VNode | null {
  if (together.length < 2) return null;
  return (
    <section id="targets">
      <h2>Launched together</h2>
      <List name="Targets" head={["Target", "Result", "Pass rate", ...FIGURE_HEADS]}>
        {together.map((each) => (
          <tr key={each.id}>
            <th scope="row" class="lead marked">
              <State outcome={runOutcome(each)} />{" "}
              {each.id === run.id ? (
                <b>{serversText(each)}</b>
              ) : (
                <a href={runPath(each)}>{serversText(each)}</a>
              )}{" "}
              <span class="muted">{each.id === run.id ? "this run" : `run ${each.runNumber}`}</span>
            </th>
            <td>{runWord(each).toLowerCase()}</td>
            <td>
              <RateBar {...rateCountsOf(each)} unmeasured={each.unmeasured} />
            </td>
            <FigureCells of={each} />
          </tr>
        ))}
      </List>
    </section>
  );
}
