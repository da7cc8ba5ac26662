import { InvalidArgumentError } from "commander";
import type { IterationCount } from "../../core/iteration-count.js";

type Parse<Value> = (text: string) => Value;

const WHOLE = /^\d+$/;
const DECIMAL = /^\d*\.?\d+$/;

/** Reads a number that is written as `form` says and that `fits`. `wanted` is what its error asks for. */
function numberThat(form: RegExp, fits: (value: number) => boolean, wanted: string): Parse<number> {
  return (text) => {
    const value = Number(text.replace(/[$%]/, ""));
    if (form.test(text) && fits(value)) return value;
    throw new InvalidArgumentError(`Give ${wanted}.`);
  };
}

export const wholeNumber = numberThat(WHOLE, () => true, "a whole number, with no unit");
export const positiveInteger = numberThat(
  WHOLE,
  (value) => value > 0,
  "a whole number above 0, with no unit",
);

export function between(least: number, most: number): Parse<number> {
  const fits = (value: number): boolean => value >= least && value <= most;
  return numberThat(WHOLE, fits, `a whole number from ${least} to ${most}, with no unit`);
}

export function autoOrUpTo(most?: number): Parse<IterationCount> {
  const fits = (value: number): boolean => value > 0 && value <= (most ?? value);
  const count = numberThat(WHOLE, fits, `auto, or a whole number ${most ? `from 1 to ${most}` : "above 0"}`);
  return (text) => (text === "auto" ? text : count(text));
}

export const milliseconds = numberThat(DECIMAL, Number.isFinite, "milliseconds, 0 or more, with no unit");
export const score = numberThat(DECIMAL, (value) => value <= 1, "a score from 0 to 1, such as 0.8");
export const dollars = numberThat(
  /^\$?\d*\.?\d+$/,
  (value) => value > 0,
  "an amount of US dollars above 0, such as 0.50",
);

const PERCENT = /^\d*\.?\d+%?$/;
export const percentage = numberThat(PERCENT, (value) => value <= 100, "a percentage from 0 to 100");
/** 0.8, as a suite file would say it, would let nearly anything pass. */
export const passRate = numberThat(
  PERCENT,
  (value) => value === 0 || (value >= 1 && value <= 100),
  "a percentage from 0 to 100, such as 80, and not a fraction",
);

export function filled(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is blank.");
  return text.trim();
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
