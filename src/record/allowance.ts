import { sum } from "../core/lists.js";
import type { Outcome } from "../core/outcome.js";
import { Redactor } from "../core/redact.js";
import type { Entry, StateEntry } from "../core/transcript.js";
import type { VerifyStart } from "../grading/end-state.js";
import type { Tools } from "../grading/evidence.js";
import type { Attempt, IterationKey } from "./record.js";
import { shownTranscript } from "./shown-transcript.js";

/** Characters of each text that is not kept whole. Passes are many and seldom read. */
const TEXT_LIMIT = { passed: 2000, other: 20_000 };
/** Characters of results that a run keeps whole: for each case's first iteration that did not pass, its later ones, and its first pass. */
const WHOLE = { first: 32_000_000, later: 8_000_000, passed: 8_000_000 };

/** For text that has been through a redactor. */
export const REDACTED_ALREADY: Redactor = Object.assign(new Redactor(), {
  text: (text: string): string => text,
  value: <T>(value: T): T => value,
});

/** About the length of its JSON, which would be a second copy of a large result. */
function charactersIn(value: unknown): number {
  if (typeof value === "string") return value.length + 2;
  if (typeof value !== "object" || value === null) return 4;
  let size = 2;
  for (const [key, item] of Object.entries(value)) size += key.length + 2 + charactersIn(item);
  return size;
}

/** Decides how much of each transcript a report holds, so that memory does not grow with the size of results. */
export class TranscriptAllowance {
  readonly #left = { ...WHOLE };
  readonly #cases = new Set<string>();

  constructor(private readonly passedLimit = TEXT_LIMIT.passed) {}

  show(key: IterationKey, outcome: Outcome, entries: readonly Entry[], redactor = REDACTED_ALREADY): Entry[] {
    return shownTranscript(entries, redactor, this.#limit(key, outcome, entries));
  }

  #limit({ caseId, variant }: IterationKey, outcome: Outcome, entries: readonly Entry[]): number {
    const passed = outcome === "passed";
    const id = `${caseId} ${variant} ${passed}`;
    const isRepeat = this.#cases.has(id);
    if (passed && isRepeat) return this.passedLimit;
    const pool = passed ? "passed" : isRepeat ? "later" : "first";
    const size = sum(entries.map((entry) => ("outcome" in entry ? charactersIn(entry.outcome) : 0)));
    if (size > this.#left[pool]) return passed ? this.passedLimit : TEXT_LIMIT.other;
    this.#left[pool] -= size;
    this.#cases.add(id);
    return WHOLE[pool];
  }
}

/** A tool's name is never rewritten, and one that is offered stays the same object as in the catalog. */
export function redactedTools({ tools, catalog }: Tools, redactor: Redactor): Tools {
  const safe = new Map(
    catalog.map((tool) => [tool, { ...redactor.value(tool), server: tool.server, name: tool.name }]),
  );
  return { tools: tools.flatMap((tool) => safe.get(tool) ?? []), catalog: [...safe.values()] };
}

function redactedStart({ before, first, ...step }: VerifyStart, redactor: Redactor): VerifyStart {
  const safe = (read: StateEntry): StateEntry =>
    shownTranscript([read], redactor, Number.POSITIVE_INFINITY)[0] as StateEntry;
  return {
    ...step,
    before: before && safe(before),
    first: first && {
      before: first.before && safe(first.before),
      after: safe(first.after),
      writes: first.writes.map((call) => ({ ...call, arguments: redactor.value(call.arguments) })),
    },
  };
}

/** All that grading reads of an attempt, safe to store. */
export function redactedAttempt(attempt: Attempt, redactor: Redactor): Attempt {
  const { entries, tools, interruption, earlyEnd, cleanUpError, interference } = attempt;
  // While the list is the first one, a call's tool can be found there.
  const kept = tools
    ? entries
    : entries.map((entry) => (entry.kind === "call" ? { ...entry, tool: undefined } : entry));
  return {
    ...attempt,
    entries: shownTranscript(kept, redactor, Number.POSITIVE_INFINITY),
    tools: tools && redactedTools(tools, redactor),
    interruption: interruption && { ...interruption, error: redactor.text(interruption.error) },
    earlyEnd: earlyEnd?.failure ? redactor.value(earlyEnd) : earlyEnd,
    cleanUpError: cleanUpError && redactor.text(cleanUpError),
    verifyStarts: attempt.verifyStarts?.map((start) => redactedStart(start, redactor)),
    interference: interference && { ...interference, error: redactor.text(interference.error) },
  };
}
