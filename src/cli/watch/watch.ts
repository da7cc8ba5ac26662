import { relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CONVENTIONAL_FILES, projectFolders } from "../../config/places.js";
import { isCi, projectRunsFolder } from "../../config/run-folder.js";
import { usageError } from "../../core/errors.js";
import { isWithin } from "../../core/files.js";
import type { ServerBinding } from "../../core/server.js";
import { listSome } from "../../core/text.js";
import { setUnstoredMark } from "../../record/files/unstored-mark.js";
import { EXIT, exitCodeOfError } from "../exit-codes.js";
import { outputsOf } from "../files.js";
import { abortOnInterrupt } from "../interrupt.js";
import { formatOf, printError, say } from "../output.js";
import type { TestRequest } from "../run/last-run.js";
import { filesOfSuites, readSuites } from "../run/suite-files.js";
import { retireReport } from "../stale-report.js";
import { FileChanges } from "./file-changes.js";
import { filesOfServer, ProjectFiles } from "./project-files.js";
import { Reruns } from "./reruns.js";
import { Triggers, type WatchedKind } from "./triggers.js";

/** A run starts once files have been still for this long. A server with a watcher of its own needs time to restart. */
const QUIET_MS = { started: 200, outliving: 1000 };

function named(paths: Iterable<string>): string {
  return listSome(
    [...paths].map((path) => relative(".", path)),
    3,
  );
}

class WatchSession {
  readonly #stop = abortOnInterrupt();
  readonly #triggers = new Triggers();
  readonly #changes: FileChanges;
  readonly #reruns: Reruns;
  readonly #configs = new Set<string>();
  /** The suite files, tables and variants that have been seen. */
  readonly #suites = new Set<string>();
  #running?: AbortController;
  #changedAt = 0;
  /** The user pressed Enter. */
  #asked = false;
  #wake = (): void => {};

  constructor(private readonly request: TestRequest) {
    const { flags } = request;
    const folders = [projectRunsFolder(process.cwd(), process.env), flags.record, flags.replay];
    const outputs = [...outputsOf(flags).map(({ path }) => path), ...folders].flatMap((path) =>
      path ? resolve(path) : [],
    );
    this.#changes = new FileChanges(new ProjectFiles(outputs), (path) => this.#changed(path));
    this.#reruns = new Reruns(request, (servers) => this.#watchServers(servers));
  }

  /** Until Ctrl-C. Resolves to the exit code of the last run. */
  async run(): Promise<number> {
    const { flags, paths } = this.request;
    const folders = projectFolders(process.cwd());
    const conventional = folders.flatMap((folder) => CONVENTIONAL_FILES.map((name) => resolve(folder, name)));
    for (const path of [...conventional, flags.mcpConfig ?? [], flags.prices ?? []].flat())
      this.#configs.add(resolve(path));
    // A mistyped name is refused now: no edit would mend it.
    await this.#findSuites();
    await this.#changes.add([...folders.slice(-1), ...paths.map((path) => resolve(path)), ...this.#configs]);
    this.#stop.addEventListener("abort", () => this.#wake());
    if (process.stdin.isTTY) process.stdin.on("data", () => this.#ask());
    let code: number = EXIT.noVerdict;
    while (!this.#stop.aborted) {
      code = await this.#runOnce();
      await this.#waitForEdit();
    }
    await this.#changes.close();
    return code;
  }

  async #findSuites(): Promise<void> {
    const { sources } = await readSuites(this.request.paths);
    const variants = (this.request.flags.variant ?? []).map((file) => resolve(file));
    for (const file of [...filesOfSuites(sources), ...variants]) this.#suites.add(resolve(file));
    await this.#changes.add([...sources.flatMap(({ tables }) => tables), ...variants]);
  }

  async #watchServers(servers: ServerBinding[]): Promise<void> {
    this.#triggers.serverOutlivesRun = servers.some(({ config }) => "url" in config);
    for (const path of servers.flatMap(({ files = [] }) => files)) this.#configs.add(resolve(path));
    await this.#changes.add(servers.flatMap(filesOfServer));
  }

  #kindOf(path: string): WatchedKind {
    if (this.#suites.has(path)) return "suite";
    const isNewSuite =
      /\.ya?ml$/i.test(path) && this.request.paths.some((each) => isWithin(resolve(each), path));
    return isNewSuite || this.#configs.has(path) ? "config" : "other";
  }

  #changed(path: string): void {
    if (!this.#triggers.changed(path, this.#kindOf(path))) return;
    this.#changedAt = performance.now();
    this.#running?.abort();
    this.#wake();
  }

  #ask(): void {
    if (this.#running) return;
    this.#asked = true;
    this.#wake();
  }

  async #runOnce(): Promise<number> {
    const { flags } = this.request;
    const onlySuites = !this.#asked && [...this.#triggers.edits.values()].every((kind) => kind === "suite");
    this.#asked = false;
    this.#running = new AbortController();
    this.#triggers.runBegan();
    setUnstoredMark(projectRunsFolder(process.cwd(), process.env), true);
    try {
      for (const { path } of outputsOf(flags)) await retireReport(path, "test");
      await this.#findSuites();
      return await this.#reruns.run(AbortSignal.any([this.#stop, this.#running.signal]), onlySuites);
    } catch (error) {
      printError(error, formatOf(flags));
      return exitCodeOfError(error);
    }
  }

  async #waitForEdit(): Promise<void> {
    const triggers = this.#triggers;
    // The news of the run's last writes has to arrive first.
    await sleep(QUIET_MS.started);
    this.#running = undefined;
    const own = triggers.runEnded();
    if (own.length > 0) this.#say(`Changed during the run, and taken for the server's own: ${named(own)}.`);
    if (triggers.edits.size === 0)
      this.#say(`Watching for changes. ${process.stdin.isTTY ? "Enter runs again, and " : ""}Ctrl-C stops.`);
    while (triggers.edits.size === 0 && !this.#asked && !this.#stop.aborted)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    const restarts = (): boolean =>
      triggers.serverOutlivesRun && [...triggers.edits.values()].includes("other");
    const quiet = (): number => QUIET_MS[restarts() ? "outliving" : "started"];
    while (performance.now() - this.#changedAt < quiet() && !this.#stop.aborted) await sleep(50);
    if (triggers.edits.size > 0) this.#say(`\nChanged: ${named(triggers.edits.keys())}`);
  }

  #say(text: string): void {
    if (!this.request.flags.quiet && !this.#stop.aborted) say(process.stderr, text);
  }
}

/** `test --watch`. */
export function watchSuites(request: TestRequest): Promise<number> {
  if (request.paths.includes("-"))
    throw usageError("--watch cannot watch a suite on standard input.", "Save it, and name the file.");
  if (isCi(process.env)) throw usageError("--watch never ends, and CI is set.", "Leave it out, or unset CI.");
  return new WatchSession(request).run();
}
