import type * as z from "zod";
import { isObject } from "../core/json.js";
import type { Path } from "./findings.js";

export type Schema = z.core.$ZodType;

/** The keys that tell the sides of a union apart. */
export const TAGS = ["type", "kind"];

/** A value of the file, with the schema that it was checked against and the value that holds it. */
export interface SchemaPlace {
  key: string | number | undefined;
  value: unknown;
  schema: Schema | undefined;
  parent: SchemaPlace | undefined;
}

export function placeAt(from: SchemaPlace, path: Path): SchemaPlace {
  return path.reduce(childOf, from);
}

export function childOf(parent: SchemaPlace, key: string | number): SchemaPlace {
  const holder = parent.value as Record<string | number, unknown> | undefined;
  const value = holder && Object.hasOwn(holder, key) ? holder[key] : undefined;
  const def = definitionAt(parent);
  if (def?.type === "record") return { key, value, schema: def.valueType, parent };
  const schema = def?.type === "array" ? def.element : def?.type === "object" ? def.shape[key] : undefined;
  return { key, value, schema, parent };
}

/** The keys that the mapping at `place` may have. */
export function keysAt(place: SchemaPlace | undefined): string[] {
  const def = place && definitionAt(place);
  return def?.type === "object" ? Object.keys(def.shape) : [];
}

/** The definition that applies to the value: inside `optional` and the like, and the fitting side of a union. */
export function definitionAt(place: SchemaPlace): z.core.$ZodTypes["_zod"]["def"] | undefined {
  const def = (place.schema as z.core.$ZodTypes | undefined)?._zod.def;
  if (def === undefined) return undefined;
  if ("innerType" in def) return definitionAt({ ...place, schema: def.innerType });
  if (def.type === "lazy") return definitionAt({ ...place, schema: def.getter() });
  if (def.type === "pipe") return definitionAt({ ...place, schema: def.in });
  if (def.type !== "union") return def;
  const { value } = place;
  if (!isObject(value)) return def;
  const fits = (option: Schema): boolean =>
    Object.entries(option._zod.propValues ?? {}).some(
      ([key, values]) => TAGS.includes(key) && values.has(value[key] as z.core.util.Primitive),
    );
  const [mapping, another] = def.options.filter((option) => option._zod.def.type === "object");
  const schema = def.options.find(fits) ?? (another ? undefined : mapping);
  return schema ? definitionAt({ ...place, schema }) : def;
}
