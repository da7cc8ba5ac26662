import type { Problem } from "../../core/errors.js";
import { canonicalJson } from "../../core/json.js";
import { refuse } from "../../core/refusal.js";
import { didYouMean, listSome } from "../../core/text.js";
import { isReadOnly } from "../../core/tools.js";
import { directCallsOf } from "../../suite/case-steps.js";
import { stopsUnsent } from "../../suite/keys/conversation.js";
import { type LoadedVariant, VARIANT_REFUSED } from "../../suite/variant-file.js";
import type { Plan } from "../plan/plan.js";
import type { Toolbox } from "../setup/toolbox.js";
import { argumentSchemasOf, reworded } from "./overlay.js";

function adviceOnName(name: string, known: readonly string[]): string {
  const others = known.length > 0 ? `, or use one of: ${listSome(known, 10)}` : "";
  return didYouMean(name, known) || ` Remove it${others}.`;
}

function* instructionProblems(
  { instructions, problemAt }: LoadedVariant,
  { connections }: Toolbox,
): Generator<Problem> {
  const servers = connections.map(({ name }) => name);
  if (typeof instructions !== "string") {
    for (const server of Object.keys(instructions ?? {}).filter((name) => !servers.includes(name)))
      yield problemAt(
        ["instructions", server],
        `The suite has no such server.${adviceOnName(server, servers)}`,
      );
  } else if (servers.length > 1) {
    const fix = `Say whose they are, as in \`instructions: { ${servers[0]}: … }\`.`;
    yield problemAt(["instructions"], `The suite has several servers. ${fix}`);
  }
}

function* toolProblems(variant: LoadedVariant, { offered, catalog }: Toolbox): Generator<Problem> {
  const { tools = {}, problemAt } = variant;
  const shown = reworded(offered, variant).map(({ name }) => name);
  for (const [name, { hidden, ...wording }] of Object.entries(tools)) {
    const tool = offered.find((each) => each.name === name);
    if (!tool) {
      const names = offered.map((each) => each.name);
      const why = catalog.some((each) => each.name === name)
        ? "The model is not offered this tool. Remove it."
        : `No server of the suite has this tool.${adviceOnName(name, names)}`;
      yield problemAt(["tools", name], why);
      continue;
    }
    if (hidden && Object.keys(wording).length > 0)
      yield problemAt(
        ["tools", name, "hidden"],
        "No model reads a hidden tool's wording. Remove one or the other.",
      );
    else if (wording.name !== undefined && shown.indexOf(wording.name) !== shown.lastIndexOf(wording.name))
      yield problemAt(
        ["tools", name, "name"],
        `Another tool is called "${wording.name}" too. Choose another name.`,
      );
    const known = Object.keys(argumentSchemasOf(tool));
    for (const argument of Object.keys(wording.arguments ?? {}).filter((each) => !known.includes(each)))
      yield problemAt(
        ["tools", name, "arguments", argument],
        `The tool has no such argument.${adviceOnName(argument, known)}`,
      );
  }
}

/** What keeps a variant from being laid over these servers. */
function problemsOfVariant(variant: LoadedVariant, toolbox: Toolbox): Problem[] {
  const problems = [...instructionProblems(variant, toolbox), ...toolProblems(variant, toolbox)];
  if (problems.length > 0) return problems;
  const shownUnder = (wording?: LoadedVariant): string => {
    const { servers, items } = toolbox.menuFor({}, wording);
    return canonicalJson([servers, items]);
  };
  if (shownUnder(variant) !== shownUnder()) return [];
  const why = "It changes nothing: the model is shown just this already. Reword something, or leave it out.";
  return [variant.problemAt(["name"], why)];
}

export function checkVariants(variants: readonly LoadedVariant[], toolbox: Toolbox): void {
  refuse(
    variants.flatMap((variant) => problemsOfVariant(variant, toolbox)),
    { ...VARIANT_REFUSED, phase: "setup" },
  );
}

/** A warning, if a variant may start from another state than the server as it is did. */
export function unevenStart({ variants, cases, suite, settings }: Plan, { catalog }: Toolbox): string[] {
  const { beforeEach, afterEach, restartServer, parallel } = settings;
  const isReset = beforeEach || afterEach || restartServer || parallel;
  if (variants.length === 0 || isReset || (suite.defaults.isolation ?? "shared") !== "shared") return [];
  const called = cases.flatMap(({ testCase, scorers, stateSteps }) =>
    stateSteps?.setup.length || stateSteps?.teardown.length
      ? []
      : [
          ...directCallsOf(testCase).map(({ toolName }) => toolName),
          ...(stopsUnsent(testCase) ? [] : scorers.expectedTools),
        ],
  );
  const writes = catalog.filter((tool) => called.includes(tool.name) && !isReadOnly(tool));
  if (writes.length === 0) return [];
  return [
    `The cases may write (${listSome(
      writes.map(({ name }) => name),
      3,
    )}) and nothing resets the server, so a variant's result may come from the state that it starts in. Give them a \`setup\`, or set \`defaults.isolation\`.`,
  ];
}
