import type { Interference } from "../../record/record.js";
import { isWrite } from "../schedule/answers.js";
import type { ConversationIo, PendingCall } from "./conversation.js";

function lostState(server: string): Interference {
  const error = `Server "${server}" had lost its state (a new process or session) when this iteration called it, so the missed assertion proves nothing.`;
  return { code: "SERVER_STATE_LOST", error };
}

/** Notices when an iteration talks to a process or session that has forgotten what it was told. */
export class StateWatch {
  /** For each server, the earliest generation that answered a write. */
  readonly #written = new Map<string, number>();

  /** These servers were written to in sessions that another process held. */
  inherit(servers: readonly string[]): void {
    for (const server of servers) this.#written.set(server, Number.NEGATIVE_INFINITY);
  }

  /** The servers were started afresh on purpose, so nothing counts on earlier writes. */
  reset(): void {
    this.#written.clear();
  }

  /** Wraps `io` for one iteration; `onLost` is told when a server's state went missing under it. */
  watch(io: ConversationIo, onLost: (cause: Interference, call: PendingCall) => void): ConversationIo {
    const met = new Map<string, number>();
    return {
      ask: (...request) => io.ask(...request),
      call: async (call) => {
        const answer = await io.call(call);
        if (answer.outcome.kind === "lost") return answer;
        const { name } = call.target.connection;
        const { generation } = answer;
        if (!met.has(name)) met.set(name, generation);
        if (isWrite(call) && !this.#written.has(name)) this.#written.set(name, generation);
        if (generation > Math.min(met.get(name) ?? generation, this.#written.get(name) ?? generation))
          onLost(lostState(name), call);
        return answer;
      },
    };
  }
}
