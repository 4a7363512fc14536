export function append<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}

/** Map.groupBy, which Node 20 lacks. */
export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) append(groups, keyOf(value), value);
  return groups;
}

export function unique<T>(values: Iterable<T>): T[] {
  return [...new Set(values)];
}

/** Sets an entry of a cache that holds only the `size` entries which were set last. */
export function setLatest<K, V>(cache: Map<K, V>, size: number, key: K, value: V): void {
  cache.delete(key);
  cache.set(key, value);
  for (const oldest of [...cache.keys()].slice(0, -size)) cache.delete(oldest);
}

/** Works a result out once for each object. */
export function memoize<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    const earlier = known.get(key);
    if (earlier !== undefined) return earlier;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

/** Works a result out when it is first asked for. */
export function lazy<T extends NonNullable<unknown>>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

export function batchesOf<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

const AT_ONCE = 32;

/** For reading files: a batch at a time, to stay below the limit on open ones. */
export async function mapInBatches<T, R>(items: readonly T[], read: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const batch of batchesOf(items, AT_ONCE)) results.push(...(await Promise.all(batch.map(read))));
  return results;
}
