import type { VNode } from "preact";
import type { TrendLine } from "../../trends/lines.js";

/** As many as have a colour and a dash pattern of their own. */
export const MOST_PLOTTED = 6;

type Named = Pick<TrendLine, "model" | "variant"> & Partial<Pick<TrendLine, "host" | "servers">>;

/** `anthropic/claude-haiku-4.5` as `claude-haiku-4.5`, unless another of `all` would read the same. */
export function shortModel(model: string, all: readonly string[]): string {
  const last = (id: string): string => id.slice(id.lastIndexOf("/") + 1);
  return all.some((other) => other !== model && last(other) === last(model)) ? model : last(model);
}

/** A name that tells `line` from the rest of `all`, and says little more. */
export function lineName({ model, variant, host, servers = [] }: Named, all: readonly Named[]): string {
  const models = all.map((other) => other.model);
  const elsewhere = all.some((other) => String(other.servers ?? []) !== String(servers));
  return [
    shortModel(model, models) || "no model",
    host && `as ${host}`,
    elsewhere && servers.length > 0 && `on ${servers.join(" + ")}`,
    variant && `· variant ${variant}`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function branchName(branch: string): string {
  return branch || "no branch given";
}

/** A piece of the line that has this place in a chart. */
export function LineSample({ index }: { index: number }): VNode {
  return (
    <svg class="sample" aria-hidden="true">
      {index < MOST_PLOTTED && <path class={`series series-${index}`} d="M0 5H28" />}
    </svg>
  );
}
