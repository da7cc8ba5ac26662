import { groupsByKey } from "../core/lists.js";
import { resultOf } from "../core/outcome-text.js";
import { listSome } from "../core/text.js";
import type { ToolDefinition } from "../core/tools.js";
import type { CallEntry, Entry, RequestedCall } from "../core/transcript.js";
import type { Finding } from "./finding.js";
import type { StepTraits } from "./step-traits.js";

/** An entry with its position in the transcript. */
export type Placed<T extends Entry = Entry> = T & { at: number };
export type Call = Placed<CallEntry>;

export interface Tools {
  /** Offered to the model. */
  tools: readonly ToolDefinition[];
  /** Everything the servers listed. */
  catalog: readonly ToolDefinition[];
}

export interface CustomFindings {
  /** What the user's functions said, by their assertion. They run before grading, which does not wait. */
  customFindings?: ReadonlyMap<object, Finding>;
}

/** What one assertion may look at. */
export interface Evidence extends Tools, CustomFindings {
  entries: readonly Placed[];
  /** Without the calls that the tool policy blocked, with invalid ones: what a prohibition counts. */
  calls: readonly Call[];
  /** The calls that were not refused: what a requirement counts. */
  sent: readonly Call[];
  /** The conversation went on after these entries. */
  partial: boolean;
  /** It is for a check under `not`. */
  isNegated: boolean;
  /** Says which calls were left out, when some were. */
  leftOut?: string;
  /** The same stretch with every result, for a check that limits as well as requires. */
  withAllResults(): Evidence;
  /** The same stretch in another view. */
  seenAs(view: View): Evidence;
  /** The same stretch for a check under `not`, where a requirement is a prohibition and the other way round. */
  negated(): Evidence;
}

/**
 * Which calls a check sees. `choices`: the model's, when the case has a model. `outcomes`: those that can meet a
 * requirement on results. `results`: all. Those two leave out a call that is unsent, or lost in an outage.
 * `turn`: as `choices`, but before a step only those since the last prompt.
 */
export type View = "choices" | "turn" | "outcomes" | "results";

export function isOnChoices(view: View): boolean {
  return view === "choices" || view === "turn";
}

/** The evidence before a given step, or all of it for `undefined`. */
export type EvidenceOf = (view: View, before?: number) => Evidence;

interface Filter {
  keeps(entry: Entry): boolean;
  why: string;
}

function filterOf(view: View, steps: readonly StepTraits[], before: number | undefined): Filter | undefined {
  if (view === "results") return undefined;
  const lastPrompt = steps.slice(0, before).findLastIndex(({ asksModel }) => asksModel);
  if (view === "turn" && before !== undefined && lastPrompt > 0) {
    return {
      keeps: (entry) => entry.kind !== "call" || (entry.origin === "model" && entry.step >= lastPrompt),
      why: "Only the model's calls for this prompt count.",
    };
  }
  if (isOnChoices(view)) {
    const keeps = (entry: Entry): boolean => entry.kind !== "call" || entry.origin === "model";
    return steps.some(({ asksModel }) => asksModel)
      ? { keeps, why: "Only the model's own calls count." }
      : undefined;
  }
  const isOutcome = ({ kind }: Entry): boolean => kind === "call" || kind === "render";
  const earlier = steps.slice(0, before);
  const last = earlier.findLastIndex(({ onlyLooks }) => !onlyLooks);
  const previous = earlier[last];
  if (before !== undefined && previous?.setsScene) {
    return {
      keeps: (entry) => !isOutcome(entry) || entry.step === last,
      why: `Only the ${previous.kind} step just before it counts.`,
    };
  }
  const scene = earlier.find(({ setsScene }) => setsScene);
  if (!scene) return undefined;
  return {
    keeps: (entry) => !isOutcome(entry) || entry.step > lastPrompt || !steps[entry.step]?.setsScene,
    why: `A ${scene.kind} step before a prompt only sets the scene, and does not count.`,
  };
}

const OPPOSITES: Partial<Record<View, View>> = { outcomes: "results", results: "outcomes" };

/** A call that the case forbade was the model's choice all the same. */
function asProhibitionSees(entry: Placed): Placed {
  const isForbidden = entry.kind === "call" && entry.outcome.kind === "blocked" && !blockedByPolicy(entry);
  return isForbidden ? { ...entry, outcome: { kind: "unsent" } } : entry;
}

/** `steps` are those of the case, in order. */
export function collectEvidence(
  transcript: readonly Entry[],
  { tools, catalog, customFindings }: Tools & CustomFindings,
  steps: readonly StepTraits[] = [],
): EvidenceOf {
  const placed = transcript.map((entry, at): Placed => ({ ...entry, at }));
  const collect = (asked: View, before: number | undefined, isNegated: boolean): Evidence => {
    const view = (isNegated && OPPOSITES[asked]) || asked;
    const all = isNegated ? placed.map(asProhibitionSees) : placed;
    const soFar = before === undefined ? all : all.filter(({ step }) => step < before);
    const usable = isOnChoices(view) ? soFar : soFar.filter((entry) => !isUnanswered(entry));
    const filter = filterOf(view, steps, before);
    const entries = filter ? usable.filter(filter.keeps) : usable;
    const calls = entries.filter((entry): entry is Call => entry.kind === "call" && !blockedByPolicy(entry));
    return {
      entries,
      calls,
      sent: calls.filter(wasAccepted),
      partial: soFar.length < placed.length,
      isNegated,
      leftOut: entries.length < usable.length ? filter?.why : undefined,
      withAllResults: () => evidenceOf("results", before),
      seenAs: (other) => evidenceOf(other, before, isNegated),
      negated: () => evidenceOf(asked, before, !isNegated),
      customFindings,
      tools,
      catalog,
    };
  };
  const known = new Map<string, Evidence>();
  const evidenceOf = (view: View, before?: number, isNegated = false): Evidence => {
    const key = `${view} ${before} ${isNegated}`;
    const evidence = known.get(key) ?? collect(view, before, isNegated);
    known.set(key, evidence);
    return evidence;
  };
  return evidenceOf;
}

function isUnanswered(entry: Entry): boolean {
  return entry.kind === "call" && (entry.outcome.kind === "lost" || entry.outcome.kind === "unsent");
}

/** A call that the case forbids is not sent either, but the attempt counts against the model. */
export function blockedByPolicy({ outcome }: CallEntry): boolean {
  return outcome.kind === "blocked" && outcome.reason !== "forbiddenByCase";
}

/** A call that the reader sees in the transcript may be just the one that did not count. */
export function withLeftOut(finding: Finding, { leftOut }: Evidence): Finding {
  if (finding.outcome !== "fail" || !finding.missing || !leftOut) return finding;
  return { ...finding, reason: `${finding.reason} ${leftOut}` };
}

/** Neither invalid nor blocked. It may be mocked or graded unsent, which `reachedServer` leaves out. */
export function wasAccepted({ outcome }: CallEntry): boolean {
  return outcome.kind !== "invalid" && outcome.kind !== "blocked";
}

export function isToolError({ outcome }: CallEntry): boolean {
  return resultOf(outcome).isError === true;
}

/** The items of one tool, or all of them when none is named. */
export function inScope<T extends { toolName: string }>(
  items: readonly T[],
  toolName?: string,
): readonly T[] {
  return toolName === undefined ? items : items.filter((item) => item.toolName === toolName);
}

export function namesOf(calls: readonly Call[]): string {
  return calls.length === 0 ? "no calls" : listSome(calls.map((call) => call.toolName));
}

export function argumentsOf(call: RequestedCall): unknown {
  return call.rawArguments ?? call.arguments;
}

const indexes = new WeakMap<readonly ToolDefinition[], Map<string, ToolDefinition[]>>();

function findIn(
  tools: readonly ToolDefinition[],
  { toolName, server }: CallEntry,
): ToolDefinition | undefined {
  let index = indexes.get(tools);
  if (!index) {
    index = groupsByKey(tools, ({ name }) => name);
    indexes.set(tools, index);
  }
  return index.get(toolName)?.find((tool) => server === undefined || tool.server === server);
}

/** The tool behind a call. Steps and widgets may call one that the model was not offered. */
export function toolOf(call: CallEntry, { tools, catalog }: Tools): ToolDefinition | undefined {
  return call.tool ?? findIn(tools, call) ?? findIn(catalog, call);
}
