/** Removes the first item that fits from the set, so that it is matched only once. */
export function takeFirst<T>(items: Set<T>, fits: (item: T) => boolean): T | undefined {
  for (const item of items) if (fits(item) && items.delete(item)) return item;
  return undefined;
}
