/**
 * Pairs as many seekers as possible, each with a different one of its candidates (maximum bipartite matching).
 * Returns who holds each candidate. When not all can be paired, earlier seekers are.
 */
export function pair<T>(candidates: readonly (readonly T[])[]): Map<T, number> {
  const holders = new Map<T, number>();
  const place = (seeker: number, tried: Set<T>): boolean => {
    const own = candidates[seeker] ?? [];
    // Taking a free one first spares the search where many would do.
    const free = own.find((candidate) => !holders.has(candidate));
    for (const candidate of free === undefined ? own : [free]) {
      if (tried.has(candidate)) continue;
      tried.add(candidate);
      const holder = holders.get(candidate);
      if (holder === undefined || place(holder, tried)) {
        holders.set(candidate, seeker);
        return true;
      }
    }
    return false;
  };
  for (const seeker of candidates.keys()) place(seeker, new Set());
  return holders;
}
