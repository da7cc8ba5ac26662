import { cp, readdir } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { RunError, usageError } from "../core/errors.js";
import { readText, whyUnusable } from "../core/files.js";
import type { Model } from "../core/model.js";
import { resultOf, resultText } from "../core/outcome-text.js";
import type { SuiteFileRunResult } from "../core/result.js";
import { callsOf, type RequestedCall } from "../core/transcript.js";
import { freeInference, planRun, runPlan } from "../engine/index.js";
import { withOnlyServer } from "../suite/only-server.js";
import { readSuite } from "../suite/read.js";

/** Seen from the bundle, which lies in dist/. */
const EXAMPLE = fileURLToPath(new URL("../examples/notes/", import.meta.url));
export const EXAMPLE_SUITE = "notes.yaml";

/** What the script does about each prompt of the example: these calls, then an answer that quotes the last result. */
const SCRIPT: [prompt: RegExp, calls: Omit<RequestedCall, "id">[]][] = [
  [/note 7/, [{ toolName: "read_note", arguments: { id: 7 } }]],
  [
    /dentist/,
    [
      { toolName: "search_notes", arguments: { query: "dentist" } },
      { toolName: "read_note", arguments: { id: 3 } },
    ],
  ],
  [
    /^Make a note/,
    [{ toolName: "create_note", arguments: { title: "Plants", text: "Water the ferns on Friday." } }],
  ],
];

const scriptedModel: Model = {
  warnings: new Set(),
  async ask({ entries }) {
    const prompt = entries.find((entry) => entry.kind === "prompt")?.text ?? "";
    const made = callsOf(entries);
    const next = SCRIPT.find(([pattern]) => pattern.test(prompt))?.[1][made.length];
    const last = made.at(-1);
    const answer = last
      ? resultText(resultOf(last.outcome))
      : "Hello! I can find, read and write your notes.";
    const calls = next ? [{ id: `call-${made.length + 1}`, ...next }] : [];
    const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    return { reply: { text: next ? "" : answer, calls, finish: "stop", usage, durationMs: 0 } };
  },
};

export async function runDemo(signal: AbortSignal): Promise<SuiteFileRunResult> {
  const suite = readSuite(await readText(join(EXAMPLE, EXAMPLE_SUITE), "the bundled example"));
  const config = { command: process.execPath, args: [join(EXAMPLE, "notes-server.mjs")] };
  const inference = freeInference("scripted", () => scriptedModel);
  return runPlan(
    planRun(withOnlyServer(suite, ["notes"], ""), { file: EXAMPLE_SUITE, signal }, "command"),
    { notes: { config, source: "demo" } },
    { inference },
  );
}

/** Copies the example's server, suite and config into a folder, unless that would overwrite something. */
export async function copyExample(folder: string): Promise<void> {
  const there = await readdir(folder).catch((): string[] => []);
  const taken = (await readdir(EXAMPLE)).filter((name) => there.includes(name));
  const fix = "Name a new folder that you can write to.";
  if (taken.length > 0) throw usageError(`${folder} already has ${taken.join(", ")}.`, fix);
  await cp(EXAMPLE, folder, { recursive: true, force: false }).catch((error: unknown) => {
    throw new RunError({
      code: "OPERATIONAL_ERROR",
      category: "setup",
      message: `Cannot copy to ${folder}: ${whyUnusable(error)}.`,
      fix,
    });
  });
}
