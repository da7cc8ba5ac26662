import type { PendingCall } from "../iteration/conversation.js";
import { isWrite, requestOf } from "./answers.js";

/** A call's tool, and all its server's reads or writes. */
function kindsOf(call: PendingCall): string[] {
  const { server, name } = call.target.tool;
  return [`${server}\ntool ${name}`, `${server}\n${isWrite(call) ? "writes" : "reads"}`];
}

/** Whether all the answers to a kind of call have had one form, though the calls differed. */
export class Uniformity {
  readonly #seen = new Map<string, { form?: string; request: string; varied: boolean }>();

  add(call: PendingCall, form: string): void {
    for (const kind of kindsOf(call)) {
      const seen = this.#seen.get(kind) ?? { form, request: requestOf(call), varied: false };
      if (seen.form !== form) seen.form = undefined;
      seen.varied ||= seen.request !== requestOf(call);
      this.#seen.set(kind, seen);
    }
  }

  holdsFor(call: PendingCall): boolean {
    return kindsOf(call).some((kind) => {
      const seen = this.#seen.get(kind);
      return seen?.varied === true && seen.form !== undefined;
    });
  }
}
