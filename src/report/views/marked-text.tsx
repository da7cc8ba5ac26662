import { createScanner } from "jsonc-parser/lib/esm/main.js";
import type { ComponentChild, VNode } from "preact";
import { sum } from "../../core/lists.js";
import type { Span } from "../../core/spans.js";
import { isJsonText, type Marked, type Quote } from "../quotes.js";

/** A list or an object of at most this many characters, with none inside it, stays on its line. */
const INLINE_LENGTH = 72;
/** JSON is shown as it came if it nests deeper, or if indentation and folds would add this many times its length. */
const MAX_DEPTH = 40;
const MAX_GROWTH = 8;
const FOLD_LENGTH = 30;

/** A list or an object. One that was cut has no `close`. */
interface Container {
  open: Span;
  /** One for each item, with its key and its comma. */
  lines: Piece[][];
  close?: Span;
}

type Piece = Span | Container;

/** From the tokens, not the parsed value, so that numbers and repeated keys read as the server wrote them. */
function layOut(text: string): Piece[] | undefined {
  const scanner = createScanner(text, true);
  const root: Container = { open: { start: 0, end: 0 }, lines: [[]] };
  const stack = [root];
  let room = MAX_GROWTH * text.length + 10_000;
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const token = { start: scanner.getTokenOffset(), end: scanner.getPosition() };
    const sign = text.charAt(token.start);
    const group = stack.at(-1) ?? root;
    if ("{[,".includes(sign)) room -= 2 * stack.length + (sign === "," ? 0 : FOLD_LENGTH);
    if (room < 0) return undefined;
    if (sign === "{" || sign === "[") {
      const inner = { open: token, lines: [[]] };
      group.lines.at(-1)?.push(inner);
      if (stack.push(inner) > MAX_DEPTH) return undefined;
    } else if (sign === "}" || sign === "]") {
      if (group === root) return undefined;
      group.close = token;
      stack.pop();
    } else {
      group.lines.at(-1)?.push(token);
      if (sign === ",") group.lines.push([]);
    }
  }
  return root.lines.flat();
}

/** Collects a page's text in order, with as few nodes as the marks allow. */
class Writer {
  readonly #source: Marked;
  readonly #anchored = new Set<string | undefined>();

  constructor(source: Marked) {
    this.#source = source;
  }

  text({ start, end }: Span, out: ComponentChild[]): ComponentChild[] {
    const { text, marks } = this.#source;
    let done = start;
    for (const mark of marks.filter((each) => each.start < end && each.end > start)) {
      const from = Math.max(done, mark.start);
      append(out, text.slice(done, from));
      done = Math.min(end, mark.end);
      out.push(<mark id={this.#anchored.has(mark.id) ? undefined : mark.id}>{text.slice(from, done)}</mark>);
      this.#anchored.add(mark.id);
    }
    return append(out, text.slice(done, end));
  }

  /** Writes one item: on a line of its own, or as a fold when it holds a long list or object. */
  line(pieces: readonly Piece[], depth: number, out: ComponentChild[]): void {
    const indent = "  ".repeat(depth);
    const fold = pieces.find((piece): piece is Container => "open" in piece && !fitsLine(piece, depth));
    if (!fold) {
      append(this.#inline(pieces, append(out, indent)), "\n");
      return;
    }
    const at = pieces.indexOf(fold);
    const head = this.#inline([...pieces.slice(0, at), fold.open], [indent]);
    const items = fold.lines.filter((line) => line.length > 0);
    const body: ComponentChild[] = [];
    for (const item of items) this.line(item, depth + 1, body);
    if (fold.close) this.line([fold.close, ...pieces.slice(at + 1)], depth, body);
    const closed = ` ${items.length} ${this.#source.text.charAt(fold.open.start) === "[" ? "]" : "}"}`;
    out.push(
      <details open>
        <summary data-rest={closed}>{head}</summary>
        {body}
      </details>,
    );
  }

  #inline(pieces: readonly Piece[], out: ComponentChild[]): ComponentChild[] {
    const tokens = tokensOf(pieces);
    for (const [at, token] of tokens.entries()) {
      this.text(token, out);
      if (at + 1 < tokens.length && ",:".includes(this.#source.text.charAt(token.start))) append(out, " ");
    }
    return out;
  }
}

function append(out: ComponentChild[], text: string): ComponentChild[] {
  if (typeof out.at(-1) === "string") out[out.length - 1] += text;
  else out.push(text);
  return out;
}

function tokensOf(pieces: readonly Piece[], tokens: Span[] = []): Span[] {
  for (const piece of pieces) {
    if ("open" in piece) {
      tokens.push(piece.open);
      for (const line of piece.lines) tokensOf(line, tokens);
      if (piece.close) tokens.push(piece.close);
    } else tokens.push(piece);
  }
  return tokens;
}

function fitsLine({ open, lines, close }: Container, depth: number): boolean {
  if (lines[0]?.length === 0) return true;
  if (depth === 0 || !close || lines.length > INLINE_LENGTH) return false;
  const lengthOf = (piece: Piece): number => ("open" in piece ? INLINE_LENGTH : piece.end - piece.start);
  return lengthOf(open) + sum(lines.map((line) => sum(line.map(lengthOf)))) <= INLINE_LENGTH;
}

/** Text as it is, with its marks. */
export function MarkedText({ source }: { source: Marked }): VNode {
  return <>{new Writer(source).text({ start: 0, end: source.text.length }, [])}</>;
}

/** A block of text with its marks. JSON is indented, and its lists and objects fold. */
export function TextBlock({ source }: { source: Marked }): VNode {
  const pieces = isJsonText(source.text) && layOut(source.text);
  if (!pieces) {
    return (
      <pre>
        <MarkedText source={source} />
      </pre>
    );
  }
  const out: ComponentChild[] = [];
  new Writer(source).line(pieces, 0, out);
  return <div class="json">{out}</div>;
}

/** A quote that the entry no longer has, because it was cut, still gives its link somewhere to go. */
export function Anchors({ quotes, sources }: { quotes: Quote[]; sources: Marked[] }): VNode {
  const marked = new Set(sources.flatMap(({ marks }) => marks.map(({ id }) => id)));
  return <>{quotes.map(({ id }) => !marked.has(id) && <span key={id} id={id} />)}</>;
}
