import * as z from "zod";
import { toJson } from "../../../core/exact-json.js";
import { sha256 } from "../../../core/hash.js";
import { projectsOf } from "../../auth/projects.js";
import { ApiError, asRefusal, invalid } from "../../http/errors.js";
import { checked, readRequestBody } from "../../http/input.js";
import { type Access, type ApiRoute, type Context, route } from "../../http/route.js";
import type { Hub } from "../../hub.js";
import { newSecret } from "../../ids.js";
import { heldFormPage } from "../sign-in.js";
import { FORM_ID, FORM_USER } from "./fields.js";
import { HELD_FIELD, openHeldForm } from "./held-form.js";
import { redirect } from "./page.js";
import { projectQuery } from "./paths.js";
import { actOnce, earlierReceipt, type FormOutcome, type FormReceipt, receiptPath } from "./receipts.js";
import { FieldErrors, type RefusedForm } from "./refusals.js";

const formFields = z.record(z.string(), z.string());
type Fields = z.infer<typeof formFields>;
type SignedIn = Exclude<Access, "public" | "own">;

export type FormContext<Who extends SignedIn, Path = string> = Context<
  Who,
  Path,
  z.infer<typeof projectQuery>,
  Fields
>;

interface FormAction<Who extends SignedIn, Path extends string>
  extends Pick<ApiRoute<Who, Path>, "path" | "access" | "manages"> {
  /** An order, such as "Cancel a run". The sign-in page repeats it. */
  summary: string;
  act(context: FormContext<Who, Path>): Promise<FormOutcome>;
  /** The page that has the form, for when it is refused. It passes its context to `dashboardPage`. */
  page(context: NoInfer<FormContext<Who, Path>> & { refused: RefusedForm }): Promise<Response>;
  /** The field at fault, by a refusal's reason, or without one by its code. */
  blames?: Record<string, string>;
  /** For a form that leads away from the hub: the origin to which, and the answer that does. */
  leaves?: { origin(fields: Fields): string; answer(receipt: FormReceipt, hub: Hub): Promise<Response> };
}

/** After a sign-in, the browser sends the sign-in form on, and the fields are those that it held. */
function fieldsIn(body: Fields, hub: Hub, url: URL): Fields {
  const sealed = body[HELD_FIELD];
  if (sealed === undefined) return body;
  const { action, fields } = openHeldForm(hub, sealed);
  if (action === url.pathname + url.search) return fields;
  throw invalid("The form that waited for your sign-in belongs to another page.");
}

/**
 * A form that is changed and sent again is another. Its random id, which is never stored, keeps the hash from giving
 * a password away.
 */
function receiptIdOf({ pathname, search }: URL, fields: Fields): string {
  return sha256(toJson([fields[FORM_ID] ?? newSecret(""), pathname, search, fields])).slice(0, 32);
}

function isOwnForm({ actor, body }: FormContext<SignedIn>): boolean {
  return (body[FORM_USER] ?? actor.user.id) === actor.user.id;
}

/** A form acts only for the user to whom it was shown, and only in a project that it names. */
async function checkMeant(context: FormContext<SignedIn>): Promise<void> {
  const { hub, actor, project, params, query } = context;
  if (!isOwnForm(context)) {
    const message = `Nothing was changed: the form was opened by another user, and you are now ${actor.user.email}.`;
    throw new ApiError("CONFLICT", message);
  }
  if (!project || query.project !== undefined || "projectId" in params) return;
  if ((await projectsOf(hub, actor).limit(2).execute()).length > 1)
    throw invalid("Nothing was changed: the form named no project. Check the project, and send it again.");
}

function faultsOf(error: ApiError, blames: Record<string, string> = {}): Record<string, string> {
  if (error instanceof FieldErrors) return error.byField;
  const field = blames[String(error.details?.reason ?? error.code)];
  return field ? { [field]: error.message } : {};
}

/**
 * What a `Form` is sent to. It acts once however often the form comes, and leads to a page that says what was done.
 * A refused form comes back as typed, and one whose session has ended goes on after the sign-in.
 */
export function formRoute<Who extends SignedIn, Path extends string>(form: FormAction<Who, Path>): ApiRoute {
  const { path, summary, access, manages, leaves } = form;
  const answer = (receipt: FormReceipt, hub: Hub): Promise<Response> | Response =>
    leaves ? leaves.answer(receipt, hub) : redirect(receiptPath(receipt));
  const definition: ApiRoute = route<SignedIn, string, z.infer<typeof projectQuery>, Fields, unknown>({
    ...{ path, summary, access, manages },
    method: "POST",
    page: true,
    form: true,
    query: projectQuery,
    body: formFields,
    async handle(sent) {
      const url = new URL(sent.request.url);
      const typed = fieldsIn(sent.body, sent.hub, url);
      const context = { ...sent, body: typed };
      const own = context as unknown as FormContext<Who, Path>;
      try {
        await checkMeant(context);
        const claim = { id: receiptIdOf(url, typed), userId: sent.actor.user.id };
        return await answer(await actOnce(context, claim, () => form.act(own)), sent.hub);
      } catch (thrown) {
        const error = asRefusal(thrown);
        if (!error) throw thrown;
        const byField = faultsOf(error, form.blames);
        return form.page({
          ...own,
          refused: { path: url.pathname, typed: isOwnForm(context) ? typed : {}, error, byField },
        });
      }
    },
    async whenDenied(denial, { hub, request }) {
      // Only an origin, which has been checked, shows that one of the hub's own pages sent it.
      if (!(denial instanceof ApiError) || !request.headers.has("origin")) throw denial;
      const url = new URL(request.url);
      const fields = fieldsIn(
        checked(formFields, await readRequestBody(request, definition), "form"),
        hub,
        url,
      );
      // The first of two clicks may have taken away the very right that it needed.
      const receipt = await earlierReceipt({ hub, request }, receiptIdOf(url, fields));
      if (receipt) return answer(receipt, hub);
      if (denial.code !== "UNAUTHORIZED") throw denial;
      const action = url.pathname + url.search;
      return heldFormPage(hub, { action, fields, summary, formTarget: leaves?.origin(fields) });
    },
  });
  return definition;
}
