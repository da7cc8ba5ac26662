import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { sumCosts } from "../../core/cost.js";
import { isObject } from "../../core/json.js";
import { plural } from "../../core/text.js";
import type { Tools } from "../../grading/evidence.js";
import { outcomeOf } from "../../report/outcomes.js";
import { TranscriptAllowance } from "../allowance.js";
import {
  type IterationRecord,
  keyText,
  type OwedCleanUp,
  type RecordedPlan,
  type RunRecord,
  type RunState,
  type WholeIteration,
} from "../record.js";
import { damagedRun, fileNumber, findRun, type ReadableRun, recordPath } from "./folder.js";
import { readLines } from "./lines.js";

/** All of a record's file but its iterations. */
export interface RecordHead {
  plan: RecordedPlan;
  /** The servers' first tools: their definitions, redacted, and their hashes. */
  tools: Tools;
  toolHashes: RunState["tools"];
  state: RunState;
  /** Servers that were sent a write. */
  written: string[];
  /** Iterations whose clean-up did not run. */
  owing: OwedCleanUp[];
}

function isIteration(value: unknown): value is WholeIteration {
  if (!isObject(value) || ![value.key, value.result, value.cost].every(isObject)) return false;
  const { result, attempt } = value as unknown as WholeIteration;
  const lists = [
    result.scores,
    result.toolCalls,
    result.policyBlocks,
    attempt === undefined ? [] : attempt?.entries,
  ];
  return lists.every((list) => Array.isArray(list) && list.every(isObject));
}

/**
 * Gives `visit` each stored iteration in turn, and returns the rest. A later one replaces an earlier one of its key.
 * `undefined` if the run did not reach this file.
 */
export async function scanRecord(
  run: ReadableRun,
  file: number,
  visit: (iteration: WholeIteration, head: Pick<RecordHead, "plan" | "tools">) => void | Promise<void>,
): Promise<RecordHead | undefined> {
  const path = recordPath(run, file);
  if (!existsSync(path)) return undefined;
  let begin: Pick<RecordHead, "plan" | "tools"> | undefined;
  const states: RunState[] = [];
  const written = new Set<string>();
  const owing = new Map<string, OwedCleanUp>();
  /** What iterations have cost since the latest state. */
  let since = sumCosts([]);
  let damaged = 0;
  let torn = false;
  for await (const line of readLines(path)) {
    // Half a line at the end of a sitting is a kill's doing, and no damage.
    if (torn && !line?.begin) damaged++;
    torn = !line || (line.iteration !== undefined && !isIteration(line.iteration));
    if (!line || torn) continue;
    begin ??= line.begin;
    if (begin && line.plan) begin = { ...begin, plan: line.plan };
    if (line.state) [states[Math.min(states.length, 1)], since] = [line.state, sumCosts([])];
    if (line.written) written.add(line.written);
    if (line.owing) owing.set(keyText(line.owing), line.owing);
    if (line.settled) owing.delete(keyText(line.settled));
    if (line.iteration && begin) {
      since = sumCosts([since, line.iteration.cost]);
      await visit(line.iteration, begin);
    }
  }
  const [first, latest = first] = states;
  if (!begin || !first || !latest)
    throw damagedRun(run.id, `is damaged: the start of ${path} cannot be read. Run the suite again.`);
  const lost = `${plural(damaged, "line")} of the stored run cannot be read. What they held counts as not run; \`test --resume\` runs it again.`;
  const state = {
    ...latest,
    cost: { ...latest.cost, ...sumCosts([latest.cost, since]) },
    warnings: damaged > 0 ? [...latest.warnings, lost] : latest.warnings,
  };
  return { ...begin, toolHashes: first.tools, state, written: [...written], owing: [...owing.values()] };
}

/**
 * As `scanRecord`, less the iterations that a resume replaced. Only one that was not measured can be replaced, so
 * those wait for a second reading, which most records do not need.
 */
export async function scanStanding(
  run: ReadableRun,
  file: number,
  visit: Parameters<typeof scanRecord>[2],
): Promise<RecordHead | undefined> {
  const unmeasuredAt = new Map<string, number>();
  let at = 0;
  const head = await scanRecord(run, file, (each, start) => {
    at++;
    if (outcomeOf(each.result) === "unmeasured") return void unmeasuredAt.set(keyText(each.key), at);
    unmeasuredAt.delete(keyText(each.key));
    return visit(each, start);
  });
  if (unmeasuredAt.size === 0) return head;
  at = 0;
  await scanRecord(run, file, (each, start) =>
    unmeasuredAt.get(keyText(each.key)) === ++at ? visit(each, start) : undefined,
  );
  return head;
}

/** With as much of its transcript as the allowance gives it. */
export function shownIteration(
  { attempt, judge: _judge, ...iteration }: WholeIteration,
  allowance: TranscriptAllowance,
): IterationRecord {
  if (!attempt) return iteration;
  const outcome = outcomeOf(iteration.result);
  const transcript = allowance.show(iteration.key, outcome, attempt.entries);
  const screenshot = outcome === "passed" ? undefined : attempt.screenshot;
  return { ...iteration, result: { ...iteration.result, transcript, ...(screenshot && { screenshot }) } };
}

/** The record of the Nth of a run's files, or `undefined` if the run did not reach it. */
export async function readRecord(run: ReadableRun, file: number): Promise<RunRecord | undefined> {
  const allowance = new TranscriptAllowance();
  const iterations = new Map<string, IterationRecord>();
  const head = await scanRecord(
    run,
    file,
    (each) => void iterations.set(keyText(each.key), shownIteration(each, allowance)),
  );
  if (!head) return undefined;
  const { regradeOf, files } = run.index;
  const addTranscripts = async (id: string): Promise<void> => {
    const source = { ...(await findRun(dirname(run.folder), id)), wording: run.wording };
    const found = await scanRecord(
      source,
      fileNumber(source, files[file]?.path ?? ""),
      ({ key, attempt }) => {
        const regraded = iterations.get(keyText(key));
        if (regraded) iterations.set(keyText(key), shownIteration({ ...regraded, attempt }, allowance));
      },
    );
    if (!found) throw new Error("Its record is missing.");
  };
  // A regrade's scores stand without them.
  if (regradeOf)
    await addTranscripts(regradeOf).catch(() =>
      head.state.warnings.push(`Its transcripts are in run ${regradeOf}, which is gone or damaged.`),
    );
  return { plan: head.plan, iterations: [...iterations.values()], state: head.state };
}
