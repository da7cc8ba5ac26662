import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { RunError } from "../../core/errors.js";
import { whyUnusable } from "../../core/files.js";
import { DIR_VARIABLE, SHOWN_DIR } from "../../core/isolation.js";
import { isObject, MAX_NESTING } from "../../core/json.js";
import { guardExit } from "../process-tree.js";
import { copyFixture, type Fixture } from "./fixture.js";
import { noteProcess, ownPrefix, removeByForce, sweepLeftovers } from "./leftovers.js";

const swept = new Set<string>();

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

function folderError(what: string, error: unknown): RunError {
  return new RunError({
    code: "OPERATIONAL_ERROR",
    category: "setup",
    message: `Cannot ${what} a scratch folder in ${tmpdir()}: ${whyUnusable(error)}.`,
    fix: "TMPDIR chooses another place.",
  });
}

/** A lane's own folder. Only its servers, hooks and commands know where it is: all else sees `SHOWN_DIR`. */
export class ScratchFolder {
  readonly path: string;
  /** It holds the folder, and what a later run needs to clear up after this one. */
  readonly #parent: string;
  readonly #release: () => void;
  readonly #asReal: RegExp;
  readonly #asShown: RegExp;
  /** One change at a time, so that none is under way when it is removed. */
  #changing: Promise<unknown> = Promise.resolve();

  constructor() {
    try {
      const temporary = realpathSync.native(tmpdir());
      if (!swept.has(temporary)) sweepLeftovers(temporary);
      swept.add(temporary);
      this.#parent = mkdtempSync(join(temporary, ownPrefix()));
      this.#release = guardExit(() => removeByForce(this.#parent));
      this.path = join(this.#parent, SHOWN_DIR);
      mkdirSync(this.path);
    } catch (error) {
      throw folderError("make", error);
    }
    const { path } = this;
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

  /** A server of its lane has started. */
  noteProcess(pid: number): void {
    noteProcess(this.#parent, pid);
  }

  /** Leaves in it a copy of the fixture and nothing else. */
  fill(fixture: Fixture | undefined): Promise<void> {
    return this.#change("fill", async () => {
      await this.#delete(this.path);
      await mkdir(this.path);
      if (fixture) await copyFixture(fixture, this.path);
    });
  }

  remove(): Promise<void> {
    return this.#change("remove", () => this.#delete(this.#parent).finally(this.#release));
  }

  #delete(path: string): Promise<void> {
    return rm(path, { recursive: true, force: true }).catch(() => removeByForce(path));
  }

  #change(what: string, work: () => Promise<void>): Promise<void> {
    const changing = this.#changing.then(work);
    this.#changing = changing.catch(() => {});
    return changing.catch((error: unknown) => Promise.reject(folderError(what, error)));
  }
}
