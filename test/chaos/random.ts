import { createHash } from 'node:crypto';

/** The same words always give the same sequence of choices. */
export function seededRandom(...words) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${words}:${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  return {
    between,
    pick: (items) => items[between(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => ({ item, place: next() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
