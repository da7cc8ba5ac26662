import type { TableRow } from "../core/rows.js";
import { withConversationDefaults } from "./keys/conversation.js";
import { inheritedState } from "./keys/state.js";
import { longCases, suiteNames } from "./long-form.js";
import type { AuthoredSuite, LongCase, ResolvedCase, ResolvedSuite, SuiteDefaults } from "./types.js";
import { holdsMarks, withTemplate } from "./values.js";

/** Only a run can tell whether a model is needed, since an option or an agent may take its place. */
export const UNNAMED_MODEL = "none";

/** `file` names a suite that does not name itself. */
export function resolveSuite(
  authored: AuthoredSuite,
  rows: ReadonlyMap<number, TableRow[]>,
  file?: string,
): ResolvedSuite {
  const defaults = resolveDefaults(authored.defaults);
  const long = longCases(authored);
  const plain = long.map((testCase, index) => ({
    ...resolveCase(testCase, index, defaults),
    ...(rows.has(index) && { rows: rows.get(index) }),
  }));
  const cases =
    authored.schemaVersion === "3"
      ? plain.map((each) => withTemplate(withSystemPrompt(each, defaults)))
      : plain;
  return {
    ...authored,
    mode: "agentWorkflow",
    reportingMode: "standard",
    suite: { ...authored.suite, ...suiteNames(authored, long, file) },
    target: authored.target ?? { isImplied: true },
    defaults,
    cases,
    enabledCases: cases.filter(({ disabled }) => !disabled),
  };
}

/** A default that holds `{{name}}` differs from case to case. */
function withSystemPrompt(testCase: ResolvedCase, { systemPrompt }: SuiteDefaults): ResolvedCase {
  return holdsMarks(systemPrompt) ? { systemPrompt, ...testCase } : testCase;
}

function resolveDefaults({ repetitions, ...written }: AuthoredSuite["defaults"] = {}): SuiteDefaults {
  return {
    model: UNNAMED_MODEL,
    iterations: repetitions ?? "auto",
    passThreshold: 0.8,
    validity: {},
    ...written,
  };
}

function resolveCase(authored: LongCase, index: number, defaults: SuiteDefaults): ResolvedCase {
  const { checks, repetitions, intent, kind, ...rest } = authored;
  return {
    ...rest,
    ...(intent && { intent }),
    ...(kind && { kind }),
    ...withConversationDefaults(rest, defaults),
    ...inheritedState(defaults),
    index,
    model: rest.model ?? defaults.model,
    iterations: rest.iterations ?? repetitions ?? defaults.iterations,
    passThreshold: rest.passThreshold ?? defaults.passThreshold,
    assertionsKey: checks ? "checks" : "assertions",
    isNegativeTest: rest.isNegativeTest ?? false,
    disabled: rest.disabled ?? false,
  };
}
