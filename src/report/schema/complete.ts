// The report's types are written by hand, since users read their comments and the published types cannot refer to
// zod. `z.ZodType<T>` alone lets a schema forget an optional field of `T`.

import type * as z from "zod";

/** Every field at any depth, as in `run.cost.usd`, but for those named `Skipped`. */
type FieldPaths<T, Skipped> = T extends readonly (infer Item)[]
  ? FieldPaths<Item, Skipped>
  : T extends object
    ? string extends keyof T
      ? never
      : {
          [Key in Exclude<keyof T & string, Skipped>]: Key | `${Key}.${FieldPaths<T[Key], Skipped>}`;
        }[Exclude<keyof T & string, Skipped>]
    : never;

type Missing<T, Schema, Skipped> = Exclude<FieldPaths<T, Skipped>, FieldPaths<z.output<Schema>, Skipped>>;

/** A schema of `T`. If `Schema` lacks a field of `T`, this is a type that no schema fits, and that names the field. */
export type CompleteSchema<T, Schema, Skipped> = [Missing<T, Schema, Skipped>] extends [never]
  ? z.ZodType<T>
  : { missingFromSchema: Missing<T, Schema, Skipped> };
