import type { ModelResult } from "../../store/model-results.js";
import { inTimeOrder } from "../../trends/lines.js";
import { timeText } from "../frame/parts.js";

/** Places are in percent of the width, so that a chart stretches and its marks do not. */
export interface TimeAxis {
  placeOf(point: ModelResult): number;
  ticks: { place: number; label: string }[];
}

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4, 7, 14, 28, 56, 91, 182].map((days) => days * DAY),
];
const MOST_TICKS = 7;
/** Steps of whole weeks start on a Monday. */
const FIRST_MONDAY = 4 * DAY;

/** `Mar 5`, in UTC. */
function dayText(ms: number): string {
  const [, day, month] = new Date(ms).toUTCString().split(" ");
  return `${month} ${Number(day)}`;
}

function tickLabel(ms: number, step: number): string {
  if (step > 28 * DAY) return timeText(ms).slice(0, 10);
  return step >= DAY ? dayText(ms) : `${dayText(ms)} ${timeText(ms).slice(11)}`;
}

/** Each run at its time. */
export function axisByDate(points: readonly ModelResult[]): TimeAxis {
  const times = points.map(({ ranAt }) => ranAt);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  // Runs within one minute still get a tick.
  const margin = Math.max(0, MINUTE - (last - first)) / 2;
  const [from, span] = [first - margin, last - first + 2 * margin];
  const step =
    STEPS.find((each) => span / each < MOST_TICKS) ?? 364 * DAY * Math.ceil(span / (364 * DAY) / MOST_TICKS);
  const place = (ms: number): number => (100 * (ms - from)) / span;
  const ticks: TimeAxis["ticks"] = [];
  for (let ms = FIRST_MONDAY + Math.ceil((from - FIRST_MONDAY) / step) * step; ms <= from + span; ms += step)
    ticks.push({ place: place(ms), label: tickLabel(ms, step) });
  return { placeOf: ({ ranAt }) => place(ranAt), ticks };
}

/** Each run as far from the next, for runs that crowd each other in time. */
export function axisByRun(points: readonly ModelResult[]): TimeAxis {
  const runs = [...new Map(points.toSorted(inTimeOrder).map(({ run, ranAt }) => [run.id, ranAt]))];
  const places = new Map(runs.map(([id], at) => [id, runs.length > 1 ? (100 * at) / (runs.length - 1) : 50]));
  const every = Math.ceil(runs.length / MOST_TICKS);
  const step = ((runs.at(-1)?.[1] ?? 0) - (runs[0]?.[1] ?? 0)) / MOST_TICKS;
  return {
    placeOf: ({ run }) => places.get(run.id) ?? 0,
    ticks: runs.flatMap(([id, ranAt], at) =>
      at % every === 0 ? { place: places.get(id) ?? 0, label: tickLabel(ranAt, step) } : [],
    ),
  };
}
