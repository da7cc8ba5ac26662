import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { after, type Db } from "../../db/database.js";
import { ApiError } from "../../http/errors.js";
import type { Context } from "../../http/route.js";
import { sessionIn } from "../../http/session-cookie.js";
import { Vault } from "../../vault.js";

/** A form that has had no outcome for this long lost its process. */
const LONGEST_ACTION_MS = 30_000;
const POLL_MS = 50;
const SECRET_KEPT_MS = 5 * 60_000;
const RECEIPT_KEPT_MS = 86_400_000;

type Sender = Pick<Context, "hub" | "request">;

/** What a form did. */
export interface FormOutcome {
  /** The page to go to. */
  location: string;
  /** What that page says of it. */
  notice: string;
  /** To be shown once. */
  secret?: string | undefined;
}

export interface FormReceipt extends FormOutcome {
  id: string;
  /** 1 for the first time that the form was sent, 2 for the second, and so on. */
  send: number;
}

/** The hub stores only a hash of the sender's credential, so neither its database nor its own key opens this vault. */
function vaultOf({ hub, request }: Sender): Vault {
  return new Vault(request.headers.get("authorization") ?? sessionIn(request, hub) ?? "");
}

function secretIn(sealed: string | null, id: string, sender: Sender): string | undefined {
  try {
    return sealed ? vaultOf(sender).open<{ secret: string }>(sealed, id).secret : undefined;
  } catch {
    // It was sealed for another session.
    return undefined;
  }
}

const FRESH_SECRET = sql<string | null>`
  case when created_at > ${after(-SECRET_KEPT_MS)} then sealed_secret end`.as("freshSecret");

/** The receipt of a form that was sent before, once it is done; nothing if it was not sent, or was refused. */
export async function earlierReceipt(sender: Sender, id: string): Promise<FormReceipt | undefined> {
  const { db } = sender.hub;
  for (;;) {
    const row = await db
      .selectFrom("formReceipts")
      .select(["location", "notice", FRESH_SECRET])
      .select(sql<boolean>`created_at < ${after(-LONGEST_ACTION_MS)}`.as("overdue"))
      .where("id", "=", id)
      .executeTakeFirst();
    if (!row) return undefined;
    const { location, notice, freshSecret, overdue } = row;
    if (location !== null && notice !== null) {
      const { sends } = await db
        .updateTable("formReceipts")
        .set({ sends: sql`sends + 1` })
        .where("id", "=", id)
        .returning("sends")
        .executeTakeFirstOrThrow();
      return { id, location, notice, secret: secretIn(freshSecret, id, sender), send: sends };
    }
    if (overdue) {
      const message =
        "The hub was interrupted when this form was first sent. See whether it took effect before you fill it in again.";
      throw new ApiError("CONFLICT", message);
    }
    await sleep(POLL_MS);
  }
}

/** Of all who come with one id, in any process, the first acts and the others get its receipt. */
export async function actOnce(
  sender: Sender,
  { id, userId }: { id: string; userId: string },
  act: () => Promise<FormOutcome>,
): Promise<FormReceipt> {
  const { db } = sender.hub;
  const claim = db
    .insertInto("formReceipts")
    .values({ id, userId })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id");
  while (!(await claim.executeTakeFirst())) {
    const earlier = await earlierReceipt(sender, id);
    if (earlier) return earlier;
  }
  let outcome: FormOutcome;
  try {
    outcome = await act();
  } catch (error) {
    await db.deleteFrom("formReceipts").where("id", "=", id).execute();
    throw error;
  }
  const { location, notice, secret } = outcome;
  const sealedSecret = secret && vaultOf(sender).seal({ secret }, id);
  await db.updateTable("formReceipts").set({ location, notice, sealedSecret }).where("id", "=", id).execute();
  return { ...outcome, id, send: 1 };
}

/** The page that shows a receipt. */
export function receiptPath({ id, send, location }: FormReceipt): string {
  return `${location}${location.includes("?") ? "&" : "?"}done=${id}.${send}`;
}

export interface ShownReceipt extends Pick<FormReceipt, "notice" | "secret"> {
  hadSecret: boolean;
  repeated: boolean;
}

/**
 * The user's receipt that a page's address names. A browser drops the answer to the first click of two, so each
 * send has an address of its own, which shows the secret once.
 */
export async function receiptToShow(sender: Sender, userId: string): Promise<ShownReceipt | undefined> {
  const { db } = sender.hub;
  const done = new URL(sender.request.url).searchParams.get("done") ?? "";
  const [, id, number] = /^(\w+)\.(\d{1,9})$/.exec(done) ?? [];
  if (!id) return undefined;
  const send = Number(number);
  const row = await db
    .selectFrom("formReceipts")
    .select(["notice", "sealedSecret", "sends", FRESH_SECRET])
    .where((each) => each.and({ id, userId }))
    .where("sends", ">=", send)
    .executeTakeFirst();
  if (!row?.notice) return undefined;
  const secret = secretIn(row.freshSecret, id, sender);
  const markShown = db
    .updateTable("formReceipts")
    .set({ showings: send })
    .where("id", "=", id)
    .where("showings", "<", send)
    .returning("id");
  return {
    notice: row.notice,
    secret: secret && (await markShown.executeTakeFirst()) ? secret : undefined,
    hadSecret: row.sealedSecret !== null,
    repeated: row.sends > 1,
  };
}

export async function forgetOldReceipts(db: Db): Promise<void> {
  await db.deleteFrom("formReceipts").where("createdAt", "<", after(-RECEIPT_KEPT_MS)).execute();
  await db
    .updateTable("formReceipts")
    .set({ sealedSecret: "" })
    .where("sealedSecret", "!=", "")
    .where("createdAt", "<", after(-SECRET_KEPT_MS))
    .execute();
}
