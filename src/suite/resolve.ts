import type { TableRow } from "../core/rows.js";
import type { AuthoredCase, AuthoredSuite, ResolvedCase, ResolvedSuite, SuiteDefaults } from "./types.js";

export function resolveSuite(authored: AuthoredSuite, rows?: ReadonlyMap<number, TableRow[]>): ResolvedSuite {
  const defaults = resolveDefaults(authored.defaults);
  const cases = authored.cases.map((testCase, index) => ({
    ...resolveCase(testCase, index, defaults),
    ...(rows?.has(index) && { rows: rows.get(index) }),
  }));
  return { ...authored, defaults, cases, enabledCases: cases.filter(({ disabled }) => !disabled) };
}

function resolveDefaults(defaults: AuthoredSuite["defaults"]): SuiteDefaults {
  if ("iterations" in defaults) return defaults;
  const { repetitions, ...rest } = defaults;
  return { ...rest, iterations: repetitions };
}

function resolveCase(authored: AuthoredCase, index: number, defaults: SuiteDefaults): ResolvedCase {
  const { checks, repetitions, intent, kind, ...rest } = authored;
  return {
    ...rest,
    ...(intent && { intent }),
    ...(kind && { kind }),
    index,
    model: rest.model ?? defaults.model,
    iterations: rest.iterations ?? repetitions ?? defaults.iterations,
    passThreshold: rest.passThreshold ?? defaults.passThreshold,
    assertions: rest.assertions ?? checks ?? [],
    assertionsKey: checks ? "checks" : "assertions",
    isNegativeTest: rest.isNegativeTest ?? false,
    disabled: rest.disabled ?? false,
  };
}
