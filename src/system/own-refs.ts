import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { git, NO_HOOKS, tryGit } from './git.ts';

/**
 * The ref that keeps a task's work from `git gc`. It lies directly below `refs/`, as the stash does, because
 * `git push --mirror` sends every ref that lies deeper.
 */
export function refOf(id: string): string {
  return `refs/dev-triangle-${id}`;
}

export async function moveOwnRef(repoPath: string, id: string, commit: string): Promise<void> {
  const args = [...NO_HOOKS, 'update-ref', refOf(id), commit];
  if ((await tryGit(repoPath, args)).exitCode === 0) return;
  // Only the task's supervisor writes this ref, so a lock on it was left by one that was killed.
  await rm(resolve(repoPath, await git(repoPath, ['rev-parse', '--git-path', `${refOf(id)}.lock`])), { force: true });
  await git(repoPath, args);
}

/** With `expected`, only while the ref holds that commit. */
export async function deleteOwnRef(repoPath: string, ref: string, expected?: string): Promise<void> {
  await git(repoPath, [...NO_HOOKS, 'update-ref', '-d', ref, ...(expected ? [expected] : [])]);
}

/** The commits that our refs hold in a repository, by task. */
export function listOwnRefs(repoPath: string): Promise<Map<string, string>> {
  return refsAfter(repoPath, refOf(''));
}

/** Renames the refs of these tasks that version 0.1.0 stored as `refs/dev-triangle/ID`. */
export async function migrateRefs(repoPath: string, ids: ReadonlySet<string>): Promise<void> {
  const stored = [...(await refsAfter(repoPath, 'refs/dev-triangle/'))].filter(([id]) => ids.has(id));
  if (stored.length === 0) return;
  const present = await listOwnRefs(repoPath);
  const commands = stored.flatMap(([id, commit]) => [
    ...(present.has(id) ? [] : [`create ${refOf(id)} ${commit}\n`]),
    `delete refs/dev-triangle/${id} ${commit}\n`,
  ]);
  await git(repoPath, [...NO_HOOKS, 'update-ref', '--stdin'], { input: commands.join('') });
}

async function refsAfter(repoPath: string, prefix: string): Promise<Map<string, string>> {
  const { stdout } = await tryGit(repoPath, ['for-each-ref', '--format=%(refname) %(objectname)', `${prefix}*`]);
  const rows = stdout.split('\n').map((line) => line.slice(prefix.length).split(' '));
  return new Map(rows.flatMap(([id, commit]) => (id && commit ? [[id, commit]] : [])));
}
