import type { RunTarget } from "../../cloud/wire/runs.js";
import { sha256 } from "../../core/hash.js";
import type { RunFacts } from "../../core/run-facts.js";
import { checkNameParts } from "../../options/wire.js";
import { inferenceWord } from "../../report/wording.js";
import type { LaunchOptions } from "../worker/plan.js";

const MAX_PART = 50;
/** GitHub states no limit. At four bytes each, this many characters still fit an index. */
const MAX_NAME = 255;

/** How a run departs from its suite as written. Each can make a pass easier. */
export interface RunVariation extends Omit<LaunchOptions, "caseIds"> {
  uploaded?: boolean;
  inference?: RunFacts["inference"] | undefined;
  caseIds?: string[] | null | undefined;
}

function mark(text: string): string {
  return sha256(text).slice(0, 8);
}

/** Short and free of the separators around it. Two texts never give the same part. */
function part(text: string): string {
  const kept = text.match(/[\p{L}\p{M}\p{N}._:'-]+/gu)?.join(" ") ?? "";
  const short = [...kept].slice(0, MAX_PART).join("");
  return short === text ? text : `${short} ~${mark(text)}`.trim();
}

function parts(texts: string[]): string {
  const shown = texts.toSorted().map(part).join(" + ");
  return texts.length > 3 ? `${texts.length} ~${mark(shown)}` : shown;
}

/** An upload may name a server by its URL, whose every part but the host can hold a credential. */
function serverNames({ servers }: RunTarget): string[] {
  return servers.map(({ name }) =>
    name.replace(/[a-z][a-z\d+.-]{0,30}:\/\/(?:[^\s/]*@)?([^\s/?#]*)\S*/gi, "$1"),
  );
}

/** The servers by name. Their addresses stay on the hub: a tunnel's is a secret by itself. */
export function testedText(target: RunTarget): string {
  return (serverNames(target).join(" + ") || "not recorded") + (target.host ? `, as ${target.host}` : "");
}

/** How the names of a suite's checks begin. `unique` tells it from another suite of the same name. */
export function suiteCheckName(suiteName: string, unique?: string): string {
  return `mcp-verdict / ${part(suiteName)}${unique ? ` [${mark(unique)}]` : ""}`;
}

/** Runs share a name only if they ask the same question, since GitHub counts only the latest of a name. */
export function checkName(suite: string, target: RunTarget, variation: RunVariation): string {
  const { uploaded, inference = "live", caseIds, models, passCriteria, importApprovals = [] } = variation;
  const approved = [...new Set(importApprovals.map(({ caseId }) => caseId))];
  const qualifiers = [
    target.host && `as ${part(target.host)}`,
    uploaded && "uploaded",
    inference !== "live" && inferenceWord(inference),
    caseIds && `partial: ${parts([...new Set(caseIds)])}`,
    variation.rowLines && `rows: ${parts([...new Set(variation.rowLines.join().split(","))])}`,
    models && `model: ${parts(models.map((model) => model.replaceAll("/", ":")))}`,
    variation.iterationOverride && `iterations: ${variation.iterationOverride}`,
    passCriteria && `pass rate: ${passCriteria.minimumPassRate}%`,
    ...checkNameParts(variation),
    approved.length > 0 && `approved: ${parts(approved)}`,
  ].filter(Boolean);
  const name = [suite, parts(serverNames(target))].filter(Boolean).join(" / ");
  const whole = qualifiers.length > 0 ? `${name} (${qualifiers.join(", ")})` : name;
  const letters = [...whole];
  return letters.length > MAX_NAME ? `${letters.slice(0, MAX_NAME - 10).join("")} ~${mark(whole)}` : whole;
}
