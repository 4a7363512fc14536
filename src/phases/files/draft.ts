import { readdir } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, resolve } from 'node:path';
import { decodeText, encodeLike } from '../../base/encoding.ts';
import { required, TriangleError } from '../../base/errors.ts';
import { ifExists, readBytes, realPath } from '../../base/files.ts';
import { replaceFiles } from '../../base/replace-files.ts';
import { applySplices, type Splice } from '../../base/splice.ts';
import { clip, formatBytes } from '../../base/text.ts';

const MAX_FILE_BYTES = 2 ** 20;

export interface FileChange {
  file: string;
  change_type: 'created' | 'updated' | 'deleted';
}

interface OpenFile {
  file: string;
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
  /** In the order asked for. A file that is still being read holds its place. */
  readonly #entries = new Map<string, OpenFile | undefined>();
  readonly #listings = new Map<string, Map<string, string>>();

  constructor(private readonly root: string) {}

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
    const entries = await ifExists(readdir(await confine(this.root, folder), { withFileTypes: true }));
    return (entries ?? []).flatMap((entry) => (entry.isDirectory() ? entry.name : [])).sort();
  }

  async read(file: string): Promise<string | undefined> {
    return (await this.#open(file)).text;
  }

  /** Undefined deletes the file. */
  async write(file: string, text: string | undefined): Promise<void> {
    (await this.#open(file)).text = text;
  }

  /** Of a file that has been read. */
  textOf(file: string): string {
    return this.#entries.get(file)?.text ?? '';
  }

  /** The splices come from the file's text, so it has been read. */
  edit(file: string, splices: readonly Splice[]): void {
    required(this.#entries.get(file), `text of ${file}`).text = applySplices(this.textOf(file), splices);
  }

  changes(): FileChange[] {
    return this.#changed().map(({ file, original, text }) => ({
      file,
      change_type: original === undefined ? 'created' : text === undefined ? 'deleted' : 'updated',
    }));
  }

  /** The lines that are gone from the files that stay, as ranges of their old numbers. Lines that only changed are not. */
  async removedLines(): Promise<{ file: string; lines: string }[]> {
    const { diffArrays } = await import('diff');
    return this.#changed().flatMap(({ file, original, text }) => {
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

  /** The files that are about to change, as they were read. */
  originals(): { file: string; bytes: Buffer }[] {
    return this.#changed().flatMap(({ file, bytes }) => (bytes ? { file, bytes } : []));
  }

  /**
   * Writes nothing and returns false when a file has changed since it was read: an editor takes no lock. Files go in
   * the reverse of the order they were read in, so the index is last and never speaks of what is not there.
   */
  async save(): Promise<boolean> {
    const replacements = await Promise.all(this.#changed().map((entry) => replacementOf(this.root, entry)));
    return replaceFiles(join(this.root, '.phases.stage'), replacements.reverse());
  }

  #changed(): OpenFile[] {
    return [...this.#entries.values()].flatMap((entry) => (entry && entry.text !== entry.original ? entry : []));
  }

  async #open(file: string): Promise<OpenFile> {
    const known = this.#entries.get(file);
    if (known) return known;
    this.#entries.set(file, undefined);
    const real = await confine(this.root, file);
    const bytes = await readBytes(real, MAX_FILE_BYTES);
    const text = bytes && decodeText(bytes);
    const entry = { file, realPath: real, bytes, original: text, text };
    this.#entries.set(file, entry);
    return entry;
  }

  async #list(folder: string): Promise<Map<string, string>> {
    const names = (await ifExists(readdir(await confine(this.root, folder)))) ?? [];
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

async function replacementOf(root: string, { file, realPath: path, bytes: before, text }: OpenFile) {
  // An edit goes through a symlink, but a deletion takes the link alone.
  if (text === undefined) {
    return { path: join(await confine(root, posix.dirname(file)), posix.basename(file)), before, after: undefined };
  }
  const after = encodeLike(before, text);
  if (!after) {
    const problem = `${file} is in an encoding that cannot hold this edit`;
    throw new TriangleError('bad_encoding', `${problem}, so nothing was changed. Save it as UTF-8 and try again.`);
  }
  if (after.length > MAX_FILE_BYTES) {
    throw new TriangleError('too_large', `${file} would grow past ${formatBytes(MAX_FILE_BYTES)}. Add less to it.`);
  }
  return { path, before, after };
}
