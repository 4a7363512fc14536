import { getTasks } from '../../../ledger/store.ts';
import { matcher } from '../../../ledger/stored.ts';
import { GROUPS, type Group } from '../../jobs/groups.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import type { Runtime } from '../../system/runtime.ts';
import { placeOf } from '../../tasks/land/neighbours.ts';
import { distinctNames } from '../page/format.ts';
import type { Context } from './context.ts';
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

const ORDER: Record<Group, (jobs: Entry[], member?: string) => Entry[]> = {
  needs_you: (jobs, member) =>
    jobs.sort((a, b) => Number(b.by === member) - Number(a.by === member) || byUrgency(a, b)),
  // Running jobs change all the time, and rows that keep trading places cannot be clicked.
  running: (jobs) => jobs.sort((a, b) => isLanding(b) - isLanding(a) || b.sequence - a.sequence),
  finished: (jobs) => jobs,
};

/** Up to `limit` jobs of each group. `exact` is the search itself, when that is some record's whole id. */
export async function listView({ runtime, index }: Context, filter: Filter) {
  const { search = '', group, repoPath, provider, status, limit } = filter;
  const { store, team } = runtime;
  await catchUp(runtime, 'all');
  const entries = await index.entries();
  // A task's handoffs are shown inside the task.
  const all = entries.filter(({ taskId }) => !taskId);
  const repositories = choices(all, 'repoPath');
  const names = distinctNames(repositories);

  const mirror = repoPath && !repositories.includes(repoPath) && (await team?.mirrorFor(repoPath));
  const places = mirror && team ? [repoPath, team.nameOf(mirror)] : repoPath;
  const [isChosen, words] = [matcher({ repoPath: places, provider }), search.toLowerCase().match(/\S+/g) ?? []];
  const chosen = all.filter((job) => isChosen(job) && (!status || statusWords(job).includes(status.toLowerCase())));
  const exact = words.length === 1 ? entries.find(({ id }) => id.toLowerCase() === words[0]) : undefined;
  const matching = exact ? [exact] : await searched(index, chosen, words, names);

  const groups = GROUPS.map(async (name) => {
    const jobs = matching.filter((job) => job.group === name);
    const shown = group === undefined || group === name ? ORDER[name](jobs, await team?.member()).slice(0, limit) : [];
    return { group: name, count: jobs.length, jobs: await rowsOf(runtime, index, shown, names) };
  });
  return {
    total: all.length,
    groups: await Promise.all(groups),
    exact: exact?.id ?? (team && words.length === 1 ? (await store.get(search.trim()))?.id : undefined),
    repositories: repositories.slice(0, MAX_CHOICES),
    providers: choices(all, 'provider').slice(0, MAX_CHOICES),
    statuses: choices(all, 'label').slice(0, MAX_CHOICES).sort(),
  };
}

/** `names` has what to call each repository. */
export async function rowsOf({ store, team }: Runtime, index: JobIndex, entries: Entry[], names: Map<string, string>) {
  const facts = await index.factsOf(entries);
  const running = entries.some(isLanding) ? await store.running() : [];
  const [member, lacks] = [await team?.member(), await lacksOf({ store, team }, entries)];
  return entries.map((entry, at) => {
    const { id, kind, title, status, reason, provider, repoPath, by, updatedAt } = entry;
    const queue = isLanding(entry) ? placeOf(running.find((each) => each.id === id) ?? entry, running) : undefined;
    const repository = repoPath && names.get(repoPath);
    const inTeam = { by, isTeammates: team && by !== member, lack: lacks.get(id) };
    const task = facts[at];
    return { id, kind, title, status, reason, provider, repoPath, updatedAt, repository, queue, task, ...inTeam };
  });
}

/** By id, why no runner can take a task. That changes with the runners, so the index cannot keep it. */
async function lacksOf({ store, team }: Pick<Runtime, 'store' | 'team'>, entries: Entry[]) {
  const ids = team ? entries.flatMap(({ id, group }) => (group === 'running' ? id : [])) : [];
  const tasks = ids.length > 0 ? await getTasks(store, ids) : [];
  return new Map(await Promise.all(tasks.map(async (task) => [task.id, await team?.whyStranded(task)] as const)));
}

/** The jobs that have every word in their row or their goal. Only a word with a slash is looked for in a whole path. */
async function searched(index: JobIndex, jobs: Entry[], words: string[], names: Map<string, string>) {
  if (words.length === 0) return jobs;
  const goals = await index.goalsOf(jobs);
  return jobs.filter((job) => {
    const { id, title, provider, by, repoPath = '' } = job;
    const row = [id, title, provider, by, names.get(repoPath), ...statusWords(job)].join('\n').toLowerCase();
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
