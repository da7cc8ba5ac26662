import type { VNode } from "preact";
import { agentText } from "../../core/agent.js";
import type { LocalRunReport } from "../../core/result.js";
import { plural } from "../../core/text.js";
import { formatDuration } from "../format.js";
import { inferenceWord, placeNote, runCostText } from "../wording.js";
import { Facts } from "./parts.js";

/** What ran, against what, and at what cost. `hubRunId` is for a page of the hub that keeps the run. */
export function Provenance({
  report: { metadata, run },
  hubRunId,
}: {
  report: LocalRunReport;
  hubRunId?: string;
}): VNode {
  const { execution, suite, selection, toolPolicy, cases } = metadata;
  const { settings, declaredHosts, declaredEnvironment } = execution;
  const models = new Set(
    cases.flatMap((row) => (row.rail === "none" ? [] : `${row.effectiveModel} (${row.rail})`)),
  );
  const servers = execution.servers.map(
    ({ name, transport, source }) => `${name} (${transport}${source === null ? "" : `, from ${source}`})`,
  );
  const skipped = selection.skipped.map(({ caseId, reason }) =>
    reason === "disabled" ? `${caseId} (disabled)` : caseId,
  );
  const denied = Object.keys(toolPolicy.snapshot?.denied ?? {}).join(", ") || "nothing";
  const limits = `${plural(settings.maxSteps, "step")} a prompt, ${formatDuration(settings.iterationTimeoutMs)} an iteration`;
  return (
    <section>
      <h2>About this run</h2>
      <div class="card">
        <Facts
          facts={[
            [
              "Execution",
              hubRunId && !run.hub && !run.origin
                ? `Local run, ${run.agents ? "real agent" : "emulated host"}; uploaded as ${hubRunId}.`
                : placeNote(run),
            ],
            ["Started", run.startedAt],
            ["Suite", [suite.id, run.file].filter(Boolean).join(", ")],
            ["Source sha256", !run.origin && <code key="hash">{suite.sourceHash}</code>],
            ["Selection", !run.origin && (selection.requested?.join(", ") ?? "every enabled case")],
            ["Left out", skipped.join(", ")],
            [
              "Models",
              models.size > 0 ? `${[...models].join(", ")}; ${inferenceWord(run.inference)}` : "none",
            ],
            ["Agents", run.agents?.map(agentText).join(", ")],
            ["Cost", runCostText(run)],
            ["Servers", servers.join(", ")],
            [
              "Tools tested",
              (!run.origin || run.coverage.tools > 0) &&
                `${run.coverage.tools - run.coverage.untested.length} of ${run.coverage.tools}`,
            ],
            ["Untested", run.coverage.untested.join(", ")],
            ["Tool policy", toolPolicy.declared ? `${toolPolicy.declared.mode}; denies ${denied}` : "none"],
            ["Host template", !run.origin && (execution.host.templateId ?? "none")],
            ["Hosts, not run", declaredHosts.map(({ name }) => name).join(", ")],
            ["Environment", declaredEnvironment && `${declaredEnvironment.name} (not resolved)`],
            [
              "Settings",
              !run.origin &&
                `${limits}, ${settings.systemPrompt} system prompt, temperature ${settings.temperature ?? "unset"}, ${settings.reasoningEffort ? `reasoning effort ${settings.reasoningEffort}, ` : ""}${run.scheduling.mode} scheduling`,
            ],
            ["Version", `mcp-verdict ${execution.sdkVersion}, ${metadata.verdictAuthority}`],
          ]}
        />
      </div>
    </section>
  );
}
