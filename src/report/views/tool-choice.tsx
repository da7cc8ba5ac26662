import type { VNode } from "preact";
import { sum } from "../../core/lists.js";
import { cut, plural } from "../../core/text.js";
import { NO_CALL, type ToolChoice } from "../../core/tool-choice.js";
import { accuracyText, chosenInstead, shareText, worstTools } from "../tool-choice.js";
import { ColumnHeads, Scroll } from "./parts.js";

/** The most rows, and columns, of a matrix with labels. */
const LABELLED = 20;
const LABEL_CHARS = 36;

type Cell = ToolChoice["matrix"][number];

export function ToolChoiceView({ choice }: { choice: ToolChoice }): VNode {
  const { tools, matrix } = choice;
  const names = tools.map(({ name }) => name);
  const wrong = matrix.filter(({ expected, chosen }) => chosen !== expected);
  // The largest mistakes come first, so these are the tools that are most confused.
  const confused = [
    ...new Set(wrong.flatMap(({ expected, chosen }) => [expected ?? [], chosen ?? []].flat())),
  ];
  const shown = names.length <= LABELLED ? names : confused.slice(0, LABELLED).sort();
  return (
    <section class="choice">
      <h3>Tool choice</h3>
      <p>{accuracyText(choice)}</p>
      <div class="matrices">
        {shown.length > 0 && <LabelledMatrix matrix={matrix} names={shown} of={names.length} />}
        {names.length > LABELLED && <WholeMatrix matrix={matrix} names={names} />}
      </div>
      <FiguresTable choice={choice} />
    </section>
  );
}

/** Darker with the share of the expected tool's rows. */
function cellClass(count: number, total: number, isRight: boolean): string {
  return `${isRight ? "passed" : "failed"} heat${Math.ceil((3 * count) / total)}`;
}

function cellText({ expected, chosen, count }: Cell): string {
  return `Expected ${expected ?? NO_CALL}, chose ${chosen ?? NO_CALL}: ${plural(count, "row")}`;
}

function LabelledMatrix({ matrix, names, of }: { matrix: Cell[]; names: string[]; of: number }): VNode {
  const lines = [...names, null]
    .map((name) => ({ name, cells: matrix.filter(({ expected }) => expected === name) }))
    .filter(({ cells }) => cells.length > 0);
  const isOther = ({ chosen }: Cell): boolean => chosen !== null && !names.includes(chosen);
  const columns: [label: string, holds: (cell: Cell) => boolean][] = [
    ...names.map((name): (typeof columns)[number] => [name, ({ chosen }) => chosen === name]),
    [NO_CALL, ({ chosen }) => chosen === null],
  ];
  if (lines.some(({ cells }) => cells.some(isOther))) columns.splice(-1, 0, ["other tools", isOther]);
  return (
    <figure>
      <figcaption>
        {names.length < of ? `The ${names.length} most confused of ${of} tools` : "Confusion matrix"}
      </figcaption>
      <Scroll name="Confusion matrix">
        <table class="matrix">
          <thead>
            <tr>
              <td>
                <small>Expected ↓ Chosen →</small>
              </td>
              {columns.map(([label], at) => (
                <th key={at} scope="col" title={label}>
                  <span class={at < names.length ? undefined : "muted"}>{cut(label, LABEL_CHARS)}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {lines.map(({ name, cells }) => {
              const expected = name ?? NO_CALL;
              const total = sum(cells.map(({ count }) => count));
              return (
                <tr key={expected}>
                  <th scope="row" title={expected}>
                    {cut(expected, LABEL_CHARS)}
                  </th>
                  {columns.map(([, holds], at) => {
                    const own = cells.filter(holds);
                    const count = sum(own.map((cell) => cell.count));
                    if (count === 0) return <td key={at} />;
                    const kind = cellClass(count, total, own[0]?.chosen === name);
                    return (
                      <td key={at} class={kind} title={own.map(cellText).join("\n")}>
                        {count}
                      </td>
                    );
                  })}
                </tr>
              );
            })}
          </tbody>
        </table>
      </Scroll>
    </figure>
  );
}

/** Only the cells that are not 0 are drawn, so its size follows the rows and not the square of the tools. */
function WholeMatrix({ matrix, names }: { matrix: Cell[]; names: string[] }): VNode {
  const places = new Map<string | null, number>(names.map((name, at) => [name, at]));
  // However many the tools, a cell stays large enough to see.
  const side = Math.max(1, names.length / 100);
  const noCall = names.length + side;
  return (
    <figure class="whole">
      <figcaption>
        All {names.length} tools by name: expected down, chosen across, and {NO_CALL} at the right
      </figcaption>
      <svg
        viewBox={`0 0 ${noCall + 2 * side} ${names.length + side}`}
        role="img"
        aria-label="Whole confusion matrix"
      >
        <rect class="band" x={noCall - side / 2} width={2.5 * side} height={names.length + side} />
        {matrix.map((cell, at) => (
          <rect
            key={at}
            class={cell.chosen === cell.expected ? "passed" : "failed"}
            x={places.get(cell.chosen) ?? noCall}
            y={places.get(cell.expected) ?? names.length}
            width={side}
            height={side}
          >
            <title>{cellText(cell)}</title>
          </rect>
        ))}
      </svg>
    </figure>
  );
}

function FiguresTable({ choice }: { choice: ToolChoice }): VNode {
  const instead = chosenInstead(choice);
  return (
    <Scroll name="Precision and recall by tool">
      <table class="dense">
        <ColumnHeads names={["Tool", "Recall", "Precision", "Chosen instead"]} />
        <tbody>
          {[...new Set([...worstTools(choice), ...choice.tools])].map((tool) => (
            <tr key={tool.name}>
              <th scope="row">{tool.name}</th>
              <Share share={tool.recall} correct={tool.correct} of={tool.expected} />
              <Share share={tool.precision} correct={tool.correct} of={tool.chosen} />
              <td class="prose">{instead.get(tool.name)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroll>
  );
}

function Share({ share, correct, of }: { share: number | null; correct: number; of: number }): VNode {
  return (
    <td>
      {shareText(share)} {of > 0 && <small>{`${correct}/${of}`}</small>}
    </td>
  );
}
