import type { VNode } from "preact";
import { listSome } from "../../../core/text.js";
import { Facts } from "../../../report/views/parts.js";
import { OUTCOME_WORDS } from "../../../report/wording.js";
import type { ListedRun } from "../../store/runs.js";
import { runOutcome, runWord, State, timeText } from "../frame/parts.js";
import { runPath } from "../frame/paths.js";
import type { CaseLine } from "./case-list.js";
import { revisionOf, serversText } from "./run-header.js";

interface SideProps {
  side: "Baseline" | "This run";
  run: ListedRun;
  waived: boolean;
  /** Where the two sides are of one case: how it stands in this run, or null if the run does not have it. */
  line?: CaseLine | null;
}

/** Says which run one of two halves is of, and what it ran with. */
export function SideHeading({ side, run, waived, line }: SideProps): VNode {
  const ofRun = `${runWord(run).toLowerCase()}${waived ? ", waived" : ""}`;
  const outcome = line === undefined ? runOutcome(run) : line ? line.caseOutcome : "unmeasured";
  const ofCase = line ? `Case ${outcome ? OUTCOME_WORDS[outcome] : "not finished"}` : "Case not in this run";
  const models = line
    ? run.models.filter((model) => model === line.iterations[0].model && line.row?.rail !== "none")
    : run.models;
  const link = <a href={runPath(run)}>Run {run.runNumber}</a>;
  return (
    <div class={`card verdict side is-${outcome ?? "waiting"}`}>
      <small>{side}</small>
      <div class="outcome">
        <State outcome={outcome} /> {line === undefined ? link : <b>{ofCase}</b>}{" "}
        <span class="muted">{line === undefined ? ofRun : line?.tally}</span>
      </div>
      <Facts
        facts={[
          [
            "Run",
            line !== undefined && (
              <>
                {link}, {ofRun}
              </>
            ),
          ],
          [line?.row?.rail === "agent" ? "Agent" : "Model", listSome(models, 5) || "none"],
          ["Server", serversText(run) || "not named"],
          ["Commit", revisionOf(run)],
          ["Started", `${timeText(run.ranAt)} UTC`],
        ]}
      />
    </div>
  );
}
