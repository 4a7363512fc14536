import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { exists, ifExists, replaceFile, uniqueName } from '../base/files.ts';
import { git, tryGit } from '../system/git.ts';

// A commit holds only the digests of the files that Git LFS keeps, so their contents have to go wherever it goes.

const DIGEST = /^[0-9a-f]{64}$/;

export function lfsPathOf(commonFolder: string, id: string): string {
  return join(commonFolder, 'lfs', 'objects', id.slice(0, 2), id.slice(2, 4), id);
}

/** Gives the user's git directory the contents that Git LFS has stored in an agent's. */
export async function takeLfsObjects(theirs: string, commonFolder: string): Promise<void> {
  const entries = await ifExists(readdir(join(theirs, 'lfs', 'objects'), { recursive: true, withFileTypes: true }));
  for (const entry of entries ?? []) {
    if (entry.isFile())
      await storeLfsObject(commonFolder, entry.name, () => createReadStream(join(entry.parentPath, entry.name)));
  }
}

/** Content that does not match its digest is not stored. */
export async function storeLfsObject(commonFolder: string, id: string, read: () => AsyncIterable<Buffer>) {
  const path = lfsPathOf(commonFolder, id);
  if (!DIGEST.test(id) || (await exists(path))) return;
  const [draft, hash] = [`${path}.${uniqueName()}.tmp`, createHash('sha256')];
  await mkdir(dirname(path), { recursive: true });
  await pipeline(read(), createWriteStream(draft));
  await pipeline(createReadStream(draft), hash);
  await (hash.digest('hex') === id ? replaceFile(draft, path) : rm(draft));
}

/** The names of the filters that the attributes in a commit call for. */
export async function filtersIn(repoPath: string, commit: string): Promise<string[]> {
  const args = ['grep', '-h', '--no-color', '-e', 'filter=', commit, '--', ':(glob)**/.gitattributes'];
  const { stdout } = await tryGit(repoPath, args);
  return [...new Set([...stdout.matchAll(/^[^#\n]*\sfilter=(\S+)/gm)].map(([, name = '']) => name))];
}

/** The digests of the files that `commit` has added or changed since `base`. */
export async function lfsObjectsSince(repoPath: string, base: string, commit: string): Promise<string[]> {
  if (!(await filtersIn(repoPath, commit)).includes('lfs')) return [];
  const diff = await git(repoPath, ['diff-tree', '-r', '-p', '-U0', '--text', '-G^oid sha256:', base, commit]);
  return [...new Set(diff.match(/(?<=^\+oid sha256:)[0-9a-f]{64}$/gm))];
}
