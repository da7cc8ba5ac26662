import type { Audience, Problem } from "../../core/errors.js";
import type { OpenLeases } from "../../core/hosted.js";
import { refuse } from "../../core/refusal.js";
import type { SkippedCase } from "../../core/result.js";
import type { RerunFlags } from "../../core/run-facts.js";
import { priceOf } from "../../models/cost/prices.js";
import type { Route } from "../../models/route.js";
import { advise } from "../../options/advice.js";
import { LOCAL_FLAGS, rerunFlagsOf } from "../../options/flags.js";
import type { Settings } from "../../options/settings.js";
import type { RunOptions } from "../../options/table.js";
import { type HostTemplate, hostTemplate } from "../../servers/hosts.js";
import { filteredIds } from "../../suite/case-filter.js";
import type { SuiteFile } from "../../suite/read.js";
import type { ResolvedSuite } from "../../suite/types.js";
import { type LoadedVariant, loadVariants } from "../../suite/variant-file.js";
import type { CasePlan } from "./case-plan.js";
import { problemsOfCase } from "./case-problems.js";
import { checkOptions } from "./check-options.js";
import { checkImports } from "./imports.js";
import { type PlannedFixture, planIsolation } from "./isolation.js";
import { checkOwnCode, valuesInCommands } from "./own-code.js";
import { planCaseWithRows } from "./row-plan.js";
import { problemsOfRows } from "./row-problems.js";
import { selectRows } from "./row-selection.js";
import { selectCases } from "./selection.js";

/** Everything that can be settled about a run without touching a server or a model. */
export interface Plan extends SuiteFile {
  settings: Settings;
  /** The options that were given, for the command that reruns a case. */
  flags: RerunFlags;
  serverNames: string[];
  host?: HostTemplate;
  cases: CasePlan[];
  /** `cases` are those of the server as it is. `planUnder` gives a variant's. */
  variants: LoadedVariant[];
  skipped: SkippedCase[];
  fixture?: PlannedFixture;
  /** Why it holds only part of its suite, if the user did not pick the cases. */
  partial?: string;
  /** The hub's client, from a caller that allows hosted inference. */
  openLeases?: OpenLeases;
}

function codeIn({ defaults: { codeEvaluators = [], scripts = {}, grading } }: ResolvedSuite): Problem[] {
  const pointers = [
    ...codeEvaluators.map((_, index) => `codeEvaluators[${index}]`),
    ...Object.entries(scripts).flatMap(([name, script]) => (script.trim() ? [`scripts.${name}`] : [])),
    ...(grading?.files?.length ? ["grading.files"] : []),
    ...(grading?.network === "web" ? ["grading.network"] : []),
  ];
  return pointers.map((name) => ({
    pointer: `defaults.${name}`,
    reason: "sandboxOnly",
    message: `Remove defaults.${name}.`,
  }));
}

function targetNames({ target }: ResolvedSuite): string[] {
  const names = (target.servers ?? []).map(({ name }) => name.trim());
  const problems: Problem[] = names.flatMap((server, index) => {
    if (server === "") return [{ message: `target.servers[${index}].name is blank.` }];
    return names.indexOf(server) < index
      ? [{ server, message: `target.servers names "${server}" twice.` }]
      : [];
  });
  // An implied server is unknown only to a plan that connects to none, such as a regrade's.
  if (names.length === 0 && !target.isImplied)
    problems.push({ message: "target has only an environment: list its servers in target.servers." });
  refuse(problems, {
    code: "TARGET_UNSUPPORTED",
    category: "usage",
    message: "The suite's target cannot be run.",
  });
  return names;
}

/** The distinct models that the run calls, judges included. */
export function routesOf(cases: readonly CasePlan[]): Route[] {
  const routes = cases
    .flatMap(({ route, judge }) => [route, judge?.route])
    .filter((route) => route !== undefined);
  return [...new Map(routes.map((route) => [`${route.rail} ${route.effectiveModel}`, route])).values()];
}

export function checkPrices(
  models: readonly string[],
  { maxCostUsd, replay, update, prices, audience }: Settings,
): void {
  if (maxCostUsd === undefined || (replay && !update)) return;
  const unknown = [...new Set(models)].filter((model) => !priceOf(model, prices));
  refuse(
    unknown.map((model) => ({
      model,
      message: `The price of ${model} is unknown. In USD for a million tokens, write it as {"${model}": {"input": 0.4, "output": 1.6}}.`,
    })),
    {
      code: "OPTIONS_INVALID",
      category: "usage",
      message: advise(audience, {
        option: ["maxCostUsd", "prices"],
        say: "{} cannot be kept without prices. Give them with {}.",
      }),
    },
  );
}

/** Checks every selected case, so that a late one that cannot run costs nothing. */
export function planRun(
  file: SuiteFile,
  options: RunOptions,
  audience: Audience,
  openLeases?: OpenLeases,
): Plan {
  const settings = checkOptions(options, audience);
  const { suite } = file;
  refuse(codeIn(suite), {
    code: "CODE_GRADING_UNSUPPORTED",
    category: "unsupported",
    message: `These keys need a sandbox, and there is none. Use "run" steps in setup, verify and teardown, or a "custom" assertion.`,
  });
  [settings.caseIds] = filteredIds([suite], settings);
  const { cases: selected, skipped } = selectCases(suite, settings.caseIds);
  const serverNames = targetNames(suite);
  refuse(
    selected.flatMap((testCase) => [
      ...problemsOfRows(testCase, (filled) => problemsOfCase(suite, filled, serverNames)),
      ...valuesInCommands(testCase),
    ]),
    { code: "CASE_INVALID", category: "usage", message: "A selected case cannot run." },
  );
  checkOwnCode(file, selected, settings);
  checkImports(suite, selected, settings.importApprovals ?? [], audience);
  const fixture = planIsolation({ suite, settings });
  const host = settings.hostTemplateId === undefined ? undefined : hostTemplate(settings.hostTemplateId);
  const { cases, partial } = selectRows(
    selected.flatMap((testCase) => planCaseWithRows(suite, testCase, settings)),
    settings.rowLines,
  );
  checkPrices(
    routesOf(cases).map(({ effectiveModel }) => effectiveModel),
    settings,
  );
  const variants = loadVariants(settings.variants ?? []);
  const flags = rerunFlagsOf(LOCAL_FLAGS, options);
  return {
    ...file,
    settings,
    flags,
    serverNames,
    host,
    cases,
    variants,
    skipped,
    partial,
    fixture,
    openLeases,
  };
}
