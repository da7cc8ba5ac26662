import type { GeneratedTable, GenerateOptions } from "../../authoring/init/generate.js";
import { defaultSuitePath, type InitResult, initSuite } from "../../authoring/init/init.js";
import { configuredServerNames, resolveBindings } from "../../config/bindings.js";
import { namedServers, namedUrls, type ServerFlags } from "../../config/flags.js";
import { inferenceFromEnv } from "../../config/inference.js";
import { RunError, usageError } from "../../core/errors.js";
import { REDACTED } from "../../core/redact.js";
import { printableLine } from "../../core/terminal.js";
import { flagOf, listSome, plural } from "../../core/text.js";
import { checkOptions, redactorFor } from "../../engine/index.js";
import { DEFAULTS } from "../../options/settings.js";
import { shellQuote } from "../../report/shell.js";
import { costText, unpricedText } from "../../report/wording.js";
import { exitCodeOfRun } from "../exit-codes.js";
import type { GlobalFlags } from "../flags/global.js";
import type { RunFlags } from "../flags/run.js";
import { abortOnInterrupt } from "../interrupt.js";
import { say, show } from "../output.js";
import { bindingWords } from "../run/binding-words.js";
import { readPrices } from "../run/price-file.js";

const FOR_GENERATE = ["maxCost", "prices", "maxOutputTokens"] as const;

type InitFlags = GlobalFlags &
  ServerFlags &
  Pick<RunFlags, (typeof FOR_GENERATE)[number]> & {
    name?: string;
    model?: string;
    generate?: number;
    force?: boolean;
  };

interface Commands {
  test: string;
  /** A case that needs no key, when there is one. */
  smoke?: string;
  mutate: string;
}

async function chooseServer(flags: InitFlags, cwd: string): Promise<string> {
  if (flags.name?.trim() === "") throw usageError("--name is empty.", "Give the server's name.");
  if (flags.name !== undefined) return flags.name.trim();
  const given = namedServers(flags);
  const names = given.length > 0 ? given : await configuredServerNames({ flags, cwd });
  const [only] = names;
  if (only === undefined) {
    throw new RunError({
      code: "SERVER_BINDING_MISSING",
      category: "setup",
      message: "No server is configured.",
      fix: 'Add one to "mcpServers" in .mcp.json, or use --mcp-config, --url or --command.',
    });
  }
  if (names.length === 1) return only;
  throw usageError(
    `There are several servers: ${listSome(names, 20)}.`,
    `Choose one, as in --name ${shellQuote(only)}.`,
  );
}

function commandsFor({ file, cases }: InitResult, binding: readonly string[]): Commands {
  const line = (verb: string, ...more: string[]): string =>
    ["mcp-verdict", verb, shellQuote(file.replace(/^-/, "./-")), ...more, ...binding].join(" ");
  const smoke = cases.find(({ kind }) => kind === "smoke");
  return {
    test: line("test"),
    ...(smoke && { smoke: line("test", "--case", smoke.id) }),
    mutate: line("mutate"),
  };
}

async function generateOptions(
  flags: InitFlags,
  inference: ReturnType<typeof inferenceFromEnv>,
): Promise<GenerateOptions | undefined> {
  const { generate: perTool, maxCost: maxCostUsd, maxOutputTokens } = flags;
  if (perTool === undefined) {
    const idle = FOR_GENERATE.find((name) => flags[name] !== undefined);
    if (idle) throw usageError(`${flagOf(idle)} does nothing here.`, "Add --generate N, or remove it.");
    return undefined;
  }
  const prices = flags.prices === undefined ? undefined : await readPrices(flags.prices);
  const settings = checkOptions({ inference, maxCostUsd, maxOutputTokens, prices }, "command");
  const onStart = (tools: number, model: string): void => {
    const line = `Asking ${model} for ${plural(perTool, "request")} a tool, for ${plural(tools, "tool")}.`;
    if (!flags.quiet) say(process.stderr, printableLine(line));
  };
  return { perTool, settings, onStart };
}

const SHORTFALLS = {
  noReply: "the model gave no reply",
  unreadable: "the model's replies held no list of requests",
  rejected: "the others were repeats, or used the tool's own words",
};

function describeTable({ file, perTool, written, kept, short, failures, cost }: GeneratedTable): string[] {
  const beside = kept > 0 ? `, after the ${kept} that it had` : "";
  return [
    written > 0
      ? `Wrote ${plural(written, "model-written request")} to ${file}${beside}.`
      : `Wrote no requests${kept > 0 ? `; ${file} keeps its ${kept}` : ""}.`,
    `  Cost: ${costText(cost)}, ${plural(cost.calls, "model call")}${unpricedText(cost)}.`,
    ...Object.entries(SHORTFALLS).flatMap(([reason, why]) => {
      const tools = short.filter((each) => each.reason === reason).map(({ tool, has }) => `${tool} (${has})`);
      return tools.length === 0 ? [] : `  Fewer than ${perTool} for ${listSome(tools)}: ${why}.`;
    }),
    ...failures.map((message) => `  ${message}`),
    ...(short.length > 0
      ? ["  To ask for just the missing ones, repeat the command with --force before you edit the suite."]
      : []),
  ];
}

function describe(result: InitResult, commands: Commands): string[] {
  const { file, server, model, missingKey, tools, readOnlyTools, cases, generated, warnings } = result;
  const enabled = cases.filter(({ disabled }) => !disabled);
  const disabled = cases.length - enabled.length;
  const unsent = enabled.filter((each) => each.kind === "prompt" && each.unsent).length;
  const unfilled = enabled.filter(({ lacksValues }) => lacksValues).length;
  const reachesServer = enabled.some((each) => each.toolName !== undefined && !each.unsent);
  const mayGenerate = tools.total > 0 && !generated && !cases.some(({ kind }) => kind === "table");
  const steps = [
    commands.smoke !== undefined && ["Try a case that needs no key:", commands.smoke],
    [`${missingKey ? `Set ${missingKey}, then run` : "Run"} the suite:`, commands.test],
    mayGenerate && [
      "Before you edit it, a model can add requests in a user's words: repeat this with --generate 5 --force.",
    ],
    unfilled > 0 && [`Give real values in ${plural(unfilled, "prompt")}, where the model now makes them up.`],
    reachesServer && ["See what it would miss if the server broke:", commands.mutate],
  ].filter((step) => step !== false);
  return [
    `Wrote ${file} from ${plural(tools.total, "tool")} of ${server} (${tools.readOnly} read-only).`,
    `  ${plural(enabled.length, "case")} to run with ${model}. Only read-only tools can be called.`,
    ...(readOnlyTools.length > 0
      ? [
          `  Check that these, which have readOnlyHint, really change nothing: ${listSome(readOnlyTools, 20)}.`,
        ]
      : []),
    ...(unsent > 0
      ? [
          `  For ${plural(unsent, "tool")} that may write or need real values, the call is graded and not sent.`,
        ]
      : []),
    ...(disabled > 0 ? [`  ${plural(disabled, "more case")} disabled, for deprecated tools.`] : []),
    ...warnings.map((warning) => `  Warning: ${warning}`),
    ...(generated ? describeTable(generated) : []),
    "",
    "Next:",
    ...steps.flatMap(([what, ...how], index) => [
      `  ${index + 1}. ${what}`,
      ...how.map((line) => `       ${line}`),
    ]),
    ...(commands.test.includes(REDACTED) ? [`  Put your own value where ${REDACTED} stands.`] : []),
  ];
}

export async function run(given: InitFlags, [path]: string[]): Promise<number> {
  if (path !== undefined && !/\.ya?ml$/i.test(path))
    throw usageError(`init writes a YAML file, and "${path}" is not the name of one.`, "End it in .yaml.");
  const { env } = process;
  const cwd = process.cwd();
  const server = await chooseServer(given, cwd);
  const url = namedUrls(given).get(server);
  const flags = url === undefined ? given : { ...given, server: [`${server}=${url}`] };
  const servers = await resolveBindings({ names: [server], flags, cwd, env });
  const [binding] = Object.values(servers);
  if (!binding) throw new Error(`"${server}" was left without a binding.`);
  const inference = inferenceFromEnv(env);
  const redactor = redactorFor(servers, { inference });
  const result = await initSuite({
    ...{ server, binding, inference, redactor },
    file: path ?? defaultSuitePath(server),
    model: flags.model,
    force: flags.force,
    generate: await generateOptions(flags, inference),
    timeoutMs: flags.timeout ?? DEFAULTS.setupTimeoutMs,
    signal: abortOnInterrupt(),
  });

  const commands = commandsFor(result, bindingWords(flags, redactor));
  const document = { schemaVersion: 1, kind: "eval-init", ...result, commands };
  show(flags, document, ...describe(result, commands).map(printableLine));
  const { short = [], issues = [] } = result.generated ?? {};
  return exitCodeOfRun({ verdict: short.length > 0 ? "notEstablished" : "passed", issues });
}
