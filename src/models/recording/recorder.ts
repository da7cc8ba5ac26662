import { existsSync } from "node:fs";
import { access, constants, mkdir, readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf, RunError } from "../../core/errors.js";
import { readTextIfPresent } from "../../core/files.js";
import { sha256 } from "../../core/hash.js";
import type { JsonObject } from "../../core/json.js";
import type { Model } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { replaceFile } from "../../core/replace-file.js";
import { repliesOf } from "../../core/transcript.js";
import { advise } from "../../options/advice.js";
import { asLines, conversationFile, isOurs, readStored, serialise } from "./format.js";
import { Freshness } from "./fresh/detect.js";
import {
  conversationPath,
  modelFolder,
  recordingKey,
  recordingPath,
  SETUP_FOLDER,
  setupPath,
} from "./layout.js";
import type { FinishedConversation, RecordingOptions } from "./options.js";
import { PLACEHOLDER } from "./placeholders.js";
import { Replay } from "./replay.js";
import { seal, sealTools } from "./seal.js";
import { type ShownEntry, shownEntries, shownTools } from "./shown.js";
import { Volatile } from "./volatile.js";

export interface Recorder {
  /** Makes sure that the folder can be written to, before anything is paid for. */
  check(): Promise<void>;
  /** The model, with each request read for the ids that its conversation has made. */
  watch(model: Model): Model;
  /** Leaves the stored conversation alone if this one behaved the same. */
  save(finished: FinishedConversation): Promise<void>;
  /** After the last save: removes the tool lists and system prompts that no recording refers to any more. */
  prune(): Promise<void>;
}

interface SetupPart {
  hash: string;
  content: string;
}

interface ToolsPart extends SetupPart {
  secrets: string[];
}

function setupPart(body: JsonObject): SetupPart {
  const content = serialise(body);
  return { hash: sha256(content).slice(0, 16), content };
}

async function readOwn(path: string): Promise<string | undefined> {
  const existing = readTextIfPresent(path);
  if (existing === undefined || isOurs(existing)) return existing;
  throw new Error(`${path} is in the way and is not a recording`);
}

function placeholdersIn(content: string): number {
  return content.match(PLACEHOLDER)?.length ?? 0;
}

async function write(path: string, content: string): Promise<void> {
  // Git may have checked the file out with other line ends.
  if ((await readOwn(path))?.replaceAll("\r\n", "\n") === content) return;
  await mkdir(dirname(path), { recursive: true });
  await replaceFile(path, content, { fsync: false });
}

async function pruneFolder(folder: string): Promise<void> {
  const used = new Set<string>();
  for (const name of await readdir(folder, { recursive: true })) {
    // macOS leaves a binary ._name beside each file in an archive or on a foreign disk.
    if (!name.endsWith(".json") || basename(name).startsWith(".") || name.startsWith(SETUP_FOLDER)) continue;
    // Read as text, so that a file with a merge conflict keeps what both of its sides need.
    const content = readTextIfPresent(join(folder, name)) ?? "";
    for (const [, kind, hash] of content.matchAll(/"(system|tools)":\s*"([0-9a-f]{16})"/g)) {
      used.add(`${kind}-${hash}.json`);
    }
  }
  for (const name of await readdir(join(folder, SETUP_FOLDER))) {
    if (used.has(name) || !/^(?:system|tools)-[0-9a-f]{16}\.json$/.test(name)) continue;
    const path = join(folder, SETUP_FOLDER, name);
    if (isOurs(readTextIfPresent(path) ?? "")) await rm(path);
  }
}

export function createRecorder(options: RecordingOptions): Recorder {
  const { dir, suiteId, redactor, update, audience, freshness = new Freshness() } = options;
  const given = new Volatile(options.volatile);
  const stored = new Replay({ ...options, freshness });
  /** By iteration: writes a conversation that was left alone though its volatile values changed. */
  const leftAlone = new Map<string, () => Promise<void>>();
  const marker = recordingPath(dir, suiteId);
  const toolParts = new WeakMap<ModelSetup["tools"], ToolsPart>();
  const sharedWrites = new Map<string, Promise<void>>();
  const folders = new Set<string>();

  async function explained(phase: "setup" | "reporting", work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof RunError) throw error;
      throw new RunError({
        code: "RECORDING_UNWRITABLE",
        category: "setup",
        phase,
        message: `Cannot record into ${dir}: ${messageOf(error)}.`,
        fix: advise(audience, {
          option: update ? "replay" : "record",
          say: "Put that right, or give {} another folder.",
        }),
      });
    }
  }

  function writeOnce(path: string, content: string): Promise<void> {
    const writing = sharedWrites.get(path) ?? write(path, content);
    sharedWrites.set(path, writing);
    return writing;
  }

  function toolsPart(live: ModelSetup["tools"], earlier: readonly string[]): ToolsPart {
    const known = earlier.length === 0 && toolParts.get(live);
    if (known) return known;
    const { tools, secrets } = sealTools(shownTools(live), redactor, earlier);
    const part = { ...setupPart({ tools }), secrets };
    if (earlier.length === 0) toolParts.set(live, part);
    return part;
  }

  /** The content of a conversation's file, and the files that it refers to. */
  function filesOf(
    { model, setup, conversation, entries }: FinishedConversation,
    volatile: Volatile,
  ): { content: string; systems: SetupPart[]; tools: SetupPart[] } {
    const seen = shownEntries(entries);
    const setupOf = (entry?: ShownEntry): ModelSetup | undefined =>
      entry?.kind === "reply" ? (entry.setup ?? setup) : undefined;
    const setups = [...new Set(seen.flatMap((entry) => setupOf(entry) ?? []))];
    const tools: ToolsPart[] = [];
    for (const each of setups) tools.push(toolsPart(each.tools, tools.at(-1)?.secrets ?? []));
    const inTools = tools.at(-1)?.secrets ?? [];
    const sealed = seal(
      setups.map(({ system }) => system),
      seen,
      { redactor, volatile, inTools, fresh: freshness.of({ entries }) },
    );
    const systems = sealed.systems.map((system) => setupPart({ system: asLines(system) }));
    const hashesOf = (index: number): JsonObject => ({
      system: systems[index]?.hash,
      tools: tools[index]?.hash,
    });
    let inForce = 0;
    const turns = sealed.turns.map((turn, at) => {
      const shown = setupOf(seen[at]);
      const before = inForce;
      if (shown) inForce = setups.indexOf(shown);
      return {
        ...turn,
        ...("text" in turn && { text: asLines(turn.text) }),
        ...(inForce !== before && hashesOf(inForce)),
      };
    });
    const content = serialise({
      model,
      case: conversation.caseId,
      iteration: conversation.row?.tryNumber ?? conversation.iterationNumber,
      ...hashesOf(0),
      temperature: setup.temperature,
      reasoningEffort: setup.reasoningEffort,
      volatile: volatile.patterns,
      fresh: sealed.fresh,
      saved: sealed.saved,
      turns,
    });
    return { content, systems, tools };
  }

  /** An update keeps the patterns that the conversation was recorded with. */
  async function volatileOf(path: string): Promise<Volatile> {
    const before = update ? await readStored(path, conversationFile).catch(() => undefined) : undefined;
    return before?.volatile.length ? new Volatile([...before.volatile, ...given.patterns]) : given;
  }

  async function save(whole: FinishedConversation): Promise<void> {
    // The model never saw what came after its last reply.
    const entries = whole.entries.slice(0, whole.entries.findLastIndex(({ kind }) => kind === "reply") + 1);
    if (entries.length === 0) return;
    const finished = { ...whole, entries };
    const { model, conversation } = finished;
    const folder = modelFolder(dir, suiteId, model, conversation);
    const path = conversationPath(folder, conversation);
    const volatile = await volatileOf(path);
    const wasReplayed = repliesOf(entries).every(({ replayed }) => replayed);
    if (wasReplayed && volatile.patterns.length === 0) return;

    const { content, systems, tools } = filesOf(finished, volatile);
    const store = async (): Promise<void> => {
      folders.add(folder);
      await writeOnce(marker, serialise({ suite: suiteId }));
      for (const part of systems) await writeOnce(setupPath(folder, "system", part.hash), part.content);
      for (const part of tools) await writeOnce(setupPath(folder, "tools", part.hash), part.content);
      await write(path, content);
    };
    const before = await readOwn(path);
    const same = before !== undefined && before !== content ? await stored.alike(finished) : undefined;
    const key = recordingKey(model, conversation);
    const stays =
      same?.init.recording.volatile.join("\n") === volatile.patterns.join("\n") &&
      // What has become a secret since must not stay in the file.
      (wasReplayed || (same.version > 1 && placeholdersIn(before ?? "") >= placeholdersIn(content)));
    if (stays) {
      if (conversation.part === "agent" && same.values.aliases.length > 0) leftAlone.set(key, store);
      if (!existsSync(marker)) await writeOnce(marker, serialise({ suite: suiteId }));
      return;
    }
    // A judge's file is read with the volatile values of its iteration's, so both must be of one run.
    if (conversation.part === "judge") await leftAlone.get(key)?.();
    await store();
  }

  return {
    check: () =>
      explained("setup", async () => {
        await mkdir(dirname(marker), { recursive: true });
        await access(dirname(marker), constants.W_OK);
        await readOwn(marker);
      }),
    watch: (model) => ({
      ask(request) {
        freshness.of(request);
        return model.ask(request);
      },
      get warnings() {
        return model.warnings;
      },
    }),
    save: (finished) => explained("reporting", () => save(finished)),
    prune: () =>
      explained("reporting", async () => {
        for (const folder of folders) await pruneFolder(folder);
      }),
  };
}
