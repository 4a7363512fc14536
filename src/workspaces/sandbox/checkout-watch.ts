import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { splitFields, tryGit } from '../../system/git.ts';

const MAX_NAMED = 5;

/** The size and time of each file in the user's checkout that differs from HEAD. */
export const checkoutStateSchema = z.record(z.string(), z.string());
type CheckoutState = z.infer<typeof checkoutStateSchema>;

export async function checkoutState(repoPath: string, alsoOf: CheckoutState = {}): Promise<CheckoutState> {
  // It takes no lock and leaves the user's index as it is.
  const args = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const listed = splitFields((await tryGit(repoPath, args)).stdout).map((entry) => entry.slice(3));
  const stamps = [...new Set([...listed, ...Object.keys(alsoOf)])].map(async (path) => {
    const info = await lstat(join(repoPath, path)).catch(() => undefined);
    return [path, info ? `${info.size} ${info.mtimeMs}` : 'missing'] as const;
  });
  return Object.fromEntries(await Promise.all(stamps));
}

/** Nothing tells the user's own edits from an agent's, so this only says what changed. */
export async function checkoutNotice(repoPath: string, before: CheckoutState): Promise<string | undefined> {
  const now = await checkoutState(repoPath, before);
  const changed = Object.keys(now).filter((path) => now[path] !== before[path]);
  if (changed.length === 0) return undefined;
  const more = changed.length > MAX_NAMED ? ` and ${changed.length - MAX_NAMED} more` : '';
  const names = changed.slice(0, MAX_NAMED).join(', ') + more;
  return `Your checkout changed during a run that had no sandbox: ${names}. If that was not you, look at \`git status\`.`;
}
