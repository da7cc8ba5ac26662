import type { VNode } from "preact";
import { isDecided, isLive, limitsOf } from "../../../cloud/wire/runs.js";
import { plural } from "../../../core/text.js";
import { formatDuration, formatUsd } from "../../../report/format.js";
import { shareOfPasses } from "../../store/rates.js";
import type { ListedRun } from "../../store/runs.js";
import type { Measures } from "../../store/trends.js";
import { DASH, orNothing, rateText, runWord } from "../frame/parts.js";
import { runPath } from "../frame/paths.js";

export interface Metric {
  name: string;
  of(measures: Measures): number | null;
  format(value: number): string;
  /** The top of its scale. Default: a round number above its values. */
  top?: number;
}

export const PASS_RATE: Metric = {
  name: "Pass rate",
  of: shareOfPasses,
  format: rateText,
  top: 1,
};
export const COST: Metric = { name: "Estimated cost", of: ({ costUsd }) => costUsd, format: formatUsd };
export const LATENCY: Metric = {
  name: "p95 latency",
  of: ({ p95DurationMs }) => p95DurationMs,
  format: formatDuration,
};

/** Only a whole run with a verdict can be set against the others. */
export function countsInTrends(run: ListedRun): boolean {
  return isDecided(run) && !limitsOf(run);
}

interface Point {
  run: ListedRun;
  x: string;
  /** Null for a run that is left out of the line. */
  value: number | null;
  label: string;
}

/** Oldest first. Places are in percent, so that a chart stretches and its marks do not. */
function pointsOf(history: readonly Measures[], { of, format }: Metric): Point[] {
  const ended = history.filter(({ run }) => !isLive(run.status)).toReversed();
  return ended.map((measures, index) => {
    const { run } = measures;
    const value = countsInTrends(run) ? of(measures) : null;
    const limits = limitsOf(run);
    const gap = limits ? `${limits}, not plotted` : countsInTrends(run) ? "unknown" : "not plotted";
    return {
      run,
      value,
      x: `${(ended.length === 1 ? 50 : (100 * index) / (ended.length - 1)).toFixed(2)}%`,
      label: `Run ${run.runNumber} (${runWord(run).toLowerCase()}): ${value === null ? gap : format(value)}`,
    };
  });
}

function roundAbove(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= value) ?? 10);
}

function Line({ points, y }: { points: Point[]; y(value: number): number }): VNode {
  const drawn = points.flatMap(({ x, value }) => (value === null ? [] : { x, y: y(value) }));
  return (
    <g class="line">
      {drawn.slice(1).map((to, index) => (
        <line key={to.x} x1={drawn[index]?.x} y1={drawn[index]?.y} x2={to.x} y2={to.y} />
      ))}
    </g>
  );
}

/** A failed run differs by shape too. */
function Dot({ point: { run, x }, y, size }: { point: Point; y: number; size: number }): VNode {
  if (run.result !== "failed") return <circle class="passed" cx={x} cy={y} r={size} />;
  return (
    <rect
      class="failed"
      x={x}
      y={y - size}
      width={2 * size}
      height={2 * size}
      transform={`translate(${-size})`}
    />
  );
}

const [PLOT_TOP, PLOT_BOTTOM, LANE, LABELS] = [8, 92, 107, 122];

/** `history` is newest first. */
export function Trend({ history, metric }: { history: readonly Measures[]; metric: Metric }): VNode {
  const { name, format } = metric;
  const points = pointsOf(history, metric);
  const values = points.flatMap(({ value }) => value ?? []);
  const top = metric.top ?? roundAbove(Math.max(0, ...values));
  const y = (value: number): number => Math.round(PLOT_BOTTOM - ((PLOT_BOTTOM - PLOT_TOP) * value) / top);
  const ends = new Set([Math.min(...values), Math.max(...values)].map(format));
  const range = `${[...ends].join(" to ")} over ${plural(values.length, "run")}`;
  return (
    <figure class="card trend">
      <figcaption>
        <small>{name}</small>
        <b>{orNothing(values.at(-1), format)}</b>
        <small>{values.length > 1 ? range : values.length === 0 && "No run to plot"}</small>
      </figcaption>
      <svg role="img" aria-label={`${name}. ${points.map(({ label }) => label).join(". ")}`}>
        {[0, top / 2, top].map((value) => (
          <g key={value} class="axis">
            <line x1="0" x2="100%" y1={y(value)} y2={y(value)} />
            <text x="-10" y={y(value) + 4}>
              {values.length === 0 ? "" : value === 0 ? 0 : format(value)}
            </text>
          </g>
        ))}
        {[points[0], points.length > 1 && points.at(-1)].map(
          (end, index) =>
            end && (
              <text key={end.run.id} class={index === 0 ? "end" : "end last"} x={end.x} y={LABELS}>
                run {end.run.runNumber}
              </text>
            ),
        )}
        <Line points={points} y={y} />
        {points.map((point) => (
          // The table of runs has the same links for the keyboard.
          <a key={point.run.id} href={runPath(point.run)} tabindex={-1}>
            <title>{point.label}</title>
            {point.value === null ? (
              <text class="gap" x={point.x} y={LANE}>
                {limitsOf(point.run) ? "◇" : "?"}
              </text>
            ) : (
              <Dot point={point} y={y(point.value)} size={3.5} />
            )}
          </a>
        ))}
      </svg>
    </figure>
  );
}

export function Legend(): VNode {
  return (
    <p class="legend">
      <span>
        <i class="passed">●</i> passed
      </span>
      <span>
        <i class="failed">■</i> failed
      </span>
      <span>
        <i class="unmeasured">?</i> no verdict or no figure
      </span>
      <span>
        <i class="unmeasured">◇</i> partial, replayed or scripted
      </span>
    </p>
  );
}

/** A trend small enough for a table, with its latest value. */
export function Sparkline({ history, metric }: { history: readonly Measures[]; metric: Metric }): VNode {
  const points = pointsOf(
    history.filter((measures) => countsInTrends(measures.run) && metric.of(measures) !== null),
    metric,
  );
  const values = points.flatMap(({ value }) => value ?? []);
  const [last, latest] = [points.at(-1), values.at(-1)];
  if (!last || latest === undefined) return <>{DASH}</>;
  const top = metric.top ?? (Math.max(...values) || 1);
  const y = (value: number): number => Math.round(22 - (19 * value) / top);
  return (
    <span class="spark">
      <svg role="img" aria-label={`${metric.name}, oldest first: ${values.map(metric.format).join(", ")}`}>
        <g class="axis">
          <line x1="0" x2="100%" y1={y(0)} y2={y(0)} />
        </g>
        <Line points={points} y={y} />
        <Dot point={last} y={y(latest)} size={2.5} />
      </svg>
      {metric.format(latest)}
    </span>
  );
}
