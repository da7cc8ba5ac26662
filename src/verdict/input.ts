import { CASE_ID } from "../core/case-id.js";
import type { CaseRuling, ExecutionVariant, Trial, ValiditySettings } from "../core/decision.js";
import { RunError } from "../core/errors.js";
import { toJson } from "../core/exact-json.js";
import { sum } from "../core/lists.js";

/** One case under one model. Configured trials that are missing from `trials` count as not attempted. */
export interface DecisionRow {
  caseId: string;
  executionVariant?: ExecutionVariant | undefined;
  configuredTrials: number;
  passThreshold: number;
  ruling?: CaseRuling;
  knownFailure?: boolean;
  /** One with a `count` stands for that many. */
  trials: readonly (Trial & { count?: number })[];
}

export interface DecisionInput {
  rows: readonly DecisionRow[];
  validity: ValiditySettings;
  minPassRate?: number;
}

/** Those of an uploaded run. Suite files and evals as code have lower limits of their own. */
export const MAX_ROWS = 1_000_000;
export const MAX_TRIALS = 1_000_000;

export function refuseInput(cause: string): never {
  throw new RunError({
    code: "DECISION_INVALID",
    category: "integrity",
    phase: "reporting",
    message: `No verdict can be decided: ${cause}.`,
  });
}

/** Refuses settings and rows that the policy has no meaning for. Trials are checked as they are counted. */
export function checkInput({ rows, validity, minPassRate = 0 }: DecisionInput): void {
  checkSettings(validity);
  if (!isFraction(minPassRate)) refuseInput(`minPassRate is ${minPassRate}, not a number from 0 to 1`);
  if (rows.length === 0) refuseInput("there are no cases");
  if (rows.length > MAX_ROWS) refuseInput(`there are ${rows.length} rows, and the limit is ${MAX_ROWS}`);

  const hasVariants = new Map<string, boolean>();
  const identities = new Set<string>();
  for (const row of rows) {
    checkRow(row);
    const { caseId, executionVariant: variant } = row;
    if (hasVariants.get(caseId) === !variant)
      refuseInput(`case ${caseId} has rows with and without a variant`);
    hasVariants.set(caseId, Boolean(variant));
    const identity = toJson([caseId, variant?.model, variant?.provider ?? ""]);
    if (identities.has(identity)) refuseInput(`case ${caseId} appears twice under the same model`);
    identities.add(identity);
  }
}

function checkSettings({ minEligibleTrials, ...rates }: ValiditySettings): void {
  if (minEligibleTrials !== undefined && !isCount(minEligibleTrials, Number.MAX_SAFE_INTEGER)) {
    refuseInput(`minEligibleTrials is ${minEligibleTrials}, not a whole number of 1 or more`);
  }
  for (const [name, value] of Object.entries(rates)) {
    if (name !== "minCompletionRate" && name !== "maxEvaluatorErrorRate") {
      refuseInput(`${toJson(name)} is not a validity setting`);
    }
    if (value !== undefined && !isFraction(value))
      refuseInput(`${name} is ${value}, not a number from 0 to 1`);
  }
}

function checkRow({ caseId, executionVariant, configuredTrials, passThreshold, trials }: DecisionRow): void {
  if (typeof caseId !== "string" || !CASE_ID.test(caseId)) {
    refuseInput(`case id ${toJson(caseId)} is not 1 to 128 letters, digits, "_" or "-"`);
  }
  if (executionVariant) {
    const { model, provider } = executionVariant;
    if (!isLabel(model) || (provider && !isLabel(provider))) {
      refuseInput(`the model or provider of case ${caseId} is not 1 to 200 characters long`);
    }
  }
  if (!isCount(configuredTrials, MAX_TRIALS)) {
    refuseInput(`case ${caseId} has ${configuredTrials} configured trials, not 1 to ${MAX_TRIALS}`);
  }
  const given = sum(trials.map(({ count = 1 }) => count));
  if (given > configuredTrials) {
    refuseInput(`case ${caseId} has ${given} trials, more than the ${configuredTrials} configured`);
  }
  if (!isFraction(passThreshold)) {
    refuseInput(`the threshold of case ${caseId} is ${passThreshold}, not a number from 0 to 1`);
  }
}

function isCount(value: number, most: number): boolean {
  return Number.isInteger(value) && value >= 1 && value <= most;
}

function isFraction(value: unknown): boolean {
  return typeof value === "number" && value >= 0 && value <= 1;
}

function isLabel(value: unknown): boolean {
  return typeof value === "string" && value.length >= 1 && value.length <= 200;
}
