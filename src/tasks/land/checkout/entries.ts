import { buffer } from 'node:stream/consumers';
import { type GitOptions, splitFields, streamGit } from '../../../system/git.ts';

/**
 * What a tree or the index holds at a path, as "MODE ID". Paths in this folder have one character for each byte, so
 * that a name which is not UTF-8 survives the way from git to the file system.
 */
export type Entry = string;
export type Entries = Map<string, Entry>;

export interface Difference {
  path: string;
  from: Entry | undefined;
  to: Entry | undefined;
}

export interface Indexed {
  /** No tree has the entry of a path that is in conflict. */
  entry: Entry;
  skipsWorktree: boolean;
  isAssumedUnchanged: boolean;
}

export async function differences(folder: string, from: string, to: string): Promise<Difference[]> {
  const fields = await gitFields(folder, ['diff-tree', '-r', '-z', '--ignore-submodules=none', from, to]);
  const entry = (mode?: string, id?: string) => (mode === '000000' ? undefined : `${mode} ${id}`);
  return fields.flatMap((path, index) => {
    if (index % 2 === 0) return [];
    const [fromMode, toMode, fromId, toId] = (fields[index - 1] ?? '').slice(1).split(' ');
    return { path, from: entry(fromMode, fromId), to: entry(toMode, toId) };
  });
}

export async function readIndex(folder: string, options?: GitOptions): Promise<Map<string, Indexed>> {
  const index = new Map<string, Indexed>();
  for (const line of await gitFields(folder, ['ls-files', '-z', '--stage', '-v'], options)) {
    const tab = line.indexOf('\t');
    const [tag = '', mode, id, stage] = line.slice(0, tab).split(' ');
    index.set(line.slice(tab + 1), {
      entry: stage === '0' ? `${mode} ${id}` : 'unmerged',
      skipsWorktree: tag.toUpperCase() === 'S',
      isAssumedUnchanged: tag !== tag.toUpperCase(),
    });
  }
  return index;
}

export async function gitFields(folder: string, args: string[], options?: GitOptions): Promise<string[]> {
  let printed = '';
  const read = async (stdout: NodeJS.ReadableStream) => {
    printed = (await buffer(stdout)).toString('latin1');
  };
  await streamGit(folder, args, read, options);
  return splitFields(printed);
}

/** Input for a command that was given `-z`. */
export function asInput(fields: Iterable<string>): Buffer {
  return Buffer.from([...fields, ''].join('\0'), 'latin1');
}

/** One side of the differences, without the paths that it lacks. */
export function side(changes: Difference[], which: 'from' | 'to'): Entries {
  return new Map(changes.flatMap(({ path, [which]: entry }) => (entry ? [[path, entry] as const] : [])));
}

export function isSubmodule(entry: Entry | undefined): boolean {
  return entry?.startsWith('160000 ') ?? false;
}

/** The folders that lead to a path, outermost first. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function onDisk(folder: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, 'latin1')]);
}

export function readable(path: string): string {
  return Buffer.from(path, 'latin1').toString();
}
