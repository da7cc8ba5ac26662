export interface PairedTries {
  passed: number;
  failed: number;
  /** Planned and not measured. */
  lost: number;
}

export const PAIRED_FINDINGS = ["better", "worse", "cannotTell"] as const;

export interface PairedResult {
  finding: (typeof PAIRED_FINDINGS)[number];
  /** The variant's pass rate minus the server's own, averaged over `units`. From -1 to 1. */
  difference: number;
  /** It holds 0 exactly when the finding is `cannotTell`, and allows for any result of a lost iteration. */
  interval: [number, number];
  /** Of the interval: 0.95, and more with several comparisons. */
  level: number;
  /** Cases or rows that were measured on both sides, and how many of them went up and down. */
  units: number;
  improved: number;
  worsened: number;
}

/** One side of a comparison. */
export interface VariantSide extends PairedTries {
  /** Averaged over the cases and rows, as `difference` is. `null` if none was measured on both sides. */
  rate: number | null;
  /** For each measured iteration: the tokens of its model, and how often that was asked. */
  tokens: number | null;
  steps: number | null;
}

/** A case, or a row of one, on both sides. */
export interface VariantUnit {
  caseId: string;
  title: string;
  /** The row's file and line. */
  row?: string;
  base: PairedTries;
  variant: PairedTries;
}

/** A variant against the server as it is, under one model. */
export interface VariantComparison extends PairedResult {
  model: string;
  base: VariantSide;
  variant: VariantSide;
  /** Those whose rate moved, the furthest first. */
  changed: VariantUnit[];
}

/** A variant as a record names it. */
export interface VariantFacts {
  name: string;
  file?: string;
  /** The sha256 of its wording. */
  hash: string;
  /** In words, such as `search (description)`. */
  changes: string[];
}
