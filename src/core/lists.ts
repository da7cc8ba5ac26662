export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export type Group<T> = [T, ...T[]];

/** The items of each key, in order of first appearance. It stands in for `Map.groupBy`, which Node 20 lacks. */
export function groupsByKey<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, Group<T>> {
  const groups = new Map<Key, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The same groups, without their keys. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Group<T>[] {
  return [...groupsByKey(items, keyOf).values()];
}
