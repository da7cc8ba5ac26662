import { mkdirSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RunError } from "../../core/errors.js";
import { whyUnusable } from "../../core/files.js";
import { SHOWN_DIR } from "../../core/isolation.js";
import { guardExit } from "../process-tree.js";
import { copyFixture, type Fixture } from "./fixture.js";
import { makeOwnFolder, noteProcess, removeByForce } from "./leftovers.js";
import { ScratchPath } from "./path.js";

function folderError(what: string, error: unknown): RunError {
  return new RunError({
    code: "OPERATIONAL_ERROR",
    category: "setup",
    message: `Cannot ${what} a scratch folder in ${tmpdir()}: ${whyUnusable(error)}.`,
    fix: "TMPDIR chooses another place.",
  });
}

/** Makes a new folder with an empty scratch folder in it. */
function makeParent(): string {
  try {
    const parent = makeOwnFolder();
    mkdirSync(join(parent, SHOWN_DIR));
    return parent;
  } catch (error) {
    throw folderError("make", error);
  }
}

/** A lane's own folder. */
export class ScratchFolder extends ScratchPath {
  /** It holds the folder, and what a later run needs to clear up after this one. */
  readonly #parent: string;
  readonly #release: () => void;
  /** One change at a time, so that none is under way when it is removed. */
  #changing: Promise<unknown> = Promise.resolve();

  constructor() {
    const parent = makeParent();
    super(join(parent, SHOWN_DIR));
    this.#parent = parent;
    this.#release = guardExit(() => removeByForce(parent));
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
