import { labelAt, leastCallMs, readLabel } from "./fresh/labels.js";
import { counterOf, isBareNumber, prefixOf, scanTokens } from "./fresh/tokens.js";
import { builtInAt } from "./volatile.js";

const AROUND = 200;
/** The key or word before a value, with what joins them. */
const LEAD = /(?:"?[A-Za-z_][\w-]*"?[ :=]*"?|#)$/;

/** The `--volatile`, as a shell takes it, for the id or time at a position of a text. Nothing for other data. */
export function volatileFor(whole: string, position: number): string | undefined {
  const from = Math.max(0, position - AROUND);
  const [text, at] = [whole.slice(from, position + AROUND), position - from];
  const builtIn = builtInAt(text, at);
  if (builtIn) return builtIn;
  const token = [...scanTokens(text)].find(({ start, end }) => start <= at && at <= end);
  if (!token) return undefined;
  const { value, start } = token;
  const isId = readLabel(labelAt(text, start)).id !== undefined;
  const prefix = prefixOf(value);
  // With no digit it may be a plain word, unless both its label and its prefix say that it is an id.
  if (!/\d/.test(value) && !(isId && prefix)) return undefined;
  if (prefix) return `'${prefix}${counterOf(value) ? "\\d+" : "[\\w-]+"}'`;
  const lead = LEAD.exec(text.slice(Math.max(0, start - 40), start))?.[0];
  if (!lead) return undefined;
  if (leastCallMs(text, token) !== undefined) return `'${lead}([\\d.]+)'`;
  if (isBareNumber(value)) return isId ? `'${lead}(\\d+)'` : undefined;
  return isId || /^[\w-]{8,}$/.test(value) ? `'${lead}([\\w-]+)'` : undefined;
}
