import { isBareName, type ServerFlags } from "../../config/flags.js";
import type { HubFlags } from "../../config/hub.js";
import type { JsonObject } from "../../core/json.js";
import { Redactor } from "../../core/redact.js";
import { secretsInEnvironment } from "../../core/secrets.js";
import type { ServerBinding } from "../../core/server.js";
import { flagOf } from "../../core/text.js";
import { type Plan, redactorFor } from "../../engine/index.js";
import { LOCAL_FLAGS, type TableFlag } from "../../options/flags.js";
import type { RerunForm } from "../../options/row.js";
import { plainRerunCommand } from "../../report/rerun-command.js";
import { shellQuote } from "../../report/shell.js";
import type { RunFlags } from "../flags/run.js";
import { STDIN } from "./suite-files.js";

/** The flags that say where the servers and the hub are. The type makes a new one a decision. */
const CONNECTION_FLAGS: Record<Exclude<keyof (ServerFlags & HubFlags), "timeout">, RerunForm> = {
  mcpConfig: "shown",
  project: "shown",
  transport: "shown",
  cwd: "shown",
  clientId: "shown",
  credentialsFile: "shown",
  credentialsOut: "shown",
  url: "url",
  server: "url",
  apiUrl: "url",
  // A password in a command line or under an innocent name cannot be recognised.
  command: "secret",
  args: "secret",
  commandArgs: "secret",
  clientCapabilities: "secret",
  header: "secret",
  env: "secret",
  accessToken: "secret",
  oauthAccessToken: "secret",
  refreshToken: "secret",
  clientSecret: "secret",
  apiKey: "secret",
  apiHeader: "secret",
};

type RerunFlag = Pick<TableFlag, "key" | "long" | "rerun">;

const FLAGS: readonly RerunFlag[] = [
  ...LOCAL_FLAGS,
  ...Object.entries(CONNECTION_FLAGS).map(([key, rerun]) => ({ key, long: flagOf(key), rerun })),
];

/** A user name, a query, or a part of the path that is not a short word may be a credential. */
const PLAIN_URL = /^(?:[^=/]+=)?https?:\/\/[\w.:[\]-]+(?:\/[a-z-]{0,12}\d?)*$/;
/** What stands before the secret in `Name: value`, `Name: Bearer value` and `NAME=value`. */
const LABEL = /^(?:[\w-]+: *(?:(?:Bearer|Basic|token) +)?|[\w.-]+=)?$/i;

/** `value` as a shell word that takes its secret from the variable that holds it, if one does. */
function throughVariable(value: string, labelled: boolean): string | undefined {
  for (const [name, held = ""] of Object.entries(process.env)) {
    if (held.length < 4 || !value.endsWith(held) || !/^[A-Za-z]\w*$/.test(name)) continue;
    const label = value.slice(0, -held.length);
    if (label === "" || (labelled && LABEL.test(label)))
      return `"${label}$${process.platform === "win32" ? "env:" : ""}${name}"`;
  }
  return undefined;
}

function isPlainUrl(url: string, redactor: Redactor): boolean {
  return (PLAIN_URL.test(url) || isBareName(url)) && redactor.text(url) === url;
}

/** The words that repeat a flag, or nothing if they would show a secret. */
function wordsOf({ key, long, rerun }: RerunFlag, value: unknown, redactor: Redactor): string[] | undefined {
  if (rerun === "omitted") return [];
  if (typeof value === "boolean") return value === long.startsWith("--no-") ? [] : [long];
  const values = [value ?? []].flat().map(String);
  if (rerun === "shown" || (rerun === "url" && values.every((url) => isPlainUrl(url, redactor))))
    return values.flatMap((each) => [long, shellQuote(each)]);
  const hidden = values.map((each) => throughVariable(each, /^(?:header|apiHeader|env|server)$/.test(key)));
  return hidden.includes(undefined) ? undefined : hidden.flatMap((word) => [long, String(word)]);
}

function serverFlagsOf(plan: Plan | undefined, { server }: RunFlags): string[] | undefined {
  return server?.filter((pair) => plan?.serverNames.includes(pair.replace(/=.*/s, "").trim()));
}

/** The command that runs one case again as this invocation did. A comment names the flags that it cannot show. */
export function rerunCommand(
  flags: RunFlags,
  prepared: readonly { plan: Plan; servers: Record<string, ServerBinding> }[],
): (file: string | undefined, caseId: string, rowFlag?: string) => string {
  return (file, caseId, rowFlag) => {
    const run = prepared.find(({ plan }) => plan.settings.file === file);
    const redactor = redactorFor(run?.servers ?? {}, run?.plan.settings ?? {});
    // Alone, a file refuses the --server flags and approvals that were meant for the others.
    const server = serverFlagsOf(run?.plan, flags);
    const approval = flags.allowApproximated?.includes(caseId)
      ? { allowApproximated: caseId }
      : { allowApproximated: undefined, approvalReason: undefined };
    const given: Record<string, unknown> = { ...flags, server, ...approval };
    const words = FLAGS.map((flag) => wordsOf(flag, given[flag.key], redactor));
    const withheld = FLAGS.filter((_, index) => !words[index]).map(({ long }) => long);
    return [
      file === STDIN ? `mcp-verdict test - --case ${caseId}` : plainRerunCommand(file, caseId),
      ...(rowFlag ? [rowFlag] : []),
      ...words.flatMap((each) => each ?? []),
      ...(withheld.length > 0 ? [`# with your ${withheld.join(", ")}`] : []),
    ].join(" ");
  };
}

/** The flags that shaped a run, as far as they can hold no secret, and the names of the others. */
export function storableFlags(flags: RunFlags): { flags: JsonObject; unstored: string[] } {
  const redactor = new Redactor(secretsInEnvironment(process.env));
  const given = FLAGS.flatMap((flag) => {
    const value = (flags as JsonObject)[flag.key];
    const isPlain = flag.rerun === "url" && [value].flat().every((url) => isPlainUrl(String(url), redactor));
    const shapesRun =
      value !== undefined && (flag.rerun !== "omitted" || ["case", "tag", "grep", "row"].includes(flag.key));
    return shapesRun
      ? { key: flag.key, value, isSafe: isPlain || (flag.rerun !== "secret" && flag.rerun !== "url") }
      : [];
  });
  return {
    flags: Object.fromEntries(given.filter(({ isSafe }) => isSafe).map(({ key, value }) => [key, value])),
    unstored: given.filter(({ isSafe }) => !isSafe).map(({ key }) => key),
  };
}

/** The plan, with the flags that only the command knows among those of its report's rerun lines. */
export function withCommandFlags(plan: Plan, flags: RunFlags): Plan {
  const { flags: safe, unstored } = storableFlags({ ...flags, server: serverFlagsOf(plan, flags) });
  const own = [...Object.keys(CONNECTION_FLAGS), "inference", "prices"].flatMap(
    (key): [string, string[] | null][] => {
      const values = [safe[key] ?? []].flat().map(String);
      if (unstored.includes(key)) return [[flagOf(key), null]];
      return values.length > 0 ? [[flagOf(key), values]] : [];
    },
  );
  return { ...plan, flags: { ...plan.flags, ...Object.fromEntries(own) } };
}
