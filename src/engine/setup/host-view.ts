import { halvesDiffer } from "../../core/outcome-text.js";
import { listSome } from "../../core/text.js";
import type { CallEntry, Entry, HostEntry } from "../../core/transcript.js";
import { HALVES_BY_HOST, type HostTemplate } from "../../servers/hosts.js";
import { lossesIn } from "../../servers/profiles/losses.js";
import type { Menu, MenuItem } from "../../servers/profiles/menu.js";
import { treatmentOf } from "../../servers/profiles/shown-result.js";

/** What a host shows its model of a run's results. It names all that the host withholds. */
export class HostView {
  /** By topic. */
  readonly #warnings = new Map<string, string>();
  /** The tools that a case needed and that its model never had before it. */
  readonly #unfound = new Set<string>();

  constructor(readonly host: HostTemplate | undefined) {
    if (host?.caution) this.#warnings.set("caution", `${this.#name} ${host.caution}`);
  }

  get warnings(): string[] {
    const unfound = listSome([...this.#unfound].sort());
    const warning = `${this.#name} keeps tools behind a search, and the model did not always find those that a case needs: ${unfound}. Use the words of your users in their names and descriptions, and at the start of the server's instructions.`;
    return [...this.#warnings.values(), ...(unfound ? [warning] : [])];
  }

  get #name(): string {
    return `Host "${this.host?.id}"`;
  }

  /** `tools` are those that the menu was made of. */
  noteMenu(menu: Menu, tools: readonly MenuItem[]): void {
    for (const { message, tools: names } of lossesIn(menu, tools)) {
      const warning = `${this.#name} ${message}${names ? `: ${listSome(names)}` : ""}.`;
      this.#warnings.set(warning, warning);
    }
  }

  /** `needed` has, for each call that the case needs, the tools that would do. */
  noteUnfound(needed: readonly (readonly string[])[], entries: readonly Entry[]): void {
    if (!this.host?.profile?.search || !entries.some(({ kind }) => kind === "reply")) return;
    const met = new Set(
      entries.flatMap((entry) =>
        entry.kind === "host" ? entry.found : entry.kind === "call" && entry.toolName,
      ),
    );
    for (const names of needed)
      if (!names.some((name) => met.has(name))) this.#unfound.add(names.join(" or "));
  }

  /** The entry, marked with what the host does to its result. */
  show<E extends CallEntry | HostEntry>(entry: E): E {
    const { outcome, toolName } = entry;
    if (outcome.kind !== "result") return entry;
    const rules = this.host?.profile?.results;
    const treatment = rules && treatmentOf(outcome, rules);
    const { only, cut } = treatment ?? {};
    // No model gets the result of a step or a widget, so nothing but the size of its half is of interest.
    if (entry.kind === "call" && entry.origin !== "model") return only ? { ...entry, only } : entry;
    if (!this.#warnings.has("halves") && halvesDiffer(outcome.result)) {
      const shown = only ? `only its ${only}, as by host "${this.host?.id}"` : "both";
      const warning = `A result of "${toolName}" has a structuredContent that its text does not repeat. The model was shown ${shown}. ${HALVES_BY_HOST}`;
      this.#warnings.set("halves", warning);
    }
    if (cut && !this.#warnings.has(`cut ${toolName}`)) {
      const warning = `${this.#name} cut a result of "${toolName}": the model was shown ${cut.head + cut.tail} of its ${cut.length} characters. Return less, or a page at a time.`;
      this.#warnings.set(`cut ${toolName}`, warning);
    }
    return treatment ? { ...entry, ...treatment } : entry;
  }
}
