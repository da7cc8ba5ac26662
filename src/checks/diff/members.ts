import { keysOf, listOf, own, union } from "../snapshot/json-members.js";
import { ANYTHING, asSchema, type SchemaGraph } from "./schema-graph.js";
import type { Shape, Term } from "./shape.js";

function termOf(schemas: unknown[]): Term {
  return [...new Set(schemas.map(asSchema))].filter((schema) => schema !== ANYTHING);
}

/** The number of leading items that have schemas of their own. */
export function tupleLength({ members }: Shape): number {
  return Math.max(0, ...members.map(({ prefixItems }) => listOf(prefixItems).length));
}

export function itemTerm({ members }: Shape, index: number): Term {
  return termOf(members.map(({ prefixItems, items }) => listOf(prefixItems)[index] ?? items));
}

export function declaredKeys({ members }: Shape): string[] {
  return union(...members.map(({ properties }) => keysOf(properties)));
}

export function keyPatterns({ members }: Shape): string[] {
  return union(...members.map(({ patternProperties }) => keysOf(patternProperties)));
}

export function namesTerm({ members }: Shape): Term {
  return termOf(members.map(({ propertyNames }) => propertyNames));
}

/** What holds for a key that matches just the patterns that `matches` says. Without `key`, an undeclared one. */
export function regionTerm({ members }: Shape, matches: (pattern: string) => boolean, key?: string): Term {
  return termOf(
    members.flatMap(({ properties, patternProperties, additionalProperties }) => {
      const declared = key === undefined ? undefined : own(properties, key);
      const found = keysOf(patternProperties)
        .filter(matches)
        .map((pattern) => own(patternProperties, pattern));
      if (declared !== undefined) found.push(declared);
      return found.length > 0 ? found : [additionalProperties];
    }),
  );
}

export function propertyTerm(graph: SchemaGraph, shape: Shape, key: string): Term {
  const only = shape.members.length === 1 ? shape.members[0] : undefined;
  // The usual case, which is asked about for each property of each tool.
  if (only && only.patternProperties === undefined) {
    const declared = own(only.properties, key);
    const schema = asSchema(declared === undefined ? only.additionalProperties : declared);
    return schema === ANYTHING ? [] : [schema];
  }
  return regionTerm(shape, (pattern) => graph.matches(pattern, key), key);
}
