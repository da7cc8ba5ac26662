import { decode, encode } from "@jridgewell/sourcemap-codec";

/** Cuts a source map down to the lines of src/, a tenth of its size. Undefined if it has none. */
export function ownLinesOf({ sources, mappings }) {
  const own = sources.filter((path) => path.startsWith("../src/"));
  if (own.length === 0) return undefined;
  const indexes = sources.map((path) => own.indexOf(path));
  const lines = decode(mappings).map((segments) =>
    segments
      // A segment with only a column ends the one before it.
      .map(([column, source, line]) => (indexes[source] >= 0 ? [column, indexes[source], line, 0] : [column]))
      .filter(
        ([, source, line], at, all) => at === 0 || source !== all[at - 1][1] || line !== all[at - 1][2],
      ),
  );
  return { version: 3, sources: own, names: [], mappings: encode(lines) };
}
