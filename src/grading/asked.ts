import { toJson } from "../core/exact-json.js";
import type { Redactor } from "../core/redact.js";
import { textExcerpt } from "./excerpt.js";
import type { CaseScorer } from "./scorers.js";

const MAX_LINE = 240;

/** `toolCalledWith toolName: read_note, args: {"id":7}`. */
function line(type: string, fields: object = {}): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const shown = (value: unknown): string =>
    typeof value === "string" && /^[\w.-]+$/.test(value) ? value : toJson(value);
  return `${type} ${given.map(([key, value]) => `${key}: ${shown(value)}`).join(", ")}`.trimEnd();
}

/** What a scorer asks for, in the words of the suite file: a line for each assertion, with its type first. */
function askedBy(scorer: CaseScorer): string[] {
  switch (scorer.kind) {
    case "completion":
      return [];
    case "toolMatch":
      return [
        ...(scorer.negative ? ["isNegativeTest"] : []),
        ...scorer.expected.map(({ toolName, args }) => line("toolCalledWith", { toolName, ...args })),
      ];
    case "assertion": {
      const { type, role: _role, severity: _severity, evaluator: _evaluator, ...fields } = scorer.assertion;
      return [line(type, fields)];
    }
    case "widget": {
      const { kind, ...fields } = scorer.assertion;
      return [line(kind, fields)];
    }
    case "verify":
      return [line("verify", scorer.check)];
    case "interaction":
      return [line("interact", { step: scorer.step + 1 })];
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
