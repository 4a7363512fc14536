import { readdir } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, resolve } from 'node:path';
import { decodeText, encodeLike } from '../../base/encoding.ts';
import { TriangleError } from '../../base/errors.ts';
import { ifExists, readBytes, realPath, writeAtomic } from '../../base/files.ts';
import { replaceFiles } from '../../base/replace-files.ts';
import { applySplices, type Splice } from '../../base/splice.ts';
import { clip, formatBytes } from '../../base/text.ts';

const MAX_FILE_BYTES = 2 ** 20;

export interface FileChange {
  file: string;
  change_type: 'created' | 'updated' | 'deleted';
}

interface Entry {
  realPath: string;
  bytes: Buffer | undefined;
  original: string | undefined;
  text: string | undefined;
}

/**
 * A repository's text files with changes that are not on disk yet, so a dry run is a draft that is never saved.
 * Files are named relative to the root, with forward slashes; one that leads out of the root is refused.
 */
export class Draft {
  readonly #root: string;
  /** In the order asked for. A file that is still being read holds its place. */
  readonly #entries = new Map<string, Entry | undefined>();
  readonly #listings = new Map<string, Map<string, string>>();

  constructor(root: string) {
    this.#root = root;
  }

  /** The name under which `file` exists, in whatever case. */
  async find(file: string): Promise<string | undefined> {
    const entry = this.#entries.get(file);
    if (entry) return entry.text === undefined ? undefined : file;
    const folder = posix.dirname(file);
    const listing = this.#listings.get(folder) ?? (await this.#list(folder));
    const name = posix.basename(file);
    const found = listing.get(name) ?? listing.get(name.normalize().toLowerCase());
    const path = found && posix.join(folder, found);
    return path && this.#entries.get(path) ? this.find(path) : path;
  }

  async folders(folder: string): Promise<string[]> {
    const entries = await ifExists(readdir(await confine(this.#root, folder), { withFileTypes: true }));
    return (entries ?? []).flatMap((entry) => (entry.isDirectory() ? entry.name : [])).sort();
  }

  async read(file: string): Promise<string | undefined> {
    return (await this.#open(file)).text;
  }

  /** Undefined deletes the file. */
  async write(file: string, text: string | undefined): Promise<void> {
    (await this.#open(file)).text = text;
  }

  async edit(file: string, splices: readonly Splice[]): Promise<void> {
    if (splices.length > 0) await this.write(file, applySplices((await this.read(file)) ?? '', splices));
  }

  changes(): FileChange[] {
    return this.#changed().map(([file, { original, text }]) => ({
      file,
      change_type: original === undefined ? 'created' : text === undefined ? 'deleted' : 'updated',
    }));
  }

  /** The lines that are gone from the files that stay, as ranges of their old numbers. Lines that only changed are not. */
  async removedLines(): Promise<{ file: string; lines: string }[]> {
    const { diffArrays } = await import('diff');
    return this.#changed().flatMap(([file, { original, text }]) => {
      if (original === undefined || text === undefined) return [];
      const parts = diffArrays(original.split(/\r\n?|\n/), text.split(/\r\n?|\n/));
      let next = 1;
      const ranges = parts.flatMap(({ added, removed, count }, at) => {
        const first = next;
        if (!added) next += count;
        if (!removed || (parts[at + 1]?.added && count <= (parts[at + 1]?.count ?? 0))) return [];
        return count > 1 ? `${first}-${next - 1}` : first;
      });
      return ranges.length > 0 ? { file, lines: ranges.join(', ') } : [];
    });
  }

  /** Copies the files that are about to change into `folder`, and says whether there were any. */
  async backUp(folder: string): Promise<boolean> {
    const originals = this.#changed().flatMap(([file, { bytes }]) => (bytes ? [{ file, bytes }] : []));
    for (const { file, bytes } of originals) await writeAtomic(join(folder, file), bytes);
    return originals.length > 0;
  }

  /**
   * Writes nothing and returns false when a file has changed since it was read: an editor takes no lock. Files go in
   * the reverse of the order they were read in, so the index is last and never speaks of what is not there.
   */
  async save(): Promise<boolean> {
    const changed = this.#changed().reverse();
    const replacements = await Promise.all(
      changed.map(async ([file, entry]) => {
        const after = encode(file, entry);
        // An edit goes through a symlink, but a deletion takes the link alone.
        const path = after
          ? entry.realPath
          : join(await confine(this.#root, posix.dirname(file)), posix.basename(file));
        return { path, before: entry.bytes, after };
      }),
    );
    return replaceFiles(join(this.#root, '.phases.stage'), replacements);
  }

  #changed(): [string, Entry][] {
    return [...this.#entries].flatMap(([file, entry]) =>
      entry && entry.text !== entry.original ? [[file, entry]] : [],
    );
  }

  async #open(file: string): Promise<Entry> {
    const known = this.#entries.get(file);
    if (known) return known;
    this.#entries.set(file, undefined);
    const real = await confine(this.#root, file);
    const bytes = await readBytes(real, MAX_FILE_BYTES);
    const text = bytes && decodeText(bytes);
    const entry = { realPath: real, bytes, original: text, text };
    this.#entries.set(file, entry);
    return entry;
  }

  async #list(folder: string): Promise<Map<string, string>> {
    const names = (await ifExists(readdir(await confine(this.#root, folder)))) ?? [];
    const listing = new Map<string, string>();
    for (const name of names) listing.set(name.normalize().toLowerCase(), name);
    for (const name of names) listing.set(name, name);
    this.#listings.set(folder, listing);
    return listing;
  }
}

/** The real path of `file`, which has to lie in `root`, itself a real path, and outside git's own folder. */
async function confine(root: string, file: string): Promise<string> {
  const real = await realPath(resolve(root, file));
  const way = relative(root, real).replaceAll('\\', '/');
  if (!isAbsolute(way) && !/^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(way)) return real;
  throw outsideRepository(file);
}

export function outsideRepository(path: string): TriangleError {
  return new TriangleError(
    'outside_repository',
    `${clip(path, 200)} leads outside the repository's files. Use a relative path that stays inside it.`,
  );
}

function encode(file: string, { bytes, text }: Entry): Buffer | undefined {
  if (text === undefined) return undefined;
  const content = encodeLike(bytes, text);
  if (!content) {
    const problem = `${file} is in an encoding that cannot hold this edit`;
    throw new TriangleError('bad_encoding', `${problem}, so nothing was changed. Save it as UTF-8 and try again.`);
  }
  if (content.length > MAX_FILE_BYTES) {
    throw new TriangleError('too_large', `${file} would grow past ${formatBytes(MAX_FILE_BYTES)}. Add less to it.`);
  }
  return content;
}
