import { invalid } from "../../http/errors.js";
import type { Hub } from "../../hub.js";

/** The field of the sign-in form that carries a held form. */
export const HELD_FIELD = "held";
const SEALED_FOR = "held form";

/** A form that was sent after its session had ended, and waits for the sign-in. */
export interface HeldForm {
  /** The path and query to which it was sent. */
  action: string;
  fields: Record<string, string>;
  summary: string;
  /** Another origin to which it leads. */
  formTarget?: string | undefined;
}

/** Sealed, because a field may hold a secret, and so that only the hub chooses where it goes. */
export function sealHeldForm({ vault }: Hub, form: HeldForm): string {
  return vault.seal(form, SEALED_FOR);
}

export function openHeldForm({ vault }: Hub, sealed: string): HeldForm {
  try {
    return vault.open<HeldForm>(sealed, SEALED_FOR);
  } catch {
    throw invalid("The form that waited for your sign-in is damaged. Open its page and send it again.");
  }
}
