import { pathToFileURL } from "node:url";
import { DIR_VARIABLE, SHOWN_DIR } from "../../core/isolation.js";
import { isObject, MAX_NESTING } from "../../core/json.js";

function anyOfTexts(texts: readonly string[]): RegExp {
  return new RegExp(texts.map((text) => text.replace(/[^\w/]/g, "\\$&")).join("|"), "g");
}

/** JSON with each match in its texts and keys replaced. What holds none is not copied. */
function replaced<T>(value: T, pattern: RegExp, by: string, depth = MAX_NESTING): T {
  if (typeof value === "string") return value.replace(pattern, () => by) as T;
  if (depth === 0 || !(Array.isArray(value) || isObject(value))) return value;
  const before = Array.isArray(value) ? value : Object.entries(value).flat();
  const after = before.map((each) => replaced(each, pattern, by, depth - 1));
  if (after.every((each, at) => each === before[at])) return value;
  if (Array.isArray(value)) return after as T;
  return Object.fromEntries(after.flatMap((key, at) => (at % 2 ? [] : [[key, after[at + 1]]]))) as T;
}

/** Where a lane's folder is. Only its servers, hooks and commands know that: all else sees `SHOWN_DIR`. */
export class ScratchPath {
  readonly #asReal: RegExp;
  readonly #asShown: RegExp;

  constructor(readonly path: string) {
    const spellings = ["\\\\", "/"].map((separator) => path.replaceAll("\\", separator));
    this.#asReal = anyOfTexts([pathToFileURL(path).pathname, path, ...spellings]);
    // The real path ends in the shown one, and stays as it is.
    this.#asShown = anyOfTexts([path, SHOWN_DIR, `\${${DIR_VARIABLE}}`]);
  }

  /** What came from a server, as all else sees it. */
  shown<T>(value: T): T {
    return replaced(value, this.#asReal, SHOWN_DIR);
  }

  /** What goes to a server. */
  real<T>(value: T): T {
    return replaced(value, this.#asShown, this.path);
  }
}
