import { readdir, readFile, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { decodeText } from '../../base/encoding.ts';
import { ifExists } from '../../base/files.ts';
import { holds } from '../inference/folder.ts';

const MAX_TEXT_BYTES = 32 * 2 ** 20;

export type Kind = 'file' | 'folder' | 'link' | 'other';

/**
 * A workspace as it stands on disk, with what was copied into it and what earlier steps made. Paths are from its top.
 * The insides of what has been installed are left out.
 */
export class Files {
  readonly root: string;
  readonly kinds: ReadonlyMap<string, Kind>;

  private constructor(root: string, kinds: Map<string, Kind>) {
    this.root = root;
    this.kinds = kinds;
  }

  static async of(root: string): Promise<Files> {
    const isOwn = (path: string) => !/(^|\/)(\.git|node_modules|\.?venv)$/.test(path);
    return new Files(root, await walk(root, '.', isOwn));
  }

  has(folder: string, name = '.'): boolean {
    return this.kinds.has(posix.join(folder, name));
  }

  /** The files and links at or below a path. */
  below(path: string): string[] {
    return [...this.kinds].flatMap(([each, kind]) => (kind !== 'folder' && holds(path, each) ? each : []));
  }

  async text(folder: string, name = '.'): Promise<string> {
    const path = join(this.root, folder, name);
    const info = await ifExists(stat(path));
    return info?.isFile() && info.size <= MAX_TEXT_BYTES ? decodeText(await readFile(path)) : '';
  }

  /** The topmost paths that have appeared since this listing. */
  async added(): Promise<string[]> {
    const parents = new Set([...this.kinds.keys()].map(posix.dirname));
    const now = await walk(this.root, '.', (path) => parents.has(path));
    return [...now.keys()].filter((path) => !this.kinds.has(path));
  }
}

/** The folder `start` and what lies below it, each after its parent. No link is followed. */
export async function walk(root: string, start: string, enters = (_path: string) => true): Promise<Map<string, Kind>> {
  const kinds = new Map<string, Kind>([[start, 'folder']]);
  const visit = async (folder: string): Promise<void> => {
    const inner: Promise<void>[] = [];
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = folder === '.' ? entry.name : `${folder}/${entry.name}`;
      kinds.set(path, kindOf(entry));
      if (entry.isDirectory() && enters(path)) inner.push(visit(path));
    }
    await Promise.all(inner);
  };
  await visit(start);
  return kinds;
}

export function kindOf(entry: Record<'isFile' | 'isDirectory' | 'isSymbolicLink', () => boolean>): Kind {
  if (entry.isSymbolicLink()) return 'link';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : 'other';
}

/** The folders above one, up to the top. */
export function ancestorsOf(folder: string): string[] {
  return folder === '.' ? [] : [posix.dirname(folder), ...ancestorsOf(posix.dirname(folder))];
}
