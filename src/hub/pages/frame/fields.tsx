import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useId } from "preact/hooks";
import { newSecret } from "../../ids.js";
import type { RefusedForm } from "./refusals.js";

/** The hidden fields of every form: what tells it from any other, and for whom it was made. */
export const FORM_ID = "formId";
export const FORM_USER = "formUser";

/** What the forms on a page need to know of its request. */
export const PageForms = createContext<{ userId: string; refused?: RefusedForm | undefined }>({ userId: "" });
const OwnRefusal = createContext<RefusedForm | undefined>(undefined);

/** The refusal of the form with that action, if it is the one that was just sent. */
export function useRefusal(action: string): RefusedForm | undefined {
  const { refused } = useContext(PageForms);
  return refused?.path === action.split("?")[0] ? refused : undefined;
}

interface FormProps {
  /** The path of a `formRoute`. */
  action: string;
  class?: string;
  children: ComponentChildren;
}

/** A form that changes something. However often it is sent, it does so once. */
export function Form({ action, children, ...rest }: FormProps): VNode {
  return (
    <form {...rest} method="post" action={action}>
      <input type="hidden" name={FORM_ID} value={newSecret("")} />
      <input type="hidden" name={FORM_USER} value={useContext(PageForms).userId} />
      <OwnRefusal.Provider value={useRefusal(action)}>{children}</OwnRefusal.Provider>
    </form>
  );
}

interface FieldProps {
  label: string;
  name: string;
  /** Until something else is typed. */
  value?: string;
  grow?: boolean;
  /** The label is for screen readers only, as in a table's row. */
  bare?: boolean;
}

interface ControlAttributes {
  id: string;
  name: string;
  "aria-invalid"?: true;
  "aria-describedby"?: string;
  autofocus?: boolean;
}

interface LabelledProps extends FieldProps {
  /** Said of the field when the form comes back, if nothing is wrong with it. */
  remark?: string | false | undefined;
  control(attributes: ControlAttributes, value: string | undefined): VNode;
}

function Labelled({ label, name, value, grow, bare, remark, control }: LabelledProps): VNode {
  const refused = useContext(OwnRefusal);
  const id = useId();
  const error = refused?.byField[name];
  const note = error ?? remark;
  const attributes: ControlAttributes = {
    id,
    name,
    ...(error && { "aria-invalid": true, autofocus: true }),
    ...(note && { "aria-describedby": `${id}-note` }),
  };
  return (
    <div class={grow ? "field grow" : "field"}>
      <label for={id} class={bare ? "unseen" : undefined}>
        {label}
      </label>
      {control(attributes, refused?.typed[name] ?? value)}
      {note && (
        <small id={`${id}-note`} class={error ? "failed" : undefined}>
          {note}
        </small>
      )}
    </div>
  );
}

interface TextFieldProps extends FieldProps {
  /** Whether what was typed must not be sent back. A password never is. */
  isSecret?(typed: string): boolean;
  type?: "password" | "url" | "number";
  required?: boolean;
  placeholder?: string;
  autocomplete?: string;
  inputmode?: "email";
  min?: number;
  max?: number;
  minlength?: number;
  maxlength?: number;
}

export function TextField({ label, name, value, grow, bare, isSecret, ...input }: TextFieldProps): VNode {
  const typed = useContext(OwnRefusal)?.typed[name];
  const withheld = Boolean(typed && (input.type === "password" || isSecret?.(typed)));
  return (
    <Labelled
      {...{ label, name, value, grow, bare }}
      remark={withheld && "Type it again: a secret is never sent back."}
      control={(attributes, shown) => (
        <input
          autocomplete="off"
          {...(input as object)}
          {...attributes}
          value={withheld ? undefined : shown}
        />
      )}
    />
  );
}

/** An option is its value, or a value and a label. */
export function ChoiceField({
  options,
  ...field
}: FieldProps & { options: readonly (string | [value: string, label: string])[] }): VNode {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <Labelled
      {...field}
      control={(attributes, chosen) => (
        <select {...attributes}>
          {pairs.map(([value, label]) => (
            <option key={value} value={value} selected={value === chosen}>
              {label}
            </option>
          ))}
        </select>
      )}
    />
  );
}
