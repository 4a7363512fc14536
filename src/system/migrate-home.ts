import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Summary } from '../../ledger/store.ts';
import { exists } from '../base/files.ts';
import { migrateRefs } from './own-refs.ts';
import type { Runtime } from './runtime.ts';

/** Brings what a home folder keeps in the user's repositories up to date, the first time that it is used. */
export async function migrateHome({ paths, store }: Runtime): Promise<void> {
  const done = join(paths.home, 'refs-migrated');
  if ((await exists(done)) || !(await exists(paths.ledger))) return;
  const summaries = await store.list();
  // Every id is tried in every repository, since the refs of a linked worktree outlive its folder.
  const ids = new Set(summaries.map(({ id }) => id));
  for (const repoPath of (await tasksByRepository(summaries)).keys()) await migrateRefs(repoPath, ids);
  await writeFile(done, '');
}

/** The ids of the tasks in each repository that is still there. */
export async function tasksByRepository(summaries: Summary[]): Promise<Map<string, Set<string>>> {
  const tasks = new Map<string, Set<string>>();
  for (const { id, kind, repoPath } of summaries) {
    if (kind === 'task' && repoPath) tasks.set(repoPath, (tasks.get(repoPath) ?? new Set<string>()).add(id));
  }
  for (const repoPath of tasks.keys()) if (!(await exists(join(repoPath, '.git')))) tasks.delete(repoPath);
  return tasks;
}
