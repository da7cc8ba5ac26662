// The user's functions run on threads: only there can an endless loop be stopped, and an edited module be loaded again.
import { Worker } from "node:worker_threads";
import { messageOf } from "../../core/errors.js";
import { fromJson, toJson } from "../../core/exact-json.js";
import { keylessEnvironment } from "../../core/secrets.js";
import type { CustomReply } from "../../grading/custom/exchange.js";

export interface FunctionCall {
  url: string;
  name: string;
  args: unknown[];
  timeoutMs: number;
}

/** Valid as a script and as a module, since Node's own flags decide which it is. */
const THREAD = `
import("node:worker_threads").then(({ parentPort }) => {
  const send = (reply) => process.stdout.write("", () => process.stderr.write("", () => {
    try {
      parentPort.postMessage(reply);
    } catch {
      parentPort.postMessage({ problem: "returned something that is not plain data." });
    }
  }));
  parentPort.on("message", async ({ url, name, args }) => {
    let doing = "could not be loaded";
    try {
      const loaded = await import(url);
      const check = loaded[name] ?? loaded.default?.[name];
      if (typeof check !== "function") {
        const names = Object.keys(loaded).filter((key) => typeof loaded[key] === "function");
        const fix = names.length > 0 ? 'Set "export" to one of: ' + names.join(", ") : "The module exports none";
        return send({ problem: "is not a function. " + fix + "." });
      }
      doing = "threw";
      send({ value: await check(...args) });
    } catch (error) {
      send({ problem: doing + ": " + String(error?.message ?? error) });
    }
  });
  parentPort.postMessage("ready");
});`;

const MOST_THREADS = 4;
/** A thread keeps the process alive, also after a run that threw. */
const IDLE_MS = 10_000;

/** A value with a cycle could not be reported. */
function asData(reply: CustomReply): CustomReply {
  try {
    return "value" in reply && reply.value !== undefined ? { value: fromJson(toJson(reply.value)) } : reply;
  } catch {
    return { problem: "returned something that is not plain data." };
  }
}

/** The threads of one run. Each runs one call at a time, so that a hang costs no other. */
export class CheckThreads {
  readonly #all = new Set<Worker>();
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  readonly #waiting: (() => void)[] = [];
  #running = 0;

  async call(call: FunctionCall, signal?: AbortSignal): Promise<CustomReply> {
    if (this.#running < MOST_THREADS) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return signal?.aborted
        ? { problem: "was not run, because the run was stopped." }
        : await this.#run(call, signal);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  close(): void {
    for (const thread of this.#all) this.#end(thread);
  }

  #end(thread: Worker): void {
    this.#all.delete(thread);
    this.#idle.delete(thread);
    void thread.terminate();
  }

  #start(): Worker {
    const thread = new Worker(THREAD, { eval: true, stdout: true, env: keylessEnvironment() });
    // Standard output may hold the JSON report.
    thread.stdout.on("data", (chunk) => process.stderr.write(chunk));
    this.#all.add(thread);
    return thread.on("error", () => this.#end(thread)).on("exit", () => this.#end(thread));
  }

  #run({ timeoutMs, ...message }: FunctionCall, signal?: AbortSignal): Promise<CustomReply> {
    const [idle] = this.#idle.keys();
    const thread = idle ?? this.#start();
    clearTimeout(this.#idle.get(thread));
    this.#idle.delete(thread);
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const finish = (reply: CustomReply): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", onAbort);
        thread.off("message", onMessage).off("error", onError).off("exit", onExit);
        resolve(reply);
      };
      const giveUp = (problem: string): void => {
        finish({ problem });
        this.#end(thread);
      };
      const begin = (): void => {
        const late = `did not return within ${timeoutMs} ms. If it needs longer, raise its "timeout".`;
        timer = setTimeout(giveUp, timeoutMs, late);
        thread.postMessage(message);
      };
      const onMessage = (reply: CustomReply | "ready"): void => {
        if (reply === "ready") {
          begin();
          return;
        }
        finish(asData(reply));
        this.#idle.set(thread, setTimeout(() => this.#end(thread), IDLE_MS).unref());
      };
      const onError = (error: unknown): void => giveUp(`threw: ${messageOf(error)}`);
      const onExit = (): void => giveUp("called process.exit. Return a result instead.");
      const onAbort = (): void => giveUp("did not finish, because the run was stopped.");
      signal?.addEventListener("abort", onAbort);
      thread.on("message", onMessage).on("error", onError).on("exit", onExit);
      if (idle) begin();
    });
  }
}
