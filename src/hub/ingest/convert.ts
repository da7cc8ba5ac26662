import { TRACE_TEXT_LIMIT, type UploadedResult } from "../../cloud/wire/ingest.js";
import type { IterationResult } from "../../core/case-result.js";
import { type Cost, sumCosts } from "../../core/cost.js";
import { sha256 } from "../../core/hash.js";
import { canonicalJson } from "../../core/json.js";
import { callsOf, type Entry, repliesOf, sumUsage } from "../../core/transcript.js";
import { priceOf, usdOf } from "../../models/cost/prices.js";
import { shownTranscript } from "../../record/shown-transcript.js";
import { idOfName, lostTrial, UNKNOWN_MODEL } from "../../record/without-file.js";
import { failedScores } from "../../report/outcomes.js";
import { mayCountAsFailure } from "../../verdict/bounds.js";
import type { NewIteration } from "./rows.js";
import { safe, uploadRedactor } from "./safe-text.js";
import { scoresOf } from "./scores.js";
import { entriesOfTrace, parseArguments, spansInCategory } from "./trace.js";

const ERROR_LIMIT = 2000;

export interface Converted extends NewIteration {
  /** It was not measured, and nobody said that the run can do without it. `barsPass` if no pass rate makes up for that. */
  open?: "countsAsFailure" | "barsPass";
  /** Whether its outcome follows from its scores. Undefined without scores. */
  consistent?: boolean;
}

function caseIdOf({ caseId, externalCaseId, caseTitle }: UploadedResult): string {
  const given = caseId || externalCaseId;
  return given && /^[\w-]{1,128}$/.test(given) ? given : idOfName(given || caseTitle);
}

/** As `provider/model`. The older clients name the model in their spans only. */
function modelOf({ provider, model, trace }: UploadedResult): Pick<NewIteration, "provider" | "model"> {
  const name = model || spansInCategory(trace, "llm")[0]?.modelId;
  if (typeof name !== "string" || !name) return { provider: provider || UNKNOWN_MODEL, model: UNKNOWN_MODEL };
  const whole = safe(provider && !name.startsWith(`${provider}/`) ? `${provider}/${name}` : name, 300);
  return { provider: provider || (/^([^/]+)\//.exec(whole)?.[1] ?? UNKNOWN_MODEL), model: whole };
}

/** Call by call where the trace allows it, since a price can depend on the size of one call. */
function costOf(
  model: string,
  entries: Entry[],
  { input, output, total }: IterationResult["tokens"],
): Cost | null {
  if (total === 0) return null;
  // A bare total cannot be priced.
  const price = input + output > 0 ? priceOf(model) : undefined;
  const replies = repliesOf(entries);
  const counted = sumUsage(replies.map(({ usage }) => usage));
  if (price && counted.input === input && counted.output === output) {
    const usages = replies.map(({ usage }) => sumUsage([usage]));
    return sumCosts(usages.map((tokens) => ({ calls: 1, tokens, usd: usdOf(tokens, price) })));
  }
  const tokens = { input, output, cacheRead: 0, cacheWrite: 0 };
  return { calls: Math.max(1, replies.length), tokens, usd: usdOf(tokens, price) };
}

function tokensOf({ tokens }: UploadedResult): IterationResult["tokens"] {
  const [input, output] = [tokens?.input ?? 0, tokens?.output ?? 0];
  return { input, output, total: tokens?.total || input + output };
}

function callsIn(calls: NonNullable<UploadedResult["actualToolCalls"]>): IterationResult["toolCalls"] {
  return calls.map((call) => ({
    toolName: safe(call.toolName, 200),
    ...uploadRedactor.value(parseArguments(call.arguments)),
  }));
}

function openness(cause: unknown, excused: unknown): Converted["open"] {
  if (!cause || cause === "skipped" || excused === true) return undefined;
  return mayCountAsFailure(cause) && excused !== false ? "countsAsFailure" : "barsPass";
}

/** An uploaded result in the shape of a hosted run's iteration. */
export function convert(uploaded: UploadedResult): Converted {
  const { passed, error, errorDetails, externalIterationId, isNegativeTest, expectedOutput } = uploaded;
  const metadata = uploaded.metadata ?? {};
  const { scores, judges, hash, unscored } = scoresOf(metadata);
  const blamed = failedScores({ scores }).length > 0;
  // Other clients send a scorer's outage as a pass or a failure. Beside a gating score that failed, it changes nothing.
  const stated = metadata.unmeasured || (unscored && "scorer");
  const cause = stated === "scorer" && blamed ? undefined : stated;
  const entries = shownTranscript(entriesOfTrace(uploaded), uploadRedactor, TRACE_TEXT_LIMIT);
  const said = safe([error, errorDetails].filter(Boolean).join("\n"), ERROR_LIMIT);
  const open = openness(cause, metadata.excused);
  const result: NewIteration["result"] = {
    ...(cause ? lostTrial(cause) : { status: "completed" }),
    ...(cause
      ? {
          error:
            said || (cause === "skipped" ? "The test was skipped." : (unscored ?? "It was not measured.")),
        }
      : { taskVerdict: passed && !blamed ? "passed" : "failed" }),
    ...(cause && !open ? { excused: true } : {}),
    toolCalls: callsIn(uploaded.actualToolCalls ?? callsOf(entries)),
    policyBlocks: [],
    scores,
    durationMs: uploaded.durationMs ?? 0,
    tokens: tokensOf(uploaded),
    ...(entries.length > 0 && { transcript: entries }),
  };
  const consistent = cause ? true : scores.length > 0 ? !(passed && blamed) : undefined;
  // Every view finds a failure's reason in its scores.
  if (!cause && !passed && !blamed) {
    const reason = said || "It was uploaded as failed, without a reason.";
    scores.push({ scorerId: "uploaded", role: "gating", status: "scored", passed: false, reason });
  }
  const expectedToolCalls = callsIn(uploaded.expectedToolCalls ?? []);
  // The query is left out: a test may make it up anew for each iteration.
  const asked = [hash, expectedToolCalls, uploaded.matchOptions, isNegativeTest ?? false, expectedOutput];
  const model = modelOf(uploaded);
  return {
    externalId: externalIterationId ?? undefined,
    caseId: caseIdOf(uploaded),
    title: safe(uploaded.caseTitle, 1000),
    ...model,
    expectedToolCalls,
    definition: { hash: sha256(canonicalJson(asked)).slice(0, 32), judges },
    result,
    cost: costOf(model.model, entries, result.tokens),
    untimed: typeof uploaded.durationMs !== "number",
    open,
    consistent,
  };
}
