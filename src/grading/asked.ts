import type { Redactor } from "../core/redact.js";
import { textExcerpt } from "./excerpt.js";
import type { CaseScorer } from "./scorers.js";
import { askedLine, checkLine } from "./wording.js";

const MAX_LINE = 240;

/** What a scorer asks for, in the words of the suite file: a line for each assertion, with its type first. */
function askedBy(scorer: CaseScorer): string[] {
  switch (scorer.kind) {
    case "completion":
      return [];
    case "toolMatch":
      return [
        ...(scorer.negative ? ["isNegativeTest"] : []),
        ...scorer.expected.map(({ toolName, args }) => checkLine("toolCalledWith", { toolName, ...args })),
      ];
    case "assertion":
      return [askedLine(scorer.assertion)];
    case "widget": {
      const { kind, ...fields } = scorer.assertion;
      return [checkLine(kind, fields)];
    }
    case "verify":
      return [checkLine("verify", scorer.check)];
    case "interaction":
      return [checkLine("interact", { step: scorer.step + 1 })];
    case "questions":
      return [`expectedQuestions ${scorer.expected}`];
  }
}

/** Every iteration of a case shares the one string, until the run learns of another secret. */
const known = new WeakMap<CaseScorer, { text: string; redactor: Redactor; secrets: number }>();

/** `askedBy` as a score holds it: redacted and cut. */
export function askedText(scorer: CaseScorer, redactor: Redactor): string {
  const secrets = redactor.known.size;
  const earlier = known.get(scorer);
  if (earlier?.redactor === redactor && earlier.secrets === secrets) return earlier.text;
  const text = askedBy(scorer)
    .map((each) => textExcerpt(each, MAX_LINE, redactor))
    .join("\n");
  known.set(scorer, { text, redactor, secrets });
  return text;
}
