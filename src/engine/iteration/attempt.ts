import { messageOf } from "../../core/errors.js";
import type { LaneValues } from "../../core/isolation.js";
import { type Attempt, CANCELLED, type Interference } from "../../record/record.js";
import type { Lane } from "../lane.js";
import { isWrite } from "../schedule/answers.js";
import type { Job } from "../schedule/jobs.js";
import { conversationOf, type ScheduledTurn } from "../schedule/scheduler.js";
import type { RunContext } from "../setup/context.js";
import type { ConversationInput, ConversationIo, PendingCall } from "./conversation.js";
import { runHook } from "./hooks.js";
import { commandRunner, type RunCommand } from "./state/commands.js";

/** Clean-up is owed even after a stop, so only its own time limit bounds it. */
const unstoppable = (): AbortSignal => new AbortController().signal;

/** The model and the servers themselves, for one iteration. A write waits for `beforeWrite`, which may stop the run. */
export function liveIo(
  { agents, unpriced }: RunContext,
  job: Job,
  signal: AbortSignal,
  beforeWrite: (server: string) => Promise<void>,
  mayTearDown = (): boolean => true,
): ConversationIo {
  const { plan, order } = job;
  const { inputAnswers } = plan.testCase;
  const conversation = conversationOf(job, "agent");
  const model = agents.get(plan.modelId)?.model;
  return {
    ask(entries, timeoutMs, offer) {
      if (!model) throw new Error(`No model was opened for ${plan.modelId}.`);
      return model.ask({
        conversation,
        entries,
        offer,
        priority: order,
        timeoutMs,
        signal,
        onUnpriced: () => unpriced.calls++,
      });
    },
    async call(call) {
      const { target, arguments: args, timeoutMs } = call;
      const stop = call.owed ? unstoppable() : signal;
      if (isWrite(call)) {
        await beforeWrite(target.connection.name);
        const message = "The run was stopped before the call was sent.";
        if (stop.aborted || (call.owed && !mayTearDown()))
          return { outcome: { kind: "lost", cause: "connection", message }, durationMs: 0, generation: 0 };
      }
      return target.connection.call({
        toolName: target.tool.name,
        arguments: args,
        timeoutMs,
        inputAnswers,
        isStateStep: call.isStateStep,
        signal: stop,
      });
    },
  };
}

/** Gives the error, if there is one. */
export async function cleanUp(
  { plan: { settings }, redactor }: RunContext,
  iteration: { caseId: string; iterationNumber: number },
  lane: Lane,
): Promise<string | undefined> {
  const { afterEach } = settings;
  if (!afterEach) return undefined;
  return inLane(lane, "The after-each hook", (place) =>
    runHook(afterEach, { ...iteration, ...place, signal: unstoppable() }, settings, redactor),
  );
}

/** Runs a hook with its lane's values. Gives the error, if there is one. */
function inLane(
  { place }: Lane,
  what: string,
  work: (values?: LaneValues) => Promise<void>,
): Promise<string | undefined> {
  return work(place?.values).then(
    () => undefined,
    (error: unknown) => `${what} failed: ${place?.scratch.shown(messageOf(error)) ?? messageOf(error)}`,
  );
}

/** Runs one iteration in its turn: set-up, conversation, clean-up. */
export async function attempt(
  context: RunContext,
  job: Job,
  turn: ScheduledTurn,
  signal: AbortSignal,
  lane: Lane,
  onSaved?: ConversationInput["onSaved"],
): Promise<Attempt> {
  const { driver, redactor } = context;
  const { settings } = context.plan;
  const { beforeEach, afterEach } = settings;
  const { plan, iterationNumber } = job;
  const iteration = { caseId: plan.testCase.id, iterationNumber };

  const hook =
    beforeEach &&
    (() =>
      inLane(lane, "The before-each hook", (place) =>
        runHook(beforeEach, { ...iteration, ...place, signal }, settings, redactor),
      ));
  const prepare = context.lanes.layout.restarts ? () => lane.reset(signal, hook || undefined) : hook;
  const error = prepare && (await turn.write(prepare));
  lane.isUsed = true;

  let lost: { cause: Interference; call: PendingCall } | undefined;
  const io = lane.state.watch(turn.io, (cause, call) => {
    lost ??= { cause, call };
  });
  const { toolbox, lists } = lane;
  const run = commandRunner(settings, redactor, { ...iteration, ...lane.place?.values });
  const runCommand: RunCommand = (command) => turn.write(() => run(command));
  const made: Attempt = error
    ? {
        entries: [],
        elapsedMs: 0,
        interruption: signal.aborted ? CANCELLED : { status: "setup_failed", error },
        earlyEnd: { step: 0 },
      }
    : await driver({
        plan,
        sharedVerify: job.sharedVerify,
        toolbox,
        currentTools: () => lists.current(signal),
        settings,
        io,
        signal,
        runCommand,
        onSaved,
      });
  if (made.tools?.catalog === context.lane.tools.catalog) made.tools = undefined;
  if (lost) {
    const { cause, call } = lost;
    const from = made.entries.findIndex(
      (entry) => "arguments" in entry && entry.arguments === call.arguments,
    );
    made.interference = { ...cause, from: Math.max(0, from) };
  }
  if (afterEach) {
    const hookError = await turn.write(() => cleanUp(context, iteration, lane));
    made.cleanUpError ??= hookError;
  }
  return made;
}
