import { messageOf } from "../core/errors.js";
import { type Entry, repliesOf } from "../core/transcript.js";
import type { Grades } from "../record/grade.js";
import type { Attempt } from "../record/record.js";
import type { JudgeResult } from "./iteration/judging.js";
import type { Job } from "./schedule/jobs.js";
import { conversationOf } from "./schedule/scheduler.js";
import type { RunContext } from "./setup/context.js";
import type { OpenModel } from "./setup/inference.js";

/** Counts where a run's replies came from, and adds them to its recording, if it makes one. */
export class ReplyLog {
  /** How many iterations a replay could not grade. */
  unrecorded = 0;
  readonly counts = { replayed: 0, asked: 0 };

  constructor(
    private readonly context: Pick<RunContext, "agents" | "judges">,
    private readonly onFailure: (message: string, job: Job) => void,
  ) {}

  /** What an outage cut short must not replace a good recording. */
  async add(
    job: Job,
    { entries, interruption }: Attempt,
    { result }: Grades,
    judgement: JudgeResult | undefined,
    isFresh: boolean,
  ): Promise<void> {
    for (const { replayed } of repliesOf([...entries, ...(judgement?.entries ?? [])]))
      this.counts[replayed ? "replayed" : "asked"]++;
    const replaysAlike = result.status === "completed" && (!interruption || interruption.withheld);
    if (!replaysAlike || judgement?.score.status === "error") this.unrecorded++;
    if (!replaysAlike) return;
    const save = async (
      model: OpenModel | undefined,
      part: "agent" | "judge",
      said: Entry[],
    ): Promise<void> =>
      model
        ?.record?.(conversationOf(job, part), said)
        .catch((error: unknown) => this.onFailure(messageOf(error), job));
    const { agents, judges } = this.context;
    const { hasPrompt, modelId, judge: judging } = job.plan;
    if (hasPrompt && isFresh) await save(agents.get(modelId), "agent", entries);
    if (judging && judgement && !judgement.failure && judgement.score.status !== "error")
      await save(judges.get(judging.settings.model), "judge", judgement.entries);
  }
}
