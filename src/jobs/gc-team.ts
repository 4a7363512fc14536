import { largeFilesOf, packOf } from '../../ledger/artifacts.ts';
import { openFileStore } from '../../ledger/file-store.ts';
import type { LedgerRecord, Summary } from '../../ledger/store.ts';
import { memberOf } from '../../ledger/task.ts';
import { exists, isInside } from '../base/files.ts';
import { ownCommitsOf } from '../core/own-commits.ts';
import type { Runtime } from '../system/runtime.ts';
import type { HomeFile } from './gc-files.ts';

// What gc has to know in a team, where a record may be anybody's, and a home folder may hold a local history too.

/** The local ledger's jobs that the team lacks, or has only as they once were. Their files are not the team's to remove. */
export async function localJobs({ paths }: Runtime, shared: Summary[]): Promise<Summary[]> {
  const local = openFileStore(paths);
  const running = new Set((await local.running()).map(({ id }) => id));
  const times = new Map(shared.map(({ id, updatedAt = '' }) => [id, updatedAt]));
  const isShared = ({ id, updatedAt = '' }: Summary) => times.has(id) && updatedAt <= (times.get(id) ?? '');
  return (await local.list()).filter((summary) => running.has(summary.id) || !isShared(summary));
}

/** Any other path that a record names is somebody's checkout. */
export async function inMirrors({ paths }: Runtime, summaries: Summary[]): Promise<Summary[]> {
  const mirrors = new Set<string | undefined>();
  for (const path of new Set(summaries.map(({ repoPath }) => repoPath))) {
    if (path?.startsWith(paths.mirrors) && (await isInside(paths.mirrors, path))) mirrors.add(path);
  }
  return summaries.filter(({ repoPath }) => mirrors.has(repoPath));
}

/** By the key of a pack, the tasks that name its commit. What a contender names counts for its task. */
export function tasksByPack(records: LedgerRecord[]): Map<string, Set<string>> {
  const tasks = new Map<string, Set<string>>();
  for (const record of records.filter((each) => each.kind === 'task')) {
    for (const { key } of ownCommitsOf(record).flatMap(({ commit }) => [packOf(commit), largeFilesOf(commit)]))
      tasks.set(key, (tasks.get(key) ?? new Set<string>()).add(record.taskId ?? record.id));
  }
  return tasks;
}

/** Whether the work is this member's to give up. Where no record says whose it is, it is theirs if it is on their disk. */
export async function isWorkOf(member: string, record: LedgerRecord | undefined, files: HomeFile[]): Promise<boolean> {
  const by = record && memberOf(record);
  if (record?.kind === 'task' || by) return by === member;
  return (await Promise.all(files.map(({ path }) => exists(path)))).every(Boolean);
}
