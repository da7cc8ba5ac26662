import type { ConversationId } from "../../core/model.js";
import type { Entry, ModelReply } from "../../core/transcript.js";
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
    row: recordedRowOf(plan, iterationNumber),
  };
}

/** An iteration's right to act for real. */
export interface ScheduledTurn {
  io: ConversationIo;
  /** When the run stopped while a read made ahead of the turn was unanswered: the conversation up to that read. */
  unanswered?: Entry[];
  /** Runs work that changes the servers' state from outside a conversation. */
  write<T>(work: () => Promise<T>): Promise<T>;
  release(): void;
}

export interface Scheduler {
  /** Resolves when the job may act, or when the run has stopped. */
  take(job: Job, real: ConversationIo): Promise<ScheduledTurn>;
  /** Replies that were paid for and not used. */
  readonly discarded: readonly { job: Job; reply: Pick<ModelReply, "usage"> }[];
  readonly heldBackBy: ReadonlySet<string>;
  /** Servers that died while a read made ahead of its turn was unconfirmed. */
  readonly diedUnderOverlap: ReadonlySet<string>;
  /** Unanswered reads that no transcript shows. Those that are not due to overlap count against the server. */
  readonly lostReads: readonly { message: string; dueToOverlap: boolean }[];
}

/** For `concurrency` and `parallel`: every job that has been started acts at once. */
export const unordered: Scheduler = {
  take: async (_job, io) => ({ io, write: (work) => work(), release: () => {} }),
  discarded: [],
  heldBackBy: new Set(),
  diedUnderOverlap: new Set(),
  lostReads: [],
};
