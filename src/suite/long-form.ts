// Writes out what a case leaves short, as steps and assertions, and notes where in the file each part came from.
import type { Assertion } from "../grading/assertions.js";
import { caseIdsFor, idFromText, titleFromText } from "./ids.js";
import { splitTurnKeys } from "./keys/shorthands.js";
import { assertStep, completeStep, promptStep } from "./steps/short.js";
import { behaviourOf, type Step } from "./steps/step.js";
import type { AuthoredCase, AuthoredSuite, LongCase } from "./types.js";

type Conversation = Pick<LongCase, "steps" | "assertions" | "origins">;

/** Step ids that the file leaves out are the step's place in it, unless the file uses that id itself. */
function stepIds({ steps = [] }: AuthoredCase): (wanted: string) => string {
  const taken = new Set(steps.map(({ id }) => id));
  return (wanted) => {
    let id = wanted;
    while (taken.has(id)) id += "_";
    return id;
  };
}

function conversationOf(written: AuthoredCase, serverName: string): Conversation {
  const origins: LongCase["origins"] = {};
  const steps: Step[] = [];
  const freeId = stepIds(written);
  const prompt = written.prompt ?? written.phrasings?.[0];
  if (prompt !== undefined) {
    steps.push(promptStep(prompt));
    origins["steps[0]"] = origins["steps[0].prompt"] = written.phrasings ? "phrasings" : "prompt";
  }
  for (const [at, each] of written.steps?.entries() ?? []) {
    const { rest, expected } = splitTurnKeys(each);
    const step = completeStep(rest, freeId(`step-${at + 1}`), serverName);
    if (steps.length !== at) origins[`steps[${steps.length}]`] = `steps[${at}]`;
    steps.push(step);
    for (const assertion of expected) {
      const [place, origin] = [`steps[${steps.length}]`, `steps[${at}].${assertion.type}`];
      origins[place] =
        origins[`${place}.assertion`] =
        origins[`${place}.assertion.${assertion.type}`] =
          origin;
      steps.push(assertStep(freeId(`${step.id}-${assertion.type}`), assertion));
    }
  }
  // `calls` comes first, so that what it saves is there for the other assertions.
  const { expected } = splitTurnKeys(written);
  const assertions: Assertion[] = [...expected, ...(written.assertions ?? written.checks ?? [])];
  for (const [at, { type }] of assertions.entries()) {
    const place = `assertions[${at}]`;
    if (at < expected.length) origins[place] = origins[`${place}.${type}`] = type;
    else if (expected.length > 0 || written.checks)
      origins[place] = `${written.checks ? "checks" : "assertions"}[${at - expected.length}]`;
  }
  return { steps, assertions, origins };
}

/** What a case is known by when it has no title: the first thing that it says or calls. */
function subjectOf(steps: Step[], name: string | undefined, index: number): string {
  // A prompt that is all `{{name}}` says less than the name of the table, or the case's id.
  const said = steps
    .map((step) => behaviourOf(step).says?.(step))
    .map((text) => (name !== undefined && /^\{\{[^{}]*\}\}\s*$/.test(text ?? "") ? name : text));
  const called = steps.map((step) => behaviourOf(step).call?.(step).toolName);
  return [...said, ...called].find((text) => text?.trim()) ?? `case ${index + 1}`;
}

export function longCases({ cases, target }: AuthoredSuite): LongCase[] {
  const serverName = target?.servers?.[0]?.name ?? "";
  const long = cases.map((written, index) => {
    const { prompt: _, ...rest } = splitTurnKeys(written).rest;
    const conversation = conversationOf(written, serverName);
    return {
      ...rest,
      ...conversation,
      text:
        written.title ??
        subjectOf(conversation.steps, typeof written.each === "string" ? written.each : written.id, index),
    };
  });
  const ids = caseIdsFor(long);
  return long.map(({ text, ...each }, index) => ({
    ...each,
    id: ids[index] as string,
    title: each.title ?? titleFromText(text),
  }));
}

/** A suite that does not name itself is named after its file or, without one, its first case. */
export function suiteNames(
  { suite }: AuthoredSuite,
  [first]: LongCase[],
  file: string | undefined,
): { id: string; name: string } {
  // Standard input is "<stdin>".
  const stem = file?.replace(/^<.*>$|^.*[\\/]|\.(?:ya?ml|json)$/gi, "");
  const name = suite?.name ?? suite?.id ?? titleFromText(stem || (first?.title ?? ""));
  return { id: suite?.id ?? (idFromText(name) || "suite"), name };
}
