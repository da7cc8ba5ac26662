export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export type Group<T> = [T, ...T[]];

/** Items with the same key, in order of first appearance. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Group<T>[] {
  const groups = new Map<string, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
