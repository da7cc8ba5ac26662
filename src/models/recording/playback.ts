import { toJson } from "../../core/exact-json.js";
import type { ModelSetup } from "../../core/model-setup.js";
import { REDACTED, type Redactor } from "../../core/redact.js";
import { looksLikePassword } from "../../core/redaction/shapes.js";
import type { ServerBinding } from "../../core/server.js";
import { replaceSpans } from "../../core/spans.js";
import { cut } from "../../core/text.js";
import type { CallEntry, HostEntry, ModelReply } from "../../core/transcript.js";
import { liveName, textChanged } from "./changes.js";
import {
  compareRecorded,
  type Findings,
  freshBeside,
  pairAt,
  type Rules,
  type ValuePair,
} from "./compare.js";
import { digestLike, EXCERPT_LENGTH } from "./digest.js";
import { findDigest } from "./digest-0.1.js";
import type { LargeResultTurn, RecordedTurn, Recording, ReplyTurn } from "./format.js";
import type { ReplyPlace } from "./fresh/replies.js";
import { FreshValues } from "./fresh/values.js";
import { LiveValues } from "./live-values.js";
import { IF_INTENDED, ifVolatile, Miss } from "./miss.js";
import { type Leaf, mapLeaves, PLACEHOLDER, secretSpans, separatorsIn } from "./placeholders.js";
import { recordedResult, type ShownEntry } from "./shown.js";
import { callInVersion1, unrounded } from "./version-1.js";
import { Volatile } from "./volatile.js";

export interface PlaybackInit {
  recording: Recording;
  /** The folder of its model. */
  folder: string;
  redactor: Redactor;
  volatile: Volatile;
  servers?: Record<string, ServerBinding>;
  /** The live conversation's fresh values. They grow with it. */
  fresh: FreshValues;
  /** For a judge, the volatile values of the iteration. */
  judged?: ValuePair[];
  warnings: Set<string>;
  /** Told when a recording of version 1 holds less than the model would be shown now. */
  onShownLess(): void;
}

function describe(item: RecordedTurn | ShownEntry): string {
  if (item.kind === "prompt" || item.kind === "reply") return `a ${item.kind}`;
  return `a result of "${"toolName" in item ? item.toolName : item.tool}"`;
}

/** One live conversation, followed along its recording. Every method throws a `Miss` where they part. */
export class Playback {
  readonly values = new LiveValues();
  readonly #rules: Rules;
  readonly #checked: ShownEntry[] = [];
  #inForce?: { setup: ModelSetup; recordedSystem: string; inTools: Findings };

  constructor(readonly init: PlaybackInit) {
    const { recording, redactor, volatile, judged = [] } = init;
    const fresh = {
      recorded: new FreshValues(new Map(Object.entries(recording.fresh ?? {}))),
      live: init.fresh,
    };
    this.#rules = { redactor, volatile, aliases: this.values.aliases, fresh };
    this.values.learn({ pairs: judged, secrets: [] }, "The judged conversation");
  }

  get version(): number {
    return this.init.recording.version;
  }

  /** The hashes of the system prompt and the tools that the model had for the turn at this position. */
  setupAt(position: number): Pick<Recording, "system" | "tools"> {
    const { recording } = this.init;
    const changes = recording.turns.slice(0, position + 1).filter((turn) => turn.kind === "reply");
    return {
      system: changes.findLast((turn) => turn.system)?.system ?? recording.system,
      tools: changes.findLast((turn) => turn.tools)?.tools ?? recording.tools,
    };
  }

  /** Pairs each value that the case has saved so far with the one that it saved under that name then. */
  learnSaved(): void {
    const { recording, fresh } = this.init;
    for (const [name, recorded] of Object.entries(recording.saved ?? {})) {
      const { value: live, origin } = fresh.saved.get(name) ?? {};
      if (live !== undefined)
        this.values.learnSaved({ recorded, live, origin, pattern: `{{${name}}}`, before: "" });
    }
  }

  /** Takes the setup for the replies from here on. `inTools` is what comparing its tools found. */
  useSetup(setup: ModelSetup, recordedSystem: string, inTools: Findings): void {
    const known = this.#inForce;
    if (known?.setup === setup && known.recordedSystem === recordedSystem && known.inTools === inTools)
      return;
    for (const key of ["temperature", "reasoningEffort"] as const) {
      const [was = "not set", now = "not set"] = [this.init.recording[key], setup[key]];
      if (was !== now) throw new Miss(`The ${key} changed: was ${was}, now ${now}.`);
    }
    this.values.learn(inTools, "A tool");
    const instructed = setup.system !== (setup.bare ?? setup).system;
    this.#checkText(
      `The system prompt${instructed ? " or a server's instructions" : ""}`,
      recordedSystem,
      setup.system,
    );
    this.#inForce = { setup, recordedSystem, inTools };
  }

  /** False after a rewind, when what was learnt from the old entries no longer holds. */
  continues(entries: readonly ShownEntry[]): boolean {
    return this.#checked.every((entry, index) => entry === entries[index]);
  }

  next(entries: readonly ShownEntry[], promptName: (ordinal: number) => string): ModelReply {
    for (const entry of entries.slice(this.#checked.length)) {
      const ordinal = this.#checked.filter(({ kind }) => kind === entry.kind).length + 1;
      const turn = this.#nextTurn();
      if (entry.kind === "prompt" && turn.kind === "prompt") {
        this.#checkText(promptName(ordinal), turn.text, entry.text);
      } else if ("outcome" in entry && "tool" in turn) {
        this.#checkResult(`The result of "${entry.toolName}" (call ${ordinal})`, turn, this.#resultOf(entry));
      } else if (entry.kind !== turn.kind) throw this.#parted(turn, describe(entry));
      this.#checked.push(entry);
    }
    const turn = this.#nextTurn();
    if (turn.kind !== "reply") throw this.#parted(turn, "a call to the model");
    return this.#reply(turn);
  }

  #resultOf(call: CallEntry | HostEntry): ReturnType<typeof recordedResult> {
    const now = recordedResult(call);
    if (this.init.recording.version > 1 || call.kind === "host") return now;
    const then = recordedResult(callInVersion1(call));
    if (then.text !== now.text) this.init.onShownLess();
    return then;
  }

  #nextTurn(): RecordedTurn {
    const turn = this.init.recording.turns[this.#checked.length];
    if (turn) return turn;
    const message =
      "The conversation is longer than its recording: a prompt was added or a limit was raised.";
    throw new Miss(message);
  }

  #parted(turn: RecordedTurn, live: string): Miss {
    const place = `turn ${this.#checked.length + 1}`;
    return new Miss(`The conversation changed at ${place}: was ${describe(turn)}, now ${live}.`);
  }

  #hider(found: Pick<Findings, "secrets">): (text: string) => string {
    const learnt = this.values.redactor(found);
    return (text) => learnt.text(replaceSpans(text, secretSpans(text, this.#rules.redactor), () => REDACTED));
  }

  #checkText(what: string, recorded: string, live: string): void {
    const comparison = compareRecorded(recorded, live, this.#rules);
    if (comparison.difference) throw textChanged(what, comparison.difference, this.#hider(comparison));
    this.values.learn(comparison, what);
    this.values.fresh.see(live);
    this.#keepSecret(comparison.secrets.map(([, value]) => value));
  }

  /** What stands where a secret stood is one too, in this run's reports and for its judge. A plain word is a dummy. */
  #keepSecret(values: string[]): void {
    this.#rules.redactor.add(values.filter((value) => looksLikePassword(value) || separatorsIn(value) > 0));
  }

  #checkResult(
    what: string,
    turn: Extract<RecordedTurn, { tool: string }>,
    live: ReturnType<typeof recordedResult>,
  ): void {
    if ((turn.isError ?? false) !== live.isError) {
      const change = live.isError ? "was no error, now an error" : "was an error, now no error";
      throw new Miss(`${what} changed: ${change}: ${this.#excerpt(live.text)}.`);
    }
    if (turn.kind === "result") this.#checkText(what, turn.text, live.text);
    else this.#checkLarge(what, turn, live.text);
  }

  #excerpt(text: string): string {
    return toJson(cut(this.#hider({ secrets: [] })(text), EXCERPT_LENGTH));
  }

  /** A large result as it would read with the recorded fresh values in place of the live ones. */
  #withRecordedValues(
    { fresh = [] }: LargeResultTurn,
    live: string,
    volatile: Volatile,
  ): [string, ValuePair[]] {
    if (fresh.length === 0) return [live, []];
    const hidden = [...secretSpans(live, this.#rules.redactor), ...volatile.find(live)];
    const spans = freshBeside(hidden, this.init.fresh.find(live));
    const origins = this.#rules.fresh?.recorded.origins;
    const pairs = spans.map((span, index) => pairAt(live, span, fresh[index] ?? ""));
    const fit = ({ origin, recorded }: ValuePair): boolean =>
      origin === "duration" || origin === origins?.get(recorded);
    if (spans.length !== fresh.length || !pairs.every(fit)) return [live, []];
    let next = 0;
    return [replaceSpans(live, spans, () => fresh[next++] ?? ""), pairs];
  }

  #checkLarge(what: string, turn: LargeResultTurn, live: string): void {
    // The hash was made with the patterns of that time.
    const volatile = new Volatile(this.init.recording.volatile);
    const [text, fresh] = this.#withRecordedValues(turn, live, volatile);
    const digest = turn.secrets
      ? digestLike(turn.secrets, text, this.#rules.redactor, volatile)
      : findDigest(turn.sha256, text, this.init, volatile);
    const secrets = digest?.gaps.filter(({ pattern }) => pattern === undefined) ?? [];
    if (digest?.sha256 !== turn.sha256) {
      throw new Miss(
        `${what} changed. It is large, so only its hash is stored: it began ${toJson(turn.excerpt)}, ` +
          `and now begins ${this.#excerpt(replaceSpans(text, secrets, () => REDACTED))}.`,
        [
          IF_INTENDED,
          { option: "volatile", say: "If it holds values that differ on each run, add {} as well." },
        ],
      );
    }
    this.#keepSecret(secrets.map(({ start, end }) => text.slice(start, end)));
    // Where nothing was put back, the recorded ids stand in the live result.
    const kept = (fresh.length > 0 ? [] : (turn.fresh ?? [])).flatMap((value) => {
      const origin = this.#rules.fresh?.recorded.origins.get(value);
      return origin ? { recorded: value, live: value, pattern: origin, before: "", origin } : [];
    });
    const found: Findings = { pairs: [...fresh, ...kept], secrets: [] };
    for (const [position, recorded] of Object.entries(turn.values)) {
      const gap = digest.gaps[Number(position)];
      if (!gap) continue;
      const [secret] = recorded.matchAll(PLACEHOLDER);
      if (secret?.[0] === recorded) found.secrets.push([secret[1] ?? "", text.slice(gap.start, gap.end)]);
      else if (gap.pattern) found.pairs.push(pairAt(text, { ...gap, pattern: gap.pattern }, recorded));
    }
    this.values.learn(found, what);
    this.values.fresh.see(live);
  }

  /** The judge's reply is a score and a reason for people, and no assertion or call rests on an id in it. */
  #place(what: string, key?: string): ReplyPlace {
    const unsure = (recorded: string, live: string): void => {
      if (this.init.judged) return;
      const pattern = this.values.patternFor(recorded);
      throw new Miss(`${what} holds ${recorded}, which may or may not be the id that is now ${live}.`, [
        ...ifVolatile("it is not", pattern),
        { option: "update", say: "Add {} to ask the model from here on." },
      ]);
    };
    return { key, unsure };
  }

  #liveLeaf(leaf: Leaf, tool: string, key: string | undefined): Leaf {
    const lost = refusal(tool, key);
    const live = this.values.leaf(leaf, lost, this.#place(argumentName(tool, key), key));
    return this.version === 1 && typeof live === "bigint" ? unrounded(live, this.#checked, lost) : live;
  }

  #reply({ text, calls, finish, rawFinish, usage }: ReplyTurn): ModelReply {
    const { warnings } = this.init;
    const names = this.#inForce?.setup.tools.map(({ name }) => name) ?? [];
    const warn = (why: string): void => void warnings.add(`The text of a replayed reply holds ${why}.`);
    const place = this.#place("The recorded reply");
    return {
      text: this.values.text(text, warn, place),
      calls: calls.map(({ tool, arguments: args, rawArguments }, index) => ({
        id: `replay_${this.#checked.length}_${index}`,
        toolName: liveName(tool, names, this.#rules) ?? tool,
        arguments: mapLeaves(args, (leaf, key) => this.#liveLeaf(leaf, tool, key)),
        ...(rawArguments !== undefined && { rawArguments: this.values.text(rawArguments, warn, place) }),
      })),
      finish,
      ...(rawFinish !== undefined && { rawFinish }),
      ...(usage && { usage: { ...usage, cacheRead: 0, cacheWrite: 0 } }),
      durationMs: 0,
    };
  }
}

function argumentName(tool: string, key: string | undefined): string {
  return `${key === undefined ? "An argument name" : `The argument "${key}"`} of the call to "${tool}"`;
}

/** A call with a wrong argument would fail for a reason that says nothing of the server. */
function refusal(tool: string, key: string | undefined): (why: string) => never {
  return (why) => {
    throw new Miss(`${argumentName(tool, key)} holds ${why}. The call was not sent.`, [
      {
        option: ["update", "replay"],
        say: "Have the prompt or a tool result give that one value and add {}, or run this case without {}.",
      },
    ]);
  };
}
