import type { ComponentChildren, VNode } from "preact";
import type { Outcome } from "../outcomes.js";
import { OUTCOME_MARKS, OUTCOME_WORDS } from "../wording.js";

export function Mark({ outcome }: { outcome: Outcome }): VNode {
  return (
    <span class={`mark ${outcome}`} role="img" aria-label={OUTCOME_WORDS[outcome]}>
      {OUTCOME_MARKS[outcome]}
    </span>
  );
}

/** A table that scrolls sideways on a narrow screen. */
export function Scroll({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard
    <section class="card scroll" aria-label={name} tabIndex={0}>
      {children}
    </section>
  );
}

export function Callouts({ texts }: { texts: Iterable<string> }): VNode {
  return (
    <>
      {[...texts].map((text) => (
        <p key={text} class="callout">
          {text}
        </p>
      ))}
    </>
  );
}

export type Fact = [label: string, value: ComponentChildren];

/** Labelled values. Those with no value are left out. */
export function Facts({ facts, kind = "facts" }: { facts: Fact[]; kind?: "facts" | "figures" }): VNode {
  return (
    <dl class={kind}>
      {facts.map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function ColumnHeads({ names }: { names: string[] }): VNode {
  return (
    <thead>
      <tr>
        {names.map((name) => (
          <th key={name} scope="col">
            {name}
          </th>
        ))}
      </tr>
    </thead>
  );
}
