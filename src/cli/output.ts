import { messageOf, RunError } from "../core/errors.js";
import { toJson } from "../core/exact-json.js";
import { readStack } from "../core/stack.js";
import { defuseCiCommands, printable } from "../core/terminal.js";
import type { GlobalFlags } from "./flags/global.js";

type Format = NonNullable<GlobalFlags["format"]>;

export function formatOf({ format }: GlobalFlags): Format {
  return format ?? (process.stdout.isTTY ? "human" : "json");
}

export function hasColor(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

/** With a line break at its end. A document that comes as bytes has one. */
export function ended(text: string | Buffer): string | Buffer {
  return typeof text !== "string" || text.endsWith("\n") ? text : `${text}\n`;
}

/** Writes a document, or text that is already safe for a terminal, and ends its line. */
export function print(stream: NodeJS.WriteStream, text: string | Buffer): void {
  stream.write(ended(text));
}

/** Writes text that may hold anything, so that it can only be read. */
export function say(stream: NodeJS.WriteStream, text: string): void {
  print(stream, defuseCiCommands(printable(text)));
}

/** Prints one JSON document, or in human format the lines. Returns the exit code 0. */
export function show(flags: GlobalFlags, document: object, ...lines: (string | false | undefined)[]): number {
  const human = lines.filter((line) => typeof line === "string").join("\n");
  say(process.stdout, formatOf(flags) === "json" ? toJson(document) : human);
  return 0;
}

/** `show`, for a summary that is already safe for a terminal. */
export function showRendered(flags: GlobalFlags, document: object, summary: string): void {
  if (formatOf(flags) === "human") print(process.stdout, summary);
  else say(process.stdout, toJson(document));
}

/** Where a remark goes, so that stdout holds nothing but a JSON document. */
export function remarkStream(flags: GlobalFlags): NodeJS.WriteStream {
  return formatOf(flags) === "human" ? process.stdout : process.stderr;
}

/** Writes what a renderer has made safe for a terminal, in colour if the stream shows it. */
export function printPainted(stream: NodeJS.WriteStream, render: (color: boolean) => string): void {
  print(stream, defuseCiCommands(render(hasColor(stream))));
}

/** One line for a program, indented for a person. */
export function jsonText(document: unknown, flags: GlobalFlags): string {
  return toJson(document, formatOf(flags) === "human" ? 2 : undefined);
}

export function printError(error: unknown, format: Format): void {
  const known = error instanceof RunError ? error : undefined;
  const { code = "INTERNAL_ERROR", phase, category, details } = known ?? {};
  const message = messageOf(error);
  // An error that nothing expected is a bug, and its stack is what a report needs.
  const stack = known ? [] : readStack(error);
  const facts = known ? { phase, category, ...details } : { stack };
  if (format === "human") say(process.stderr, [`Error (${code}): ${message}`, ...stack].join("\n    "));
  else say(process.stderr, toJson({ error: { code, message, details: facts } }));
}
