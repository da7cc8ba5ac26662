import type { ConversationId } from "../../core/model.js";
import type { Entry, ModelReply } from "../../core/transcript.js";
import type { Attempt } from "../../record/record.js";
import type { ConversationIo } from "../iteration/conversation.js";
import { recordedRowOf } from "../plan/row-plan.js";
import type { Job } from "./jobs.js";

export function conversationOf({ plan, iterationNumber }: Job, part: ConversationId["part"]): ConversationId {
  const judgedModel = part === "judge" ? plan.route?.effectiveModel : undefined;
  return {
    caseId: plan.testCase.id,
    iterationNumber,
    part,
    judgedModel,
    wording: plan.wording?.name,
    row: recordedRowOf(plan, iterationNumber),
  };
}

/** An iteration's right to act for real. */
export interface ScheduledTurn {
  io: ConversationIo;
  /** Runs work that changes the servers' state from outside a conversation. */
  write<T>(work: () => Promise<T>): Promise<T>;
  release(): void;
  /** Asked after `release`, since later iterations may have to show whether the run's pace touched this one. */
  interference?(entries: readonly Entry[]): Promise<Attempt["interference"]>;
}

export interface Scheduler {
  /** How many jobs it takes at once. */
  readonly width: number;
  /** Resolves when the job may act, or when the run has stopped. */
  take(job: Job, real: ConversationIo): Promise<ScheduledTurn>;
  readonly facts: {
    /** Replies that were paid for and not used. */
    discarded: readonly { job: Job; reply: Pick<ModelReply, "usage"> }[];
    heldBackBy: ReadonlySet<string>;
    /** A server that refused calls for their pace. */
    limitedBy?: string;
    /** Servers that left a hurried call without an answer. */
    lostInHurry?: ReadonlySet<string>;
    /** A server has refused calls that came fast, or may have. */
    mayLimitPace?: boolean;
    /** By server, how many of its incidents came before the graded session. */
    rehearsalIncidents?: ReadonlyMap<string, number>;
  };
}

/** Every job that has been started acts at once. */
export function unordered(width: number): Scheduler {
  return {
    width,
    take: async (_job, io) => ({ io, write: (work) => work(), release: () => {} }),
    facts: { discarded: [], heldBackBy: new Set() },
  };
}
