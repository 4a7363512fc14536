import { matcher } from '../../../ledger/stored.ts';
import { GROUPS, type Group } from '../../jobs/groups.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import type { Runtime } from '../../system/runtime.ts';
import { placeOf } from '../../tasks/land/neighbours.ts';
import { distinctNames } from '../page/format.ts';
import { choices, type Entry, type JobIndex } from './job-index.ts';

const MAX_CHOICES = 200;
/** An agent stands idle until it is answered, and a verified change is the quickest to decide. */
const URGENCY = [/^(NEEDS_INPUT|AWAITING_)/, /^VERIFIED$/, /^NEEDS_REVIEW$/, /^/];

export type ListView = Awaited<ReturnType<typeof listView>>;
export type Row = Awaited<ReturnType<typeof rowsOf>>[number];

interface Filter {
  search?: string;
  group?: Group;
  repoPath?: string;
  provider?: string;
  status?: string;
  limit: number;
}

const ORDER: Record<Group, (jobs: Entry[]) => Entry[]> = {
  needs_you: (jobs) => jobs.sort(byUrgency),
  // Running jobs change all the time, and rows that keep trading places cannot be clicked.
  running: (jobs) => jobs.sort((a, b) => isLanding(b) - isLanding(a) || b.sequence - a.sequence),
  finished: (jobs) => jobs,
};

/** Up to `limit` jobs of each group. `exact` is the search itself, when that is some record's whole id. */
export async function listView(runtime: Runtime, index: JobIndex, filter: Filter) {
  const { search = '', group, repoPath, provider, status, limit } = filter;
  await catchUp(runtime, 'all');
  const entries = await index.entries();
  // A task's handoffs are shown inside the task.
  const all = entries.filter(({ taskId }) => !taskId);
  const repositories = choices(all, 'repoPath');
  const names = distinctNames(repositories);

  const [isChosen, words] = [matcher({ repoPath, provider }), search.toLowerCase().match(/\S+/g) ?? []];
  const chosen = all.filter((job) => isChosen(job) && (!status || statusWords(job).includes(status.toLowerCase())));
  const exact = words.length === 1 ? entries.find(({ id }) => id.toLowerCase() === words[0]) : undefined;
  const matching = exact ? [exact] : await searched(index, chosen, words, names);

  const groups = GROUPS.map(async (name) => {
    const jobs = matching.filter((job) => job.group === name);
    const shown = group === undefined || group === name ? ORDER[name](jobs).slice(0, limit) : [];
    return { group: name, count: jobs.length, jobs: await rowsOf(runtime, index, shown, names) };
  });
  return {
    total: all.length,
    groups: await Promise.all(groups),
    exact: exact?.id,
    repositories: repositories.slice(0, MAX_CHOICES),
    providers: choices(all, 'provider').slice(0, MAX_CHOICES),
    statuses: choices(all, 'label').slice(0, MAX_CHOICES).sort(),
  };
}

/** `names` has what to call each repository. */
export async function rowsOf({ store }: Runtime, index: JobIndex, entries: Entry[], names: Map<string, string>) {
  const facts = await index.factsOf(entries);
  const running = entries.some(isLanding) ? await store.running() : [];
  return entries.map((entry, at) => {
    const { id, kind, title, status, reason, provider, repoPath, updatedAt } = entry;
    const queue = isLanding(entry) ? placeOf(entry, running) : undefined;
    const repository = repoPath && names.get(repoPath);
    return { id, kind, title, status, reason, provider, repoPath, updatedAt, repository, queue, task: facts[at] };
  });
}

/** The jobs that have every word in their row or their goal. Only a word with a slash is looked for in a whole path. */
async function searched(index: JobIndex, jobs: Entry[], words: string[], names: Map<string, string>) {
  if (words.length === 0) return jobs;
  const goals = await index.goalsOf(jobs);
  return jobs.filter((job) => {
    const { id, title, provider, repoPath = '' } = job;
    const row = [id, title, provider, names.get(repoPath), ...statusWords(job)].join('\n').toLowerCase();
    const isInPath = (word: string) => /[/\\]/.test(word) && repoPath.toLowerCase().includes(word);
    return words.every((word) => row.includes(word) || goals.get(id)?.includes(word) || isInPath(word));
  });
}

function statusWords({ label, status, reason = '' }: Entry): string[] {
  return [label, status, reason].map((word) => word.toLowerCase());
}

export function byUrgency(a: Entry, b: Entry): number {
  const rank = ({ status }: Entry) => URGENCY.findIndex((pattern) => pattern.test(status));
  return rank(a) - rank(b);
}

function isLanding({ kind, status }: Entry): number {
  return Number(kind === 'task' && status === 'LANDING');
}
