import type { VNode } from "preact";
import { limitsOf } from "../../../cloud/wire/runs.js";
import type { ModelResult } from "../../store/model-results.js";
import { countsInTrends, type TrendLine } from "../../trends/lines.js";
import { DASH, runWord, timeText } from "../frame/parts.js";
import { runPath } from "../frame/paths.js";
import { LineSample, lineName, MOST_PLOTTED } from "./line-names.js";
import { type Metric, plottedOf } from "./metrics.js";
import type { TimeAxis } from "./time-axis.js";

function percent(place: number): string {
  return `${place.toFixed(2)}%`;
}

function pointText(point: ModelResult, { of, format }: Metric): string {
  const { run, result, ranAt } = point;
  const [value, limits] = [of(point), limitsOf(run)];
  const gap = limits ? `${limits}, not plotted` : "not plotted";
  const figure = countsInTrends(point) ? (value === null ? "unknown" : format(value)) : gap;
  const word = runWord({ status: run.status, result }).toLowerCase();
  return `Run ${run.runNumber}, ${timeText(ranAt)} (${word}): ${figure}`;
}

/** A line and its dots, from places in percent. It stretches, and its stroke does not. */
function Series({ places, index }: { places: [x: number, y: number][]; index: number }): VNode {
  const pairs = places.map((place) => place.map((each) => each.toFixed(2)).join(" "));
  return (
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      {pairs.length > 1 && <path class={`series series-${index}`} d={`M${pairs.join("L")}`} />}
      <path
        class={`series series-${index} dots${pairs.length === 1 ? " lone" : ""}`}
        d={pairs.map((pair) => `M${pair}h.01`).join("")}
      />
    </svg>
  );
}

/** The later of these is drawn over the earlier, so that no crowd of runs hides a failure. */
const MARKS = ["limited", "passed", "unmeasured", "failed"] as const;

function markOf(point: ModelResult): (typeof MARKS)[number] {
  if (limitsOf(point.run)) return "limited";
  return point.result === "passed" || point.result === "failed" ? point.result : "unmeasured";
}

/** Each differs by shape too. */
function Shape({ mark }: { mark: (typeof MARKS)[number] }): VNode {
  if (mark === "passed") return <circle class="shape passed" r="4.5" />;
  if (mark === "failed") return <path class="shape failed" d="M-4.5-5.5h9v11h-9z" />;
  if (mark === "limited") return <path class="shape limited" d="M0-4 4 0 0 4-4 0z" />;
  return (
    <text class="shape unmeasured" y="5">
      ?
    </text>
  );
}

/** A line's own verdicts, under the chart's axis: lines at one height would hide each other's. */
function Lane({ line, axis, metric }: { line: TrendLine; axis: TimeAxis; metric: Metric }): VNode {
  const layer = (point: ModelResult): number => MARKS.indexOf(markOf(point));
  return (
    <svg class="lane" aria-hidden="true">
      <line x1="0" x2="100%" y1="50%" y2="50%" />
      {line.points
        .toSorted((a, b) => layer(a) - layer(b))
        .map((point) => (
          // The table of runs has the same links for the keyboard.
          <a key={point.run.id} href={runPath(point.run)} tabindex={-1}>
            <title>{pointText(point, metric)}</title>
            <svg x={percent(axis.placeOf(point))} y="50%" aria-hidden="true">
              <Shape mark={markOf(point)} />
            </svg>
          </a>
        ))}
    </svg>
  );
}

export interface ChartFlag {
  point: ModelResult;
  href: string;
  text: string;
}

interface ChartProps {
  lines: readonly TrendLine[];
  metric: Metric;
  axis: TimeAxis;
  /** With these it is a page's main chart, and shows each line's verdicts. */
  flags?: ChartFlag[];
}

export function TrendChart({ lines: all, metric, axis, flags }: ChartProps): VNode {
  const lines = all.slice(0, MOST_PLOTTED);
  const plotted = lines.map(({ points }) => plottedOf(points, metric));
  const values = plotted.flat().map(({ value }) => value);
  const [bottom, top] = metric.scale(values);
  const heightOf = (value: number): number => (100 * (top - value)) / (top - bottom);
  const texts = lines.map(
    (line) => `${lineName(line, all)}: ${line.points.map((point) => pointText(point, metric)).join("; ")}`,
  );
  return (
    <figure class={flags ? "card chart main" : "card chart"}>
      <figcaption>
        {metric.name} {values.length === 0 && <small>No run to plot</small>}
      </figcaption>
      <svg class="plot" role="img" aria-label={[metric.name, ...texts].join(". ")}>
        {values.length > 0 &&
          [bottom, (bottom + top) / 2, top].map((value) => (
            <g key={value} class="level">
              <line x1="0" x2="100%" y1={percent(heightOf(value))} y2={percent(heightOf(value))} />
              <text x="-10" y={percent(heightOf(value))} dy="4">
                {value === 0 ? 0 : metric.format(value)}
              </text>
            </g>
          ))}
        {axis.ticks.map(({ place, label }, at) => (
          <g key={place} class={at % 2 === 1 && axis.ticks.length > 3 ? "tick minor" : "tick"}>
            <line x1={percent(place)} x2={percent(place)} y1="0" y2="100%" />
            <text x={percent(place)} y="100%" dy="18" class={place > 92 ? "last" : undefined}>
              {label}
            </text>
          </g>
        ))}
        {flags?.map(({ point, href, text }) => {
          const x = percent(axis.placeOf(point));
          return (
            <a key={href} class="drop-flag" href={href} tabindex={-1}>
              <title>{text}</title>
              <line x1={x} x2={x} y1="0" y2="100%" />
              <text x={x} y="-5">
                ▼
              </text>
            </a>
          );
        })}
        {plotted.map((points, index) => (
          <Series
            key={index}
            index={index}
            places={points.map(({ point, value }) => [axis.placeOf(point), heightOf(value)])}
          />
        ))}
      </svg>
      {flags &&
        lines.map((line, index) => (
          <div key={line.key} class="verdicts">
            <LineSample index={index} /> <small>{lineName(line, all)}</small>
            <Lane line={line} axis={axis} metric={metric} />
          </div>
        ))}
      {flags && (
        <p class="legend">
          <span>
            <i class="passed">●</i> passed
          </span>
          <span>
            <i class="failed">■</i> failed
          </span>
          <span>
            <i class="unmeasured">?</i> no verdict
          </span>
          <span>
            <i>◇</i> partial, replayed or scripted
          </span>
          {flags.length > 0 && (
            <span>
              <i class="failed">▼</i> drop
            </span>
          )}
          <span>Times are UTC</span>
          {all.length > lines.length && <span>{`The first ${lines.length} of ${all.length} lines`}</span>}
        </p>
      )}
    </figure>
  );
}

/** A trend small enough for a table, one run after another, with its latest value. */
export function Sparkline({ line, metric }: { line: TrendLine; metric: Metric }): VNode {
  const values = plottedOf(line.points, metric).map(({ value }) => value);
  const latest = values.at(-1);
  if (latest === undefined) return <>{DASH}</>;
  const [, top] = metric.scale(values);
  const places = values.map((value, at): [number, number] => [
    values.length > 1 ? (100 * at) / (values.length - 1) : 100,
    100 - (100 * value) / top,
  ]);
  return (
    <span class="sparkline">
      <svg role="img" aria-label={`${metric.name}, oldest first: ${values.map(metric.format).join(", ")}`}>
        <line x1="0" x2="100%" y1="100%" y2="100%" />
        <Series places={places} index={0} />
      </svg>
      {metric.format(latest)}
    </span>
  );
}
