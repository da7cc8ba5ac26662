/** In place of a tool's name, in a row and in a report. */
export const NO_CALL = "no call";

/** How a model chose among tools, over the first tries of the rows that each expect one tool, or no call. */
export interface ToolChoice {
  /** The rows that were measured, and those in which the expected tool was called, with whatever arguments. */
  rows: number;
  correct: number;
  accuracy: number;
  /** Wilson's, at 95%. */
  interval: [number, number];
  /** Every tool that was expected or chosen, by name. */
  tools: ToolFigures[];
  /** The cells of the confusion matrix that are not 0, the largest first. Null stands for no call. */
  matrix: { expected: string | null; chosen: string | null; count: number }[];
}

export interface ToolFigures {
  name: string;
  /** In how many rows. */
  expected: number;
  chosen: number;
  correct: number;
  /** `correct / chosen` and `correct / expected`. Null where that is 0 / 0. */
  precision: number | null;
  recall: number | null;
}
