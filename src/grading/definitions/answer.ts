import * as z from "zod";
import { matchesAll } from "../../core/bounded.js";
import { isNumeric, toJson } from "../../core/exact-json.js";
import { text } from "../../core/fields.js";
import { jsonIn } from "../../core/json.js";
import { memberOf } from "../../core/json-pointer.js";
import type { Span } from "../../core/spans.js";
import { plural } from "../../core/text.js";
import type { Entry } from "../../core/transcript.js";
import { sumUsage } from "../../core/transcript.js";
import { contains, normalize, relativeDistance } from "../compare-text.js";
import { always, atLeastOne, caseSensitive, defineAssertion } from "../define.js";
import { type Finding, fail, lack, notMeasured, PASS } from "../finding.js";
import { forbiddenBy, nearestTo } from "../locate.js";
import { matchFinding, matchValue, truthOf } from "../matcher/match.js";
import { matcherSchema } from "../matcher/rules.js";
import { syntaxRules } from "../patterns.js";

const MAX_COMPARED = 100_000;

interface Answer<E> {
  /** Empty when there is none. */
  text: string;
  /** Why there is none. */
  absence?: string;
  entries: E[];
}

/** Words beside a tool call ("Let me look") are no answer: the model had not finished. */
export function answerIn<E extends Entry>({ entries }: { entries: readonly E[] }): Answer<E> {
  const reply = entries.findLast((entry): entry is E & { kind: "reply" } => entry.kind === "reply");
  if (!reply) return { text: "", absence: "There is no answer, because no prompt was sent.", entries: [] };
  if (reply.calls.length > 0) {
    const absence =
      "There is no answer, because the model was still calling tools when it reached the step limit.";
    return { text: "", absence, entries: [reply] };
  }
  if (reply.text.trim() !== "") return { text: reply.text, entries: [reply] };
  return {
    text: "",
    absence: "There is no answer, because the model's last reply was empty.",
    entries: [reply],
  };
}

function wrongAnswer(
  { text, absence, entries }: Answer<{ at: number }>,
  reason: string,
  expected: string,
  place?: Span,
): Finding {
  return lack({ reason: absence ?? reason, expected, actual: absence ? "no answer" : text, place, entries });
}

/** Plain text is looked for in the answer. */
function answerMatcher(matcher: unknown): unknown {
  return typeof matcher === "string" || isNumeric(matcher) ? { $contains: matcher } : matcher;
}

export const answerAssertions = [
  defineAssertion({
    type: "answer",
    stage: "userValue",
    readsAnswer: true,
    doc: "The answer contains the text `answer`, ignoring case, or meets it as a [matcher](#matchers).",
    fields: { answer: matcherSchema },
    rules: ({ answer }) =>
      answer === "" || answer === null || typeof answer === "boolean"
        ? [
            {
              path: ["answer"],
              message: "Give the text that the answer must contain, in quotes, or a matcher.",
            },
          ]
        : [],
    matchers: ({ answer }) => [answer],
    // A matcher that empty text meets only forbids something.
    readsContent: ({ answer }) => truthOf(matchValue(answerMatcher(answer), "")) !== true,
    grade(check, evidence) {
      const answer = answerIn(evidence);
      const wanted = typeof check.answer === "string" ? check.answer : toJson(check.answer);
      if (answer.absence) return wrongAnswer(answer, answer.absence, wanted);
      const result = matchValue(answerMatcher(check.answer), jsonIn(answer.text) ?? answer.text, answer.text);
      const finding = matchFinding(result, "The answer", answer.entries);
      if (finding.outcome !== "fail") return finding;
      const needle = memberOf(finding.expected, "$contains");
      if (Array.isArray(finding.expected) && !Array.isArray(result.value)) {
        const fix = "For several texts, write { $allOf: [{ $contains: … }, …] }.";
        return lack({ ...finding, reason: `The answer is not a JSON list. ${fix}` });
      }
      if (needle === undefined) return lack(finding);
      const nearest = nearestTo(String(needle), answer.text);
      return wrongAnswer(answer, "The answer does not contain the expected text.", String(needle), nearest);
    },
  }),
  defineAssertion({
    type: "responseContains",
    stage: "userValue",
    readsAnswer: true,
    readsContent: always,
    doc: "The answer contains `needle`, ignoring case unless `caseSensitive`.",
    fields: { needle: text, caseSensitive },
    grade(check, evidence) {
      const answer = answerIn(evidence);
      if (contains(answer.text, check)) return PASS;
      const nearest = nearestTo(check.needle, answer.text);
      return wrongAnswer(answer, "The answer does not contain the expected text.", check.needle, nearest);
    },
  }),
  defineAssertion({
    type: "responseMatches",
    stage: "userValue",
    readsAnswer: true,
    // A pattern that empty text meets only forbids something.
    readsContent: ({ pattern }) => !matchesAll([new RegExp(pattern)], "").value,
    doc: "`pattern`, a case-sensitive JavaScript regex, matches somewhere in the answer.",
    fields: { pattern: text },
    rules: ({ pattern }) => syntaxRules(["pattern"], () => new RegExp(pattern)),
    grade({ pattern }, evidence) {
      const answer = answerIn(evidence);
      const { value, problem } = matchesAll([new RegExp(pattern)], answer.text);
      if (problem) return notMeasured(`The pattern ${problem}.`, answer.entries);
      if (value) return PASS;
      const forbidden = forbiddenBy(pattern, answer.text);
      return wrongAnswer(answer, "The answer does not match the pattern.", `/${pattern}/`, forbidden);
    },
  }),
  defineAssertion({
    type: "responseCloseTo",
    stage: "userValue",
    readsAnswer: true,
    readsContent: always,
    doc: "The edit distance from the answer to `reference`, divided by the longer length, is at most `maxDistance`.",
    fields: {
      reference: text.max(MAX_COMPARED),
      maxDistance: z.number().min(0).max(1),
      caseSensitive,
      normalizeWhitespace: z.boolean().optional(),
    },
    rules: (check) =>
      check.normalizeWhitespace && /^\s+$/.test(check.reference)
        ? [
            {
              path: ["reference"],
              message: "The reference is only whitespace, which normalizeWhitespace removes.",
            },
          ]
        : [],
    grade(check, evidence) {
      const answer = answerIn(evidence);
      if (answer.absence) return wrongAnswer(answer, answer.absence, check.reference);
      const away =
        answer.text.length > MAX_COMPARED
          ? undefined
          : relativeDistance(normalize(answer.text, check), normalize(check.reference, check));
      if (away === undefined) return notMeasured("The texts are too long to compare.", answer.entries);
      if (away <= check.maxDistance) return PASS;
      const shown = Math.ceil(away * 1000) / 1000;
      const reason = `The answer is ${shown} away from the reference, and ${check.maxDistance} is allowed.`;
      return wrongAnswer(answer, reason, check.reference);
    },
  }),
  defineAssertion({
    type: "finalAssistantMessageNonEmpty",
    stage: "userValue",
    readsAnswer: true,
    doc: "There is an answer.",
    fields: {},
    grade(_, evidence) {
      const answer = answerIn(evidence);
      return answer.absence ? wrongAnswer(answer, answer.absence, "an answer") : PASS;
    },
  }),
  defineAssertion({
    type: "noEndingQuestion",
    stage: "userValue",
    readsAnswer: true,
    doc: "The answer does not end in a question mark.",
    heuristic: true,
    fields: {},
    grade(_, evidence) {
      const answer = answerIn(evidence);
      const end = answer.text.trimEnd().length;
      if (answer.text.charAt(end - 1) !== "?") return PASS;
      return wrongAnswer(answer, "The answer ends in a question.", "no closing question", {
        start: end - 1,
        end,
      });
    },
  }),
  defineAssertion({
    type: "tokenBudgetUnder",
    stage: "userValue",
    doc: "The model's input and output add up to fewer than `tokens`. Not measured if the provider gives no count.",
    fields: { tokens: atLeastOne },
    grade({ tokens }, { entries }) {
      const replies = entries.filter((entry) => entry.kind === "reply");
      const { input, output } = sumUsage(replies.map((reply) => reply.usage));
      if (input + output >= tokens) {
        const actual = plural(input + output, "token");
        const reason = `The conversation used ${actual} (${input} in, ${output} out).`;
        return fail({ reason, expected: `fewer than ${plural(tokens, "token")}`, actual });
      }
      const uncounted = replies.filter((reply) => !reply.usage);
      return uncounted.length > 0 ? notMeasured("The provider did not report token usage.", uncounted) : PASS;
    },
  }),
  defineAssertion({
    type: "turnCountUnder",
    stage: "userValue",
    doc: "Fewer than `turns` prompts were sent. To limit the model's own steps, use `toolCallCountUnder`.",
    fields: { turns: atLeastOne },
    grade({ turns }, { entries }) {
      const prompts = entries.filter((entry) => entry.kind === "prompt");
      if (prompts.length < turns) return PASS;
      const actual = plural(prompts.length, "turn");
      const expected = `fewer than ${plural(turns, "turn")}`;
      return fail({
        reason: `The conversation took ${actual}.`,
        expected,
        actual,
        entries: prompts.slice(turns - 1),
      });
    },
  }),
] as const;
