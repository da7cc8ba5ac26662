import type { LineCounter } from "yaml";
import type { SourceFrame } from "../core/case-result.js";
import type { Path } from "./findings.js";

/** Where a value stands in the file, as offsets. A tree of these is far smaller than the syntax tree. */
export interface SourceSpan {
  /** Its key, if it has one; else the value itself, or the alias that stands for it. */
  at: number;
  /** The value's text. For an alias, that is the text at the anchor. */
  start: number;
  end: number;
  children: Map<string | number, SourceSpan> | undefined;
}

const FRAME_LINES = 6;

export class SourceMap {
  constructor(
    private readonly text: string,
    private readonly lines: LineCounter,
    private readonly root: SourceSpan,
  ) {}

  /** The place of the value at `path` or, when it is missing, of the nearest value that would hold it. */
  locate(path: Path): { line: number; column: number } {
    return positionOf(this.lines, this.nearest(path).span.at);
  }

  /** The value at `path` as it was typed. */
  typed(path: Path): string {
    const { start, end } = this.nearest(path).span;
    return this.text.slice(start, end);
  }

  frame(path: Path): SourceFrame | undefined {
    const { span, exact } = this.nearest(path);
    if (!exact) return undefined;
    const position = positionOf(this.lines, span.start);
    const { lineStarts } = this.lines;
    const length = this.text.slice(span.start, span.end).trimEnd().length;
    const lastLine = Math.min(this.lines.linePos(span.start + length).line, position.line + FRAME_LINES - 1);
    const shown = this.text.slice(lineStarts[position.line - 1], lineStarts[lastLine]);
    return { ...position, firstLine: position.line, lines: shown.replace(/\n$/, "").split("\n") };
  }

  private nearest(path: Path): { span: SourceSpan; exact: boolean } {
    let span = this.root;
    for (const part of path) {
      const child = span.children?.get(part);
      if (!child) return { span, exact: false };
      span = child;
    }
    return { span, exact: true };
  }
}

export function positionOf(lines: LineCounter, offset: number): { line: number; column: number } {
  const { line, col } = lines.linePos(offset);
  return { line, column: col };
}
