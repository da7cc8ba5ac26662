import { plural } from "../../core/text.js";
import type { RenderEntry } from "../../core/transcript.js";
import { always, atLeastOne, defineAssertion, scope } from "../define.js";
import { type Evidence, inScope, type Placed } from "../evidence.js";
import { every, type Finding, fail, lack, PASS } from "../finding.js";

type Render = Placed<RenderEntry>;

function rendersOf({ entries }: Evidence, toolName: string | undefined): readonly Render[] {
  const renders = entries.filter((entry) => entry.kind === "render");
  return inScope(renders, toolName);
}

function succeeded(render: Render): boolean {
  return render.status === "rendered";
}

function notRendered(attempts: readonly Render[], toolName: string | undefined): Finding {
  const last = attempts.at(-1);
  return lack({
    reason: last
      ? `The widget of ${last.toolName} did not render.`
      : `No widget${toolName === undefined ? "" : ` of ${toolName}`} was shown.`,
    expected: "a rendered widget",
    actual: last?.error ?? "no widget",
    entries: attempts,
  });
}

const traits = { stage: "userValue", widget: true, needsCall: always } as const;

export const renderAssertions = [
  defineAssertion({
    type: "widgetRendered",
    ...traits,
    doc: "A widget rendered.",
    fields: scope,
    staysMet: always,
    grade({ toolName }, evidence) {
      const renders = rendersOf(evidence, toolName);
      return renders.some(succeeded) ? PASS : notRendered(renders, toolName);
    },
  }),
  defineAssertion({
    type: "widgetRenderLatencyUnder",
    ...traits,
    doc: "A widget rendered, and each one that did took less than `ms` milliseconds.",
    fields: { ms: atLeastOne, ...scope },
    grade({ ms, toolName }, evidence) {
      const renders = rendersOf(evidence, toolName);
      if (!renders.some(succeeded)) return notRendered(renders, toolName);
      return every(rendersOf(evidence.withAllResults(), toolName).filter(succeeded), (render) => {
        if (render.durationMs < ms) return PASS;
        const actual = `${Math.floor(render.durationMs)} ms`;
        const reason = `The widget of ${render.toolName} took ${actual} to render.`;
        return fail({ reason, expected: `under ${ms} ms`, actual, entries: [render] });
      });
    },
  }),
  defineAssertion({
    type: "widgetNoConsoleErrors",
    ...traits,
    doc: "A widget rendered, and none logged a console error.",
    fields: scope,
    grade({ toolName }, evidence) {
      const renders = rendersOf(evidence, toolName);
      const noisy = rendersOf(evidence.withAllResults(), toolName).find(
        (render) => render.consoleErrors.length > 0,
      );
      if (!noisy) return renders.some(succeeded) ? PASS : notRendered(renders, toolName);
      const reason = `The widget of ${noisy.toolName} logged ${plural(noisy.consoleErrors.length, "console error")}.`;
      return fail({
        reason,
        expected: "no console errors",
        actual: noisy.consoleErrors[0],
        entries: [noisy],
      });
    },
  }),
] as const;
