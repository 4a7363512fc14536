import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { exists, ifExists, replaceFile, uniqueName } from '../base/files.ts';

/**
 * Gives the user's git directory the contents that Git LFS has stored in an agent's, since a commit holds only their
 * digests. One that does not match its digest stays behind.
 */
export async function takeLfsObjects(theirs: string, commonFolder: string): Promise<void> {
  const pathOf = (id: string) => join(commonFolder, 'lfs', 'objects', id.slice(0, 2), id.slice(2, 4), id);
  const entries = await ifExists(readdir(join(theirs, 'lfs', 'objects'), { recursive: true, withFileTypes: true }));
  for (const entry of entries ?? []) {
    if (!entry.isFile() || !/^[0-9a-f]{64}$/.test(entry.name) || (await exists(pathOf(entry.name)))) continue;
    const [from, to] = [join(entry.parentPath, entry.name), pathOf(entry.name)];
    const hash = createHash('sha256');
    await pipeline(createReadStream(from), hash);
    if (hash.digest('hex') !== entry.name) continue;
    const draft = `${to}.${uniqueName()}.tmp`;
    await mkdir(dirname(to), { recursive: true });
    await copyFile(from, draft);
    await replaceFile(draft, to);
  }
}
