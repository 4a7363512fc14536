import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../base/validate.ts';

/** The content of a settings file. It is someone else's, so nothing is assumed about its shape. */
export type Settings = Record<string, unknown>;
export type KeyPath = readonly (string | number)[];

/** A file format that can change one value and leave every other byte alone. */
export interface Format {
  parse(text: string): Promise<unknown>;
  /** The parent of `path` exists. Undefined removes the value, and the index after a list's last appends. */
  set(text: string, path: KeyPath, value: unknown): string;
}

export function valueAt(root: unknown, [key, ...rest]: KeyPath): unknown {
  if (key === undefined) return root;
  if (Array.isArray(root)) return typeof key === 'number' ? valueAt(root[key], rest) : undefined;
  return isRecord(root) && Object.hasOwn(root, key) ? valueAt(root[key], rest) : undefined;
}

export function recordAt(root: unknown, ...path: KeyPath): Settings {
  const value = valueAt(root, path);
  return isRecord(value) ? value : {};
}

export function listAt(root: unknown, ...path: KeyPath): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}

/** A copy with `value` at `path`, or without that path when `value` is undefined. */
export function withValue(root: unknown, [key, ...rest]: KeyPath, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(valueAt(root, [key]), rest, value);
  if (typeof key === 'number') return listAt(root).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  const entries = Object.entries({ ...recordAt(root), [key]: child });
  return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
}

/** The smallest steps that lead from one value to another, in the order to take them. */
export function* differences(before: unknown, after: unknown, path: KeyPath = []): Generator<[KeyPath, unknown]> {
  if (isTable(before) && isTable(after)) {
    for (const key of new Set([...Object.keys(after), ...Object.keys(before)])) {
      yield* differences(valueAt(before, [key]), valueAt(after, [key]), [...path, key]);
    }
  } else if (Array.isArray(before) && Array.isArray(after)) {
    yield* listDifferences(before, after, path);
  } else if (!isDeepStrictEqual(before, after)) {
    yield [path, after];
  }
}

export function isSame(before: unknown, after: unknown): boolean {
  return differences(before, after).next().done === true;
}

/** A TOML date is an object too. */
export function isTable(value: unknown): value is Settings {
  return isRecord(value) && !(value instanceof Date);
}

function* listDifferences(before: unknown[], after: unknown[], path: KeyPath): Generator<[KeyPath, unknown]> {
  const dropped: number[] = [];
  let kept = 0;
  for (const [index, item] of before.entries()) {
    if (kept < after.length && isSame(item, after[kept])) kept++;
    else dropped.unshift(index);
  }
  if (kept === 0 && dropped.length > 0 && after.length > 0) return yield [path, after];
  for (const index of dropped) yield [[...path, index], undefined];
  for (; kept < after.length; kept++) yield [[...path, kept], after[kept]];
}
