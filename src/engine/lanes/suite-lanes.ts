import type { RunFacts } from "../../core/run-facts.js";
import type { ServerIncident } from "../../core/server.js";
import { hashedTools, type Lane } from "../lane.js";
import type { Toolbox } from "../setup/toolbox.js";
import { LanePool } from "./pool.js";

/** The lanes of a suite's run, and what they have met between them. */
export class SuiteLanes extends LanePool<Lane> {
  #joined?: { of: Toolbox[]; listed: Toolbox; offered?: RunFacts["tools"] };

  /** Every tool that some lane listed at some time. */
  get listed(): Toolbox {
    return this.#join().listed;
  }

  /** Each tool that was offered at some time, with the sha256 of its definition. */
  get offered(): RunFacts["tools"] {
    const joined = this.#join();
    joined.offered ??= hashedTools(joined.listed.offered);
    return joined.offered;
  }

  /** What has happened to the servers of all lanes. */
  get incidents(): (ServerIncident & { server?: string })[] {
    const connections = this.opened.flatMap(({ toolbox }) => toolbox.connections);
    return [
      ...connections.flatMap(({ name, incidents }) => incidents.map((each) => ({ ...each, server: name }))),
      ...this.unreported.map((message) => ({ kind: "notice" as const, message })),
    ];
  }

  #join(): { listed: Toolbox; offered?: RunFacts["tools"] } {
    const of = this.opened.map(({ lists }) => lists.all);
    if (!this.#joined || of.some((each, index) => each !== this.#joined?.of[index]))
      this.#joined = { of, listed: of.reduce((all, each) => all.joined(each)) };
    return this.#joined;
  }
}
