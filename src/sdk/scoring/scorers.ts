import { usageError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { sha256 } from "../../core/hash.js";
import { canonicalJson } from "../../core/json.js";
import type { ScorerRole } from "../../core/scores.js";
import type { Entry } from "../../core/transcript.js";
import { askJudge } from "../../engine/index.js";
import { roleOf } from "../../grading/assertions.js";
import { JUDGE_SYSTEM, type JudgeSettings, judgePrompt } from "../../grading/judge.js";
import { readVerdict } from "../../grading/judge-reply.js";
import { DEFAULTS } from "../../options/settings.js";
import { checkShape } from "../check-options.js";
import { causeOfFailure, ModelAccess } from "../runner/model-access.js";
import { anyOf, Scope } from "../scope.js";
import { redactor } from "../secrets.js";
import type { Fault, ModelSource } from "../types.js";
import {
  ASSERTION,
  type AssertionScorer,
  assertionOf,
  gradePredicate,
  observedIn,
} from "./grade-predicate.js";
import type { IterationTranscript, Predicate } from "./predicate-types.js";
import type {
  ResolvedScoreDefinition,
  ScoreDefinition,
  Scorer,
  ScorerContext,
  ScorerErrorPolicy,
} from "./scorer-types.js";

export const SCORER_TIMEOUT_MS = 60_000;

/** With nothing to look at, "no tool was called" would always hold. */
export const NO_PROMPT: Fault = {
  cause: "setup",
  message: "The test sent no prompt to check. Call run() on the executor that it is given.",
};

export interface JudgeScorerOptions extends ModelSource {
  /** Its name in reports, gates and recordings. */
  id: string;
  /** Criteria, each a sentence. Give this or `prompt`. */
  rubric?: string[];
  /** How to grade, in your own words. */
  prompt?: string;
  /** The lowest score that passes. Default 0.7. */
  threshold?: number;
  /** Default `advisory`. */
  role?: ScorerRole;
  /** If it gives no score. Default `fail` for a gating judge, else `ignore`. */
  onError?: ScorerErrorPolicy;
  /** If it is skipped. Default `fail` for a gating judge, else `ignore`. */
  onSkipped?: ScorerErrorPolicy;
  /** Default 60000. */
  timeoutMs?: number;
  /** A name for people. */
  label?: string;
  /** Default "1". */
  scorerVersion?: string;
}

export function hashJson(value: unknown): string {
  return sha256(canonicalJson(value));
}

export function resolveDefinition(definition: ScoreDefinition): ResolvedScoreDefinition {
  const usual = definition.role === "gating" ? "fail" : "ignore";
  return { ...definition, onError: definition.onError ?? usual, onSkipped: definition.onSkipped ?? usual };
}

/** Equal for two definitions that score alike, whatever their labels. */
export function definitionHash(definition: ScoreDefinition): string {
  return hashJson({ ...resolveDefinition(definition), label: undefined });
}

/** The definition of a check that passes or fails, and asks for `meaning`. */
export function checkDefinition(
  scorerId: string,
  meaning: unknown,
  role: ScorerRole = "gating",
): ScoreDefinition {
  const implementationHash = hashJson(meaning);
  return {
    scorerId,
    idSource: "generated",
    scorerVersion: "1",
    implementationHash,
    deterministic: true,
    passThreshold: 1,
    role,
  };
}

function requirePrompt(transcript: IterationTranscript): void {
  if (observedIn(transcript).entries.length > 0) return;
  Scope.current?.note(NO_PROMPT);
  throw new Error(NO_PROMPT.message);
}

/** A predicate under an id of your own, which a gate can name. */
export function predicateScorer(
  predicate: Predicate,
  { id, role }: { id?: string; role?: ScorerRole } = {},
): Scorer {
  const assertion = assertionOf(role === "advisory" ? { ...predicate, role } : predicate);
  const scorerId = id ?? `predicate:${assertion.type}#${hashJson(predicate).slice(0, 8)}`;
  const definition = checkDefinition(scorerId, predicate, role ?? roleOf(assertion));
  const scorer: AssertionScorer = {
    [ASSERTION]: assertion,
    definition: id === undefined ? definition : { ...definition, idSource: "explicit" },
    score({ transcript }) {
      requirePrompt(transcript);
      const { passed, reason, unmeasured } = gradePredicate(transcript, assertion);
      if (unmeasured) throw new Error(reason);
      return { kind: "scored", value: Number(passed), rationale: reason };
    },
  };
  return scorer;
}

function scenarioOf({ scenario, expectedToolCalls = [] }: ScorerContext): string {
  const facts = [
    scenario.title,
    scenario.isNegativeTest && "The assistant should call no tool.",
    expectedToolCalls.length > 0 && `Expected calls: ${toJson(expectedToolCalls)}`,
  ];
  return facts.filter(Boolean).join("\n");
}

const JUDGE_MODEL = Symbol("judge model");
type JudgeScorer = Scorer & { [JUDGE_MODEL]?: string };

/** The models of those scorers that `judgeScorer` made. */
export function judgeModelsOf(scorers: readonly Scorer[] = []): string[] {
  return scorers.flatMap((scorer: JudgeScorer) => scorer[JUDGE_MODEL] ?? []);
}

/** The judge of suite files, as a scorer. */
export function judgeScorer(options: JudgeScorerOptions): Scorer {
  checkShape("judgeScorer", options);
  const {
    id,
    model,
    rubric,
    prompt,
    threshold = 0.7,
    role = "advisory",
    timeoutMs = SCORER_TIMEOUT_MS,
  } = options;
  if ((rubric === undefined) === (prompt === undefined))
    throw usageError(`The judge "${id}" needs a rubric or a prompt.`, "Give exactly one of them.");
  const line = new ModelAccess(options);
  const setup = { system: JUDGE_SYSTEM, tools: [], maxOutputTokens: DEFAULTS.maxOutputTokens };
  const criteria = rubric?.map((label, at) => ({ id: `c${at + 1}`, label }));
  const instructions = prompt ?? "Score how fully the criteria are met.";
  const { onError, onSkipped, label, scorerVersion = "1" } = options;
  const scorer: JudgeScorer = {
    [JUDGE_MODEL]: line.route.effectiveModel,
    definition: {
      ...checkDefinition(id, [JUDGE_SYSTEM, instructions, criteria, model], role),
      idSource: "explicit",
      deterministic: false,
      passThreshold: threshold,
      scorerVersion,
      model,
      onError,
      onSkipped,
      label,
    },
    timeoutMs,
    async score(context, signal) {
      requirePrompt(context.transcript);
      const session = line.session(id);
      const judge = await session.open(setup);
      const settings: JudgeSettings = {
        role,
        threshold,
        model,
        rubric: { instructions, criteria },
        expectedOutput: context.expectedOutput,
        scenario: scenarioOf(context),
        pointer: id,
      };
      const conversation = { caseId: id, iterationNumber: 1, part: "judge" } as const;
      const judged = {
        entries: observedIn(context.transcript).entries,
        promptFor: (each: readonly Entry[]) => judgePrompt(settings, each, redactor),
      };
      const ask = (entries: readonly Entry[]): ReturnType<typeof judge.ask> =>
        judge.ask({ conversation, entries, judged, priority: 0, timeoutMs, signal: anyOf(signal) });
      const { score, entries, failure } = await askJudge(
        settings,
        judged.entries,
        { redactor, audience: "evals" },
        ask,
      );
      session.end(
        entries,
        failure ?? (score.status === "error" ? { cause: "other", message: score.reason ?? "" } : undefined),
      );
      const reply = entries.at(-1);
      if (score.value !== undefined && reply?.kind === "reply")
        return { kind: "scored", value: score.value, rationale: readVerdict(reply.text).value?.reason };
      const message = score.reason ?? "The judge gave no score.";
      if (failure) Scope.current?.note({ cause: causeOfFailure(failure.cause), message });
      throw new Error(message);
    },
  };
  return scorer;
}
