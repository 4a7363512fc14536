import { access, constants, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { TriangleError } from '../../base/errors.ts';
import { exists, readBytes, readText, writeAtomic } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { tryParseJson } from '../../base/json.ts';
import { withLock } from '../../base/lock.ts';
import { type Replacement, replaceFiles } from '../../base/replace-files.ts';
import { sha256 } from '../../base/text.ts';
import { LIMITS } from '../limits.ts';
import { databasePath } from '../store/registry.ts';

/** Written before the first file is, and deleted after the last. */
const journalSchema = z.array(z.object({ path: z.string(), before: z.base64(), digestAfter: z.string() }));

export interface FileChange extends Replacement {
  before: Buffer;
  after: Buffer;
}

/**
 * Runs `action` as the only one that edits a root. An edit that was interrupted is undone first, and `action` gets a
 * warning about it.
 */
export function withEditLock<T>(env: Env, root: string, action: (warnings: string[]) => Promise<T>): Promise<T> {
  return withLock(`${journalPath(env, root)}.lock`, async () => {
    const restored = await undo(env, root);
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
    if (!(await replaceModelFiles(root, changes))) {
      throw new TriangleError('stale_index', `A file in ${root} changed during the rename. Index again, then rename.`);
    }
    await commit();
  } catch (error) {
    await undo(env, root);
    throw error;
  }
  await rm(journal, { force: true });
}

/** Returns a warning if there was one to undo. */
export async function undoInterruptedEdit(env: Env, root: string): Promise<string[]> {
  return (await exists(journalPath(env, root))) ? withEditLock(env, root, async (warnings) => warnings) : [];
}

/** A file that someone has edited since is theirs, and is left alone. */
async function undo(env: Env, root: string): Promise<number> {
  const journal = journalPath(env, root);
  const entries = journalSchema.safeParse(tryParseJson((await readText(journal, 2 * LIMITS.modelBytes)) ?? '')).data;
  const restorations: FileChange[] = [];
  for (const { path, before, digestAfter } of entries ?? []) {
    const current = await readBytes(path, 2 * LIMITS.fileBytes);
    if (!current || sha256(current) !== digestAfter) continue;
    restorations.push({ path, before: current, after: Buffer.from(before, 'base64') });
  }
  if (!(await replaceModelFiles(root, restorations))) return undo(env, root);
  await rm(journal, { force: true });
  return restorations.length;
}

function replaceModelFiles(root: string, changes: readonly FileChange[]): Promise<boolean> {
  // A root may be a single file.
  const folder = changes.some(({ path }) => path === root) ? dirname(root) : root;
  return replaceFiles(join(folder, '.sysml.stage'), changes);
}

function journalPath(env: Env, root: string): string {
  return `${databasePath(env, root)}.rename`;
}
