import type { VNode } from "preact";
import type { TrendLine } from "../../trends/lines.js";
import { shortModel } from "../frame/parts.js";

/** As many as have a colour and a dash pattern of their own. */
export const MOST_PLOTTED = 6;

type Named = Pick<TrendLine, "model" | "variant"> & Partial<Pick<TrendLine, "host" | "servers">>;

/** A name that tells `line` from the rest of `all`, and says little more. */
export function lineName({ model, variant, host, servers = [] }: Named, all: readonly Named[]): string {
  const short = shortModel(model);
  const clashes = all.some((other) => other.model !== model && shortModel(other.model) === short);
  const elsewhere = all.some((other) => String(other.servers ?? []) !== String(servers));
  return [
    (clashes ? model : short) || "no model",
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
