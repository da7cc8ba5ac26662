import type { LocalRunReport } from "../core/result.js";
import type { HubFacts, RerunFlags } from "../core/run-facts.js";

/** The engine's report, saying that a hub ran it. `flags` are those of `cloud eval run`. Nothing that was measured or decided changes. */
export function asHostedReport(report: LocalRunReport, hub: HubFacts, flags: RerunFlags): LocalRunReport {
  const { metadata, run } = report;
  return {
    ...report,
    kind: "eval-run",
    metadata: {
      ...metadata,
      cases: metadata.cases.map((row) =>
        row.import?.approval
          ? { ...row, import: { ...row.import, approval: { ...row.import.approval, actor: "hub-launch" } } }
          : row,
      ),
      verdictAuthority: "hub-policy-v2",
      execution: { ...metadata.execution, mode: "hosted" },
      upload: { ...metadata.upload, note: "The hub ran this suite, and keeps its results and transcripts." },
    },
    run: { ...run, hub, flags },
  };
}
