import { existsSync } from "node:fs";
import { cached } from "../../core/cache.js";
import { messageOf, RunError } from "../../core/errors.js";
import { canonicalJson } from "../../core/json.js";
import {
  CALL_CANCELLED,
  type ConversationId,
  type Model,
  type ModelAnswer,
  type ModelRequest,
} from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { type ModelReply, repliesOf } from "../../core/transcript.js";
import { compareTools } from "./changes.js";
import type { Findings, ValuePair } from "./compare.js";
import { conversationFile, readStored, suiteFile, systemFile, toolsFile } from "./format.js";
import { Freshness } from "./fresh/detect.js";
import type { FreshValues } from "./fresh/values.js";
import { conversationPath, modelFolder, recordingKey, recordingPath, setupPath } from "./layout.js";
import { Miss, RECORD_ANEW } from "./miss.js";
import type { FinishedConversation, RecordingOptions } from "./options.js";
import { Playback } from "./playback.js";
import { type ShownEntry, shownEntries, shownTools } from "./shown.js";
import { judgedInVersion1, SHOWN_LESS, withHostNames } from "./version-1.js";
import { Volatile } from "./volatile.js";

type Asked = Pick<ModelRequest, "conversation" | "entries" | "judged">;

/** Opens the model that an update asks where the recording missed. */
export type OpenLive = () => Promise<Model>;

async function required<T>(path: string, schema: Parameters<typeof readStored<T>>[1]): Promise<T> {
  const content = await readStored(path, schema);
  if (content !== undefined) return content;
  throw new Miss(`${path} is missing.`, [{ option: "update", say: "Restore it, or add {} to record anew." }]);
}

function behaviourOf({ text, calls, finish }: ModelReply): string {
  return canonicalJson({ text, finish, calls: calls.map(({ id: _, ...call }) => call) });
}

/** Answers a run's requests from a folder of recordings. */
export class Replay {
  readonly #options: RecordingOptions;
  readonly #freshness: Freshness;
  readonly #warnings = new Set<string>();
  /** The volatile values of each iteration, which its judge needs. */
  readonly #iterations = new Map<string, ValuePair[]>();
  /** By first entry, so that a conversation is compared once and its state goes when the engine lets it go. */
  readonly #playing = new WeakMap<ShownEntry, { key: string; playback: Playback }>();
  readonly #systems = new Map<string, Promise<{ system: string }>>();
  readonly #toolChecks = new WeakMap<ModelSetup["tools"], Map<string, Promise<Findings>>>();

  constructor(options: RecordingOptions) {
    this.#options = { ...options, volatile: new Volatile(options.volatile).patterns };
    this.#freshness = options.freshness ?? new Freshness();
  }

  /** A stand-in for the model. With `openLive`, a conversation goes on with that model from its first miss. */
  model(model: string, setup: ModelSetup, openLive?: OpenLive): Model {
    const replayWarnings = this.#warnings;
    let opening: Promise<Model> | undefined;
    let live: Model | undefined;
    const ask = async (request: ModelRequest): Promise<ModelAnswer> => {
      if (request.signal.aborted) return { failure: CALL_CANCELLED };
      const isLive = openLive && repliesOf(request.entries).some(({ replayed }) => !replayed);
      let miss = "";
      if (!isLive) {
        try {
          return { reply: { ...(await this.#reply(model, setup, request)), replayed: true } };
        } catch (error) {
          if (!openLive || !(error instanceof Miss)) return this.#missed(error);
          miss = `${error.message} So the model must be asked. `;
        }
      }
      try {
        opening ??= openLive();
        live = await opening;
      } catch (error) {
        const cause = error instanceof RunError && error.category === "credentials" ? "noKey" : "unopened";
        return { failure: { cause, message: this.#options.redactor.text(miss + messageOf(error)) } };
      }
      return live.ask(request);
    };
    return {
      ask,
      get warnings(): ReadonlySet<string> {
        return live ? new Set([...replayWarnings, ...live.warnings]) : replayWarnings;
      },
    };
  }

  /**
   * The playback of the stored conversation, if a replay would give just this one: the two then differ at most in
   * token counts, secrets, and fresh and volatile values.
   */
  async alike({ model, setup, conversation, entries }: FinishedConversation): Promise<Playback | undefined> {
    try {
      for (const [at, entry] of entries.entries()) {
        if (entry.kind !== "reply") continue;
        const request = { conversation, entries: entries.slice(0, at) };
        const reply = await this.#reply(model, entry.setup ?? setup, request);
        if (behaviourOf(reply) !== behaviourOf(entry)) return undefined;
      }
    } catch {
      return undefined;
    }
    const shown = shownEntries(entries);
    const playback = shown[0] && this.#playing.get(shown[0])?.playback;
    const length = shown.findLastIndex(({ kind }) => kind === "reply") + 1;
    return playback?.init.recording.turns.length === length ? playback : undefined;
  }

  #missed(error: unknown): ModelAnswer {
    const { redactor, audience } = this.#options;
    const parts = error instanceof Miss ? [error.message, error.advice(audience)] : [messageOf(error)];
    return { failure: { cause: "replayMiss", message: parts.map((part) => redactor.text(part)).join(" ") } };
  }

  async #reply(model: string, setup: ModelSetup, request: Asked): Promise<ModelReply> {
    const { conversation, entries, judged } = request;
    const fresh = this.#freshness.of(request);
    const shown = shownEntries(entries);
    const [first] = shown;
    const key = recordingKey(model, conversation);
    const isJudge = conversation.part === "judge";
    const earlier = first && this.#playing.get(first);
    const resumes =
      earlier?.key === key && earlier.playback.init.fresh === fresh && earlier.playback.continues(shown);
    if (first) this.#playing.delete(first);
    if (!isJudge) this.#iterations.delete(key);
    const playback = resumes ? earlier.playback : await this.#start(model, conversation, fresh);
    playback.learnSaved();
    await this.#compareSetup(playback, setup, shown.length);
    const asked: ShownEntry[] =
      judged && playback.version === 1
        ? [{ kind: "prompt", step: 0, text: judged.promptFor(judgedInVersion1(judged.entries)) }]
        : shown;
    const reply = playback.next(asked, (ordinal) => (isJudge ? "The judge's prompt" : `Prompt ${ordinal}`));
    if (first) this.#playing.set(first, { key, playback });
    if (!isJudge) this.#iterations.set(key, playback.values.pairs);
    return playback.version === 1 ? withHostNames(reply, setup) : reply;
  }

  async #start(model: string, conversation: ConversationId, fresh: FreshValues): Promise<Playback> {
    const { dir, suiteId, redactor, servers } = this.#options;
    const { part, caseId, iterationNumber, row } = conversation;
    const folder = modelFolder(dir, suiteId, model, conversation);
    const path = conversationPath(folder, conversation);
    const recording = await readStored(path, conversationFile);
    if (!recording) {
      const which = row
        ? `the row on line ${row.line}, try ${row.tryNumber}`
        : `iteration ${iterationNumber}`;
      const what = `${part === "judge" ? "the judge of " : ""}case "${caseId}", ${which}`;
      throw new Miss(`There is no recording of ${what} with ${model}: ${path} is missing.`, [RECORD_ANEW]);
    }
    if (recording.model !== model) throw new Miss(`The model changed: was ${recording.model}, now ${model}.`);
    return new Playback({
      recording,
      folder,
      redactor,
      volatile: new Volatile([...recording.volatile, ...this.#options.volatile]),
      fresh,
      servers,
      judged: part === "judge" ? (this.#iterations.get(recordingKey(model, conversation)) ?? []) : undefined,
      warnings: this.#warnings,
      onShownLess: () => this.#shownLess(),
    });
  }

  /** An update must not store those replies as if the model had seen it all. */
  #shownLess(): void {
    const miss = new Miss(SHOWN_LESS, [{ option: "update", say: "Add {} to test that." }]);
    if (this.#options.update) throw miss;
    this.#warnings.add(`${miss.message} ${miss.advice(this.#options.audience)}`);
  }

  async #compareSetup(playback: Playback, whole: ModelSetup, position: number): Promise<void> {
    const { folder, redactor, volatile } = playback.init;
    const setup = (playback.version === 1 && whole.bare) || whole;
    if (setup.system !== whole.system || setup.tools !== whole.tools) this.#shownLess();
    const hashes = playback.setupAt(position);
    const systemPath = setupPath(folder, "system", hashes.system);
    const { system } = await cached(this.#systems, systemPath, () => required(systemPath, systemFile));
    const toolsPath = setupPath(folder, "tools", hashes.tools);
    const checks = this.#toolChecks.get(setup.tools) ?? new Map<string, Promise<Findings>>();
    this.#toolChecks.set(setup.tools, checks);
    const inTools = await cached(checks, `${toolsPath} ${volatile.patterns}`, async () => {
      const { tools } = await required(toolsPath, toolsFile);
      return compareTools(tools, shownTools(setup.tools), { redactor, volatile, aliases: [] });
    });
    playback.useSetup(setup, system, inTools);
  }
}

/** Refuses a folder that cannot be meant. An update may add a suite to one that exists. */
export async function openReplay(options: RecordingOptions): Promise<Replay> {
  const { dir, suiteId, update, audience } = options;
  const replay = new Replay(options);
  try {
    if (!existsSync(dir)) {
      throw new Miss(`The folder of recordings ${dir} does not exist.`, [
        { option: ["replay", "record"], say: "Check the path given to {}, or make a recording with {}." },
      ]);
    }
    if (!(await readStored(recordingPath(dir, suiteId), suiteFile)) && !update) {
      throw new Miss(`${dir} holds no recording of the suite "${suiteId}".`, [
        { option: ["replay", "update"], say: "Check the path given to {}, or add {} to record the suite." },
      ]);
    }
  } catch (error) {
    if (!(error instanceof Miss)) throw error;
    // An update replaces a damaged file, but not one that it is too old to read.
    if (update && error.fixes.includes(RECORD_ANEW)) return replay;
    const { message } = error;
    throw new RunError({
      code: "RECORDING_UNUSABLE",
      category: "setup",
      message,
      fix: error.advice(audience),
    });
  }
  return replay;
}
