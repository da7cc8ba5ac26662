/** The value that `cache` holds for the key. The first time, `make` gives it. */
export function cached<K, V>(cache: Map<K, V>, key: K, make: () => V): V {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
