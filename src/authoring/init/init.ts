import { existsSync } from "node:fs";
import { lstat, mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { isCloud } from "../../core/cloud-variables.js";
import { type RunError, usageError } from "../../core/errors.js";
import { unwritable } from "../../core/files.js";
import type { Redactor } from "../../core/redact.js";
import { replaceFile } from "../../core/replace-file.js";
import type { ServerBinding } from "../../core/server.js";
import { plural } from "../../core/text.js";
import { isReadOnly, type ToolDefinition } from "../../core/tools.js";
import { redactedSetupError, Toolbox } from "../../engine/index.js";
import { apiKeyOf, keyVariable } from "../../models/credentials.js";
import { providerSecrets } from "../../models/headers.js";
import type { InferenceOptions } from "../../models/route.js";
import { routeModel } from "../../models/routing.js";
import { connectServer } from "../../servers/connect.js";
import { outsideLane } from "../../servers/scratch/outside-lane.js";
import { MAX_CASES } from "../../suite/file-schema.js";
import { readSuite } from "../../suite/read.js";
import { tablesBeside } from "../../suite/tables/source.js";
import { type StarterCase, slug } from "./cases.js";
import { type GeneratedTable, type GenerateOptions, generateTable, tableBeside } from "./generate.js";
import { mostTools, starterModel } from "./model.js";
import { starterSuite } from "./suite-text.js";

interface InitRequest {
  file: string;
  server: string;
  binding: ServerBinding;
  model?: string;
  /** Replace the suite, and add to its table. */
  force?: boolean;
  generate?: GenerateOptions;
  inference: InferenceOptions;
  redactor: Redactor;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface InitResult {
  file: string;
  server: string;
  model: string;
  /** The variable that the model needs, when it is not set. */
  missingKey?: string;
  tools: { total: number; readOnly: number; withoutCase: number };
  /** The tools whose calls reach the server, on the strength of their readOnlyHint. */
  readOnlyTools: string[];
  cases: Omit<StarterCase, "lines">[];
  generated?: GeneratedTable;
  warnings: string[];
}

export function defaultSuitePath(server: string): string {
  return join(".mcpjam", "evals", `${slug(server, "server")}.yaml`);
}

/** The project's own copy, by a path that holds in every checkout; else the one beside this bundle, in dist/. */
function schemaReference(file: string): string {
  const installed = resolve("node_modules/mcp-verdict/schema/suite.schema.json");
  if (!existsSync(installed)) return new URL("../schema/suite.schema.json", import.meta.url).href;
  const path = relative(dirname(resolve(file)), installed).replaceAll(sep, "/");
  // An editor reads the reference up to the first space.
  return /^[\w./@-]+$/.test(path) ? path : pathToFileURL(installed).href;
}

function alreadyThere(file: string): RunError {
  return usageError(
    `${file} exists already.`,
    "Name a new file (mcp-verdict init FILE.yaml), or use --force to replace the suite. Its table of requests is kept.",
  );
}

async function save(file: string, text: string, replace: boolean): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await (replace ? replaceFile(file, text) : writeFile(file, text, { flag: "wx" }));
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") throw alreadyThere(file);
    throw unwritable(file, error, "setup");
  }
}

/** The tools that a model would be offered. */
async function listTools(request: InitRequest): Promise<ToolDefinition[]> {
  const { server, binding, inference, redactor, timeoutMs, signal } = request;
  const withheldKeys = providerSecrets(inference);
  const { config, scratch } = outsideLane(binding.config);
  try {
    const connection = await connectServer(server, config, {
      scratch,
      timeoutMs,
      signal,
      redactor,
      withheldKeys,
    });
    await connection.close();
    return new Toolbox([connection], undefined, undefined).offered;
  } catch (error) {
    throw redactedSetupError(error, redactor);
  } finally {
    await scratch?.remove();
  }
}

/** Writes a starter suite from a server's tool list. It calls no tool, and a model only to `generate`. */
export async function initSuite(request: InitRequest): Promise<InitResult> {
  const { file, server, inference, redactor, signal, generate, force = false } = request;
  const table = tableBeside(file);
  for (const path of force ? [] : [file, ...(generate ? [table] : [])])
    if (await lstat(path).catch(() => undefined)) throw alreadyThere(path);
  const hadTable = existsSync(table);
  const oldRows = hadTable ? tablesBeside(file)(basename(table)) : "";
  const asked = request.model === undefined ? undefined : routeModel(request.model, undefined, inference);
  const tools = await listTools(request);
  const route = asked ?? starterModel(inference, tools.length);
  const { declaredModel: model, provider } = route;
  const suiteWith = (rows: string): ReturnType<typeof starterSuite> => {
    const named = rows.trim() === "" ? undefined : basename(table);
    return starterSuite({ server, tools, model, schema: schemaReference(file), table: named, redactor });
  };
  let suite = suiteWith(oldRows);
  readSuite(suite.text, "The suite that init would write", () => oldRows);

  // The suite is saved first, so that a folder which takes no file costs nothing, and an outage leaves a suite.
  const saveSuite = (): Promise<void> => save(file, suite.text, force);
  const wanted = new Set(suite.cases.flatMap(({ disabled, toolName }) => (disabled ? [] : (toolName ?? []))));
  const input = { file: table, text: oldRows, route, tools, wanted, redactor, signal };
  const filled = generate && (await generateTable({ ...generate, ...input }, saveSuite));
  if (!filled) await saveSuite();
  else if (filled.text !== oldRows) {
    await save(table, filled.text, hadTable);
    suite = suiteWith(filled.text);
    await save(file, suite.text, true);
  }

  const { cases } = suite;
  const readOnlyTools = tools.filter(isReadOnly).map(({ name }) => redactor.text(name));
  const readOnly = readOnlyTools.length;
  const withoutCase = tools.length - cases.filter(({ kind }) => kind === "prompt").length;
  const warnings = [
    tools.length === 0 && "The server lists no tools, so the suite has only its negative case.",
    tools.length > 0 &&
      readOnly === 0 &&
      "No tool has readOnlyHint: true, so no call reaches the server. Add the hint to the tools that change nothing, or name them in defaults.readOnlyTools.",
    readOnly > 0 &&
      !cases.some(({ toolName, unsent, disabled }) => toolName !== undefined && !unsent && !disabled) &&
      "Every read-only tool needs a value that must exist, such as an id or a path, so no call reaches the server until you give one.",
    withoutCase > 0 &&
      `No case was written for ${plural(withoutCase, "tool")}: a suite file holds at most ${MAX_CASES} cases and 4 MB, and no tool whose name is overlong or holds a secret.`,
    tools.length > mostTools(route) &&
      `${provider} takes at most ${mostTools(route)} tools, so the prompts need a model of another provider.`,
  ];
  return {
    file,
    server,
    model,
    ...(provider !== "ollama" &&
      !isCloud(provider) &&
      apiKeyOf(provider, inference) === "" && { missingKey: keyVariable(provider) }),
    tools: { total: tools.length, readOnly, withoutCase },
    readOnlyTools,
    cases: cases.map(({ lines: _, ...facts }) => facts),
    ...(filled && { generated: filled.generated }),
    warnings: warnings.filter((warning) => warning !== false),
  };
}
