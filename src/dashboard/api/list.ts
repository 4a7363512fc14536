import type { Summary } from '../../../ledger/store.ts';
import { matcher } from '../../../ledger/stored.ts';
import { GROUPS, type Group, groupOf } from '../../jobs/groups.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import type { Runtime } from '../../system/runtime.ts';

const MAX_CHOICES = 200;

export type ListView = Awaited<ReturnType<typeof listView>>;

interface Filter {
  search?: string;
  group?: Group;
  repoPath?: string;
  provider?: string;
  limit: number;
}

/** Up to `limit` jobs of each group, the latest to change first. Made from summaries: it opens no record. */
export async function listView(runtime: Runtime, { search, group, repoPath, provider, limit }: Filter) {
  await catchUp(runtime, 'all');
  // A task's handoffs are shown inside the task.
  const all = (await runtime.store.list()).filter(({ taskId }) => !taskId);
  const words = search?.match(/\S+/g) ?? [];
  const tests = [{ repoPath, provider }, ...words.map((text) => ({ text }))].map(matcher);
  const matching = all.filter((summary) => tests.every((test) => test(summary)));
  return {
    total: all.length,
    groups: GROUPS.map((name) => {
      const jobs = matching.filter((summary) => groupOf(summary) === name);
      const isShown = group === undefined || group === name;
      // Running jobs change all the time, and rows that keep trading places cannot be clicked.
      if (isShown && name !== 'running') jobs.sort(byLatestChange);
      return { group: name, count: jobs.length, jobs: isShown ? jobs.slice(0, limit).map(row) : [] };
    }),
    repositories: choices(all, 'repoPath'),
    providers: choices(all, 'provider'),
  };
}

/** The values in use, the most recent first. */
export function choices(summaries: Summary[], field: 'repoPath' | 'provider'): string[] {
  return [...new Set(summaries.map((summary) => summary[field]))].flatMap((value) => value || []).slice(0, MAX_CHOICES);
}

function byLatestChange({ updatedAt: a = '' }: Summary, { updatedAt: b = '' }: Summary): number {
  return a < b ? 1 : a > b ? -1 : 0;
}

function row({ id, kind, title, status, reason, provider, repoPath, updatedAt }: Summary) {
  return { id, kind, title, status, reason, provider, repoPath, updatedAt };
}
