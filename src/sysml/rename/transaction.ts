import { access, constants, rm } from 'node:fs/promises';
import * as z from 'zod';
import { exists, readBytes, readText, writeAtomic } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { tryParseJson } from '../../base/json.ts';
import { withLock } from '../../base/lock.ts';
import { sha256 } from '../../base/text.ts';
import { LIMITS } from '../limits.ts';
import { databasePath } from '../store/registry.ts';

/** Written before the first file is, and deleted after the last. */
const journalSchema = z.array(z.object({ path: z.string(), before: z.base64(), digestAfter: z.string() }));

export interface FileChange {
  path: string;
  before: Buffer;
  after: Buffer;
}

/**
 * Runs `action` as the only one that edits a root. An edit that was interrupted is undone first, and `action` gets a
 * warning about it.
 */
export function withEditLock<T>(env: Env, root: string, action: (warnings: string[]) => Promise<T>): Promise<T> {
  const journal = journalPath(env, root);
  return withLock(`${journal}.lock`, async () => {
    const restored = await undo(journal);
    const warning = `A rename in ${root} was interrupted, and has been undone. Files restored: ${restored}.`;
    return action(restored > 0 ? [warning] : []);
  });
}

/**
 * Changes all the files or none, inside `withEditLock`. If a write or `commit` fails, the files are put back at once;
 * if the process dies, by the next index or rename of that root.
 */
export async function editFiles(env: Env, root: string, changes: readonly FileChange[], commit: () => Promise<void>) {
  const journal = journalPath(env, root);
  // A rename into place would succeed even where the user has made the file read-only.
  for (const { path } of changes) await access(path, constants.W_OK);
  const entries = changes.map(({ path, before, after }) => ({
    path,
    before: before.toString('base64'),
    digestAfter: sha256(after),
  }));
  await writeAtomic(journal, JSON.stringify(entries), 0o600);
  try {
    for (const { path, after } of changes) await writeAtomic(path, after);
    await commit();
  } catch (error) {
    await undo(journal);
    throw error;
  }
  await rm(journal, { force: true });
}

/** Returns a warning if there was one to undo. */
export async function undoInterruptedEdit(env: Env, root: string): Promise<string[]> {
  return (await exists(journalPath(env, root))) ? withEditLock(env, root, async (warnings) => warnings) : [];
}

/** A file that someone has edited since is theirs, and is left alone. */
async function undo(journal: string): Promise<number> {
  const entries = journalSchema.safeParse(tryParseJson((await readText(journal, 2 * LIMITS.modelBytes)) ?? '')).data;
  let restored = 0;
  for (const { path, before, digestAfter } of entries ?? []) {
    const current = await readBytes(path, 2 * LIMITS.fileBytes);
    if (!current || sha256(current) !== digestAfter) continue;
    await writeAtomic(path, Buffer.from(before, 'base64'));
    restored++;
  }
  await rm(journal, { force: true });
  return restored;
}

function journalPath(env: Env, root: string): string {
  return `${databasePath(env, root)}.rename`;
}
