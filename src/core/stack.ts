import { readFileSync } from "node:fs";
import { SourceMap, type SourceMapping } from "node:module";
import { fromJson } from "./exact-json.js";

/** The folder of the bundle's chunks, this one among them. */
const BUNDLE = new URL(".", import.meta.url).href;

function readSourcePlace(chunk: string, line: number, column: number): string | undefined {
  try {
    const map = new SourceMap(fromJson(readFileSync(new URL(`${chunk}.map`, BUNDLE), "utf8")));
    const { originalSource, originalLine = 0 }: Partial<SourceMapping> = map.findEntry(line - 1, column - 1);
    return originalSource && `${originalSource.replace("../", "")}:${originalLine + 1}`;
  } catch {
    // A chunk of third-party code has no map.
    return undefined;
  }
}

/** The calls that led to an error, with their places in src/. Node's own mapping would read every map at the start. */
export function readStack(error: unknown): string[] {
  const frames = (error instanceof Error && error.stack?.match(/(?<=^ {4})at .*/gm)) || [];
  return frames.map((frame) =>
    frame.replace(
      /(file:\/\/\S*\/)([\w.-]+\.js):(\d+):(\d+)/,
      (place, folder: string, chunk: string, line: string, column: string) =>
        (folder === BUNDLE && readSourcePlace(chunk, Number(line), Number(column))) || place,
    ),
  );
}
