// Every option of a run, once. A row's comment is what a user of the library sees in an editor.

import { ACCEPTED_AGENT_NAMES, AGENT_NAMES, type AgentOptions } from "../core/agent.js";
import { CLOUD_IDS } from "../core/cloud-variables.js";
import { MAX_OUTPUT_TOKENS } from "../core/hosted.js";
import type { Price } from "../core/model.js";
import { PROVIDER_KEY_VARIABLES } from "../core/provider-keys.js";
import { REASONING_EFFORTS } from "../core/reasoning-effort.js";
import type { Variant, VariantSource } from "../core/variant.js";
import { MAX_TIMER_MS } from "../core/waiting.js";
import {
  anyFunction,
  choiceOf,
  closedObject,
  countOrAuto,
  countUpTo,
  DOLLARS,
  filledText,
  kindOf,
  MAX_IN_FLIGHT,
  SWITCH,
  TEXT,
  TEXTS,
  typedAs,
} from "./kinds.js";
import { option, type ValueOfKind } from "./row.js";
import type { Hook, ProgressEvent, RunInference } from "./values.js";

const BOTH = ["test", "mutate"] as const;
/** For what means nothing in a run against a server that is broken on purpose. */
const TEST = ["test"] as const;
const NO_FLAG = { library: true, flag: false, hosted: false } as const;

const HOSTED_MS = countUpTo(3_600_000);
const MODES = ["auto", "byok", "mcpjam"] as const;
const HOOK = typedAs<Hook>((z) =>
  z.union([filledText(z), anyFunction(z)], "expected a shell command or a function"),
);
const INFERENCE = typedAs<RunInference>((z) => {
  const providers = [...Object.keys(PROVIDER_KEY_VARIABLES), "ollama", ...CLOUD_IDS];
  const headers = z.record(z.string(), z.string().nullable());
  // `process.env` is no plain object, which a record must be.
  const variables = z.object({}).catchall(z.string().optional());
  return closedObject(z, {
    mode: z.enum(MODES),
    providerKeys: closedObject(z, Object.fromEntries(providers.map((id) => [id, z.string()]))),
    headers: closedObject(z, Object.fromEntries(providers.map((id) => [id, headers]))),
    baseUrls: z.record(z.string(), z.string().optional()),
    clouds: closedObject(z, Object.fromEntries(CLOUD_IDS.map((id) => [id, variables]))),
    resolveMcpjam: anyFunction(z),
  });
});
const CASE_IDS = kindOf("list", (z) => z.array(z.string()));
const LINES = kindOf("list", (z) => {
  const message = "must be line numbers, such as 4,17, or 8.2 for the second row on line 8";
  return z
    .array(
      z.union([z.int().min(1), z.string().regex(/^\d+(?:\.\d+)?(?:,\d+(?:\.\d+)?)*$/, message)], message),
    )
    .min(1);
});
const TAGS = kindOf("list", (z) => z.array(filledText(z)).min(1));
const MODELS = kindOf("list", (z) => z.array(filledText(z)).min(1).max(20));
const AGENTS = typedAs<(string | AgentOptions)[]>((z) => {
  const message = `must be ${AGENT_NAMES.join(", ")} or NAME:MODEL, such as codex:gpt-5.5`;
  const whole = z.strictObject({
    name: z.enum(ACCEPTED_AGENT_NAMES),
    model: filledText(z).optional(),
    command: filledText(z).optional(),
    env: z.record(z.string(), z.string()).optional(),
  });
  const short = z.string().regex(new RegExp(`^(?:${ACCEPTED_AGENT_NAMES.join("|")})(?::\\S+)?$`), message);
  return z
    .array(z.union([short, whole], message))
    .min(1)
    .max(20);
});
const APPROVALS = kindOf("list", (z) => z.array(z.object({ caseId: z.string(), reason: z.string() })));
/** `loadVariants` checks each, since it knows their lines. */
const VARIANTS = typedAs<(Variant | VariantSource)[]>((z) =>
  z.array(z.looseObject({}, "expected a variant, or { text, file }")).max(20),
);
/** `parsePrices` checks them, since it also words the faults of a price file. */
const PRICES = typedAs<Record<string, Price>>((z) => z.unknown());

/** In the order of `--help`. */
export const RUN_OPTIONS = {
  /** Exact case ids. Defaults to every enabled case. */
  caseIds: option(CASE_IDS, {
    library: true,
    flag: {
      usage: "--case <id>",
      help: "run only this case (repeatable)",
      group: "what",
      commands: BOTH,
      rerun: "omitted",
    },
    hosted: {
      wire: "caseIds",
      description: "Run only these cases",
      kind: kindOf("list", (z) => z.array(z.string().min(1).max(200)).min(1).max(5000)),
      checkName: "custom",
    },
    hostedFlag: { usage: "--case <ids...>", help: "run only these cases, by id or title" },
  }),
  /** Only the cases that have one of these tags. */
  tags: option(TAGS, {
    library: true,
    flag: {
      usage: "--tag <tag>",
      help: "run only the cases with this tag (repeatable)",
      group: "what",
      commands: BOTH,
      rerun: "omitted",
    },
    hosted: false,
    hostedFlag: {},
  }),
  /** Only the cases whose id, title or one of whose tags matches this regular expression, ignoring case. */
  grep: option(TEXT, {
    library: true,
    flag: {
      usage: "--grep <pattern>",
      help: "run only the cases whose id, title or tag matches",
      group: "what",
      commands: BOTH,
      rerun: "omitted",
    },
    hosted: false,
    hostedFlag: {},
  }),
  /** Of the one selected case, only the rows that start on these lines; "8.2" is the second on line 8. The run is then partial. */
  rowLines: option(LINES, {
    library: true,
    flag: {
      usage: "--row <lines>",
      help: "of one case, run only the rows on these lines, such as 4,17; 8.2 is the second on line 8",
      group: "what",
      commands: TEST,
      rerun: "omitted",
    },
    hosted: { wire: "rowLines", checkName: "custom" },
  }),
  /** Replaces the file's models. With several, every case runs under each. */
  models: option(MODELS, {
    library: true,
    flag: {
      usage: "--model <id>",
      help: "use this model instead of the file's; repeat it to compare models",
      group: "what",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: {
      wire: "models",
      description: "Run every case under each of these models, instead of the file's",
      kind: kindOf("list", (z) => z.array(z.string().trim().min(1).max(200)).min(1).max(10)),
      checkName: "custom",
    },
  }),
  /** Installed agents to run the cases through, as `NAME` or `NAME:MODEL`. With several, every case runs under each. */
  agents: option(AGENTS, {
    library: true,
    flag: {
      usage: "--agent <name>",
      help: `run through ${AGENT_NAMES.join(", ")}; or NAME:MODEL (repeatable)`,
      group: "what",
      commands: TEST,
      rerun: "shown",
      raw: TEXTS,
    },
    hosted: false,
  }),
  /** Other wording to run the cases under, as data or as YAML or JSON text. The server as it is gives the verdict. */
  variants: option(VARIANTS, {
    library: true,
    flag: {
      usage: "--variant <file>",
      help: "also run with this file's tool wording, and compare (repeatable)",
      group: "what",
      commands: TEST,
      rerun: "shown",
      raw: TEXTS,
    },
    hosted: false,
  }),
  /** Replaces the file's iteration counts. `"auto"` runs each case until its verdict is settled. */
  iterations: option(countOrAuto(100), {
    library: true,
    flag: {
      usage: "--iterations <n>",
      help: "run each case n times, or until settled (auto), instead of the file's",
      group: "what",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: { wire: "iterationOverride", checkName: "custom" },
  }),
  /** Whose key pays for the models, and where their requests go. `runSuiteFile` reads no key from the environment. */
  inference: option(INFERENCE, {
    library: true,
    flag: {
      usage: "--inference <mode>",
      help: "whose key pays: yours (byok), a hub's (mcpjam), or yours if it is set (auto, the default)",
      group: "what",
      commands: BOTH,
      rerun: "shown",
      raw: choiceOf(MODES),
    },
    hosted: false,
  }),
  /** A host template to emulate, such as `claude-code`. */
  hostTemplateId: option(TEXT, {
    library: true,
    flag: {
      usage: "--host <template>",
      help: "emulate a host: claude-code, codex, gemini-cli, opencode and more",
      group: "what",
      commands: BOTH,
      rerun: "shown",
      conflicts: ["clientCapabilities"],
    },
    // A launch names a host in each of its targets.
    hosted: false,
  }),
  /** Approves `approximated` imported cases for this run. */
  importApprovals: option(APPROVALS, {
    library: true,
    flag: {
      usage: "--allow-approximated <id>",
      help: "approve an approximated imported case (repeatable)",
      group: "what",
      commands: BOTH,
      rerun: "shown",
      raw: TEXTS,
    },
    hosted: {
      wire: "importApprovals",
      description: "Approves approximated imported cases for this launch",
      kind: kindOf("list", (z) =>
        z
          .array(z.strictObject({ caseId: z.string().min(1).max(200), reason: z.string().max(500) }))
          .max(5000),
      ),
      checkName: "custom",
    },
    hostedFlag: { usage: "--allow-approximated <ids...>", help: "approve these approximated imported cases" },
  }),
  approvalReason: option(TEXT, {
    library: false,
    flag: {
      usage: "--approval-reason <text>",
      help: "why; needed with --allow-approximated",
      group: "what",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: false,
    hostedFlag: {},
  }),
  /** Also runs a judge that the file does not ask for. */
  judge: option(SWITCH, {
    library: true,
    flag: {
      usage: "--judge",
      help: "also run a judge that the file does not ask for",
      group: "what",
      commands: TEST,
      rerun: "shown",
    },
    hosted: { wire: "judge", checkName: false },
  }),
  /** Adds the standard checks to every case, as advisory findings. */
  standardChecks: option(SWITCH, {
    library: true,
    flag: {
      usage: "--standard-checks",
      help: "add the standard checks as advisory findings",
      group: "what",
      commands: TEST,
      rerun: "shown",
    },
    hosted: false,
  }),

  /**
   * Runs cases one after another, with this many iterations of a case at once. Without it and `parallel`,
   * a run gives the results of `1` and overlaps the waiting.
   */
  concurrency: option(countUpTo(MAX_IN_FLIGHT), {
    library: true,
    flag: {
      usage: "--concurrency <n>",
      help: "one case at a time, n of its iterations at once",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: {
      wire: "concurrency",
      description: "Run one case at a time, and this many of its iterations at once",
      checkName: false,
    },
  }),
  /** Runs any this many iterations at once, in no order. Only for iterations that cannot affect each other. */
  parallel: option(countUpTo(MAX_IN_FLIGHT), {
    library: true,
    flag: {
      usage: "--parallel <n>",
      help: "any n iterations at once, if they cannot affect each other",
      group: "how",
      commands: BOTH,
      rerun: "shown",
      conflicts: ["concurrency"],
    },
    hosted: {
      wire: "parallel",
      description: "Run any this many iterations at once, and do not wait for other runs on the same server",
      checkName: false,
    },
    hostedFlag: { help: "any n iterations at once, beside other runs on the same server" },
  }),
  /** Stops at the first case that can no longer pass. The run fails, and what was cut off is not measured. */
  bail: option(SWITCH, {
    library: true,
    flag: {
      usage: "--bail",
      help: "stop at the first case that can no longer pass",
      group: "how",
      commands: TEST,
      rerun: "omitted",
      conflicts: ["resume", "regrade"],
    },
    hosted: false,
  }),
  /** Model calls for one prompt. Default 10. */
  maxSteps: option(countUpTo(1000), {
    library: true,
    default: 10,
    flag: {
      usage: "--max-steps <n>",
      help: "model calls for one prompt",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: { wire: "maxSteps", checkName: "max steps: {}" },
  }),
  /** Bounds each reply, reasoning included. Default 8192. */
  maxOutputTokens: option(countUpTo(1_000_000), {
    library: true,
    default: 8192,
    flag: {
      usage: "--max-output-tokens <n>",
      help: "limit for one reply",
      group: "how",
      commands: [...BOTH, "init"],
      rerun: "shown",
    },
    hosted: {
      wire: "maxOutputTokens",
      kind: countUpTo(MAX_OUTPUT_TOKENS),
      checkName: "max output tokens: {}",
    },
  }),
  /** How hard the model under test reasons. Replaces the suite's `defaults.reasoningEffort`. */
  reasoningEffort: option(choiceOf(REASONING_EFFORTS), {
    library: true,
    flag: {
      usage: "--reasoning-effort <level>",
      help: "how hard the model reasons",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: { wire: "reasoningEffort", checkName: "reasoning effort: {}" },
  }),
  /** Bounds an iteration's time in the model and the server. Default 120000. */
  iterationTimeoutMs: option(countUpTo(MAX_TIMER_MS), {
    library: true,
    inEvals: "timeoutMs",
    default: 120_000,
    flag: {
      usage: "--iteration-timeout <ms>",
      help: "limit for one iteration",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: { wire: "iterationTimeoutMs", kind: HOSTED_MS, checkName: "iteration timeout: {} ms" },
  }),
  /** Bounds each connection, tool list, lease and hook, and each MCP request. Default 30000. */
  setupTimeoutMs: option(countUpTo(MAX_TIMER_MS), {
    library: true,
    inEvals: "the server's timeout option",
    default: 30_000,
    flag: {
      usage: "--timeout <ms>",
      help: "limit for connecting, each MCP request and each hook",
      group: "global",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: { wire: "setupTimeoutMs", kind: HOSTED_MS, checkName: "server timeout: {} ms" },
    hostedFlag: { usage: "--server-timeout <ms>", help: "limit for each connection and request to a server" },
  }),
  /** Lets the suite run its own commands (`run`) and modules (`custom`), with your rights. */
  allowCode: option(SWITCH, {
    library: true,
    flag: {
      usage: "--allow-code",
      help: "let the suite run its own commands and custom assertions",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: false,
  }),
  /** Runs before each iteration. If it fails, the iteration is not measured. */
  beforeEach: option(HOOK, {
    library: true,
    flag: {
      usage: "--before-each <command>",
      help: "shell command to run before each iteration",
      group: "how",
      commands: BOTH,
      rerun: "secret",
    },
    hosted: false,
  }),
  /** Runs after each iteration that started, even an interrupted one. */
  afterEach: option(HOOK, {
    library: true,
    flag: {
      usage: "--after-each <command>",
      help: "shell command to run after each iteration",
      group: "how",
      commands: BOTH,
      rerun: "secret",
    },
    hosted: false,
  }),
  /** Gives each iteration a fresh server process or session, after `beforeEach`. */
  restartServer: option(SWITCH, {
    library: true,
    flag: {
      usage: "--restart-server",
      help: "a fresh server process or session for each iteration",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: false,
  }),
  /** A Chromium executable, for cases with widgets. `runSuiteFile` looks for none. */
  browserPath: option(TEXT, {
    library: true,
    flag: {
      usage: "--browser <path>",
      help: "Chromium for widget cases (default: MCP_VERDICT_BROWSER, or the one on PATH)",
      group: "how",
      commands: BOTH,
      rerun: "shown",
    },
    hosted: false,
  }),

  /** Stops the run rather than spend more than this. A model without a price is refused. */
  maxCostUsd: option(DOLLARS, {
    library: true,
    flag: {
      usage: "--max-cost <usd>",
      help: "stop rather than spend more than this",
      group: "cost",
      commands: [...BOTH, "init"],
      rerun: "shown",
    },
    hosted: false,
  }),
  /** By model id; adds to and overrides the built-in prices. */
  prices: option(PRICES, {
    library: true,
    flag: {
      usage: "--prices <path>",
      help: "a JSON file of prices that override the built-in ones",
      group: "cost",
      commands: [...BOTH, "init"],
      rerun: "shown",
      raw: TEXT,
    },
    hosted: false,
  }),
  /** A folder in which to store the model's replies. */
  record: option(TEXT, {
    library: true,
    flag: {
      usage: "--record <dir>",
      help: "store the model's replies",
      group: "cost",
      commands: TEST,
      rerun: "shown",
    },
    hosted: false,
  }),
  /** A folder of stored replies to use instead of a model. */
  replay: option(TEXT, {
    library: true,
    flag: {
      usage: "--replay <dir>",
      help: "use stored replies instead of a model",
      group: "cost",
      commands: TEST,
      rerun: "shown",
      conflicts: ["record"],
    },
    hosted: false,
  }),
  /** With `replay`: asks the model where the recording misses, and records its replies. */
  update: option(SWITCH, {
    library: true,
    flag: {
      usage: "--update",
      help: "with --replay: ask the model where the recording misses, and record that",
      group: "cost",
      commands: TEST,
      rerun: "shown",
    },
    hosted: false,
  }),
  /** Further values that differ on each run: `uuid`, `timestamp` or regular expressions. */
  volatile: option(TEXTS, {
    library: true,
    flag: {
      usage: "--volatile <pattern>",
      help: "uuid, timestamp or a regex: more values that differ on each run (repeatable)",
      group: "cost",
      commands: TEST,
      rerun: "shown",
    },
    hosted: false,
  }),

  /** Stores the run in the user's state folder, for `runs`, `view`, `gate` and `compare`. Default false. */
  store: option(SWITCH, {
    library: true,
    flag: {
      usage: "--no-store",
      help: "do not keep this run for --resume, --regrade and view; CI has the same effect",
      group: "stored",
      commands: TEST,
      rerun: "shown",
    },
    hosted: false,
  }),
  resume: option(SWITCH, {
    library: false,
    flag: {
      usage: "--resume",
      help: "finish the last run, if it was interrupted, killed or cut into by an outage",
      group: "stored",
      commands: TEST,
      rerun: "omitted",
      conflicts: ["regrade", "dryRun"],
    },
    hosted: false,
  }),
  regrade: option(SWITCH, {
    library: false,
    flag: {
      usage: "--regrade",
      help: "grade the last run's transcripts by the suite as it is now, with no server",
      group: "stored",
      commands: TEST,
      rerun: "omitted",
      conflicts: ["dryRun"],
    },
    hosted: false,
  }),
  failed: option(SWITCH, {
    library: false,
    flag: {
      usage: "--failed",
      help: "run only the cases that did not pass when they last ran",
      group: "stored",
      commands: TEST,
      rerun: "omitted",
      conflicts: ["resume", "regrade", "case", "tag", "grep", "row"],
    },
    hosted: false,
  }),
  watch: option(SWITCH, {
    library: false,
    flag: {
      usage: "--watch",
      help: "run again when the suite or the server's files change",
      group: "how",
      commands: TEST,
      rerun: "omitted",
      conflicts: ["resume", "regrade", "failed", "dryRun"],
    },
    hosted: false,
  }),

  dryRun: option(SWITCH, {
    library: false,
    flag: {
      usage: "--dry-run",
      help: "check the set-up and estimate the cost, without a model or tool call",
      group: "output",
      commands: BOTH,
      rerun: "omitted",
    },
    hosted: false,
  }),

  /** The suite file's path: its name in reports, and the folder of its tables, fixture and modules. */
  file: option(
    kindOf("text", (z) => z.string()),
    NO_FLAG,
  ),
  /** Once execution has begun, an abort returns the evidence so far instead of throwing. */
  signal: option(
    typedAs<AbortSignal>((z) => z.instanceof(AbortSignal)),
    NO_FLAG,
  ),
  /** Gets the events of the run. If it throws, the run warns and goes on. */
  onProgress: option(typedAs<(event: ProgressEvent) => void>(anyFunction), NO_FLAG),
};

type Rows = typeof RUN_OPTIONS;
type LibraryOptions = {
  [Name in keyof Rows as Rows[Name]["library"] extends true ? Name : never]?:
    | ValueOfKind<Rows[Name]["kind"]>
    | undefined;
};

/** Everything about a run but its servers. */
export interface RunOptions extends LibraryOptions {}
