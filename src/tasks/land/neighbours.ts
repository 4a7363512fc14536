import type { Change } from '../../../ledger/attempt.ts';
import { getTasks, type LedgerRecord, type Query, type Store } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { obstacleTo } from '../../core/actions.ts';
import { resultOf } from '../../core/rounds.ts';
import { tryGit } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { changedPaths } from '../change.ts';

const MAX_COMPARED = 100;
const MAX_REMEMBERED = 20_000;
const clashes = new Map<string, Promise<boolean>>();

/** What a task's card says of the other tasks of its branch. */
export interface Neighbours {
  /** Its place among the repository's landings, from 1. */
  queue?: { place: number; waiting: number };
  /** Ready tasks whose changes cannot both land as they are. */
  conflictsWith?: string[];
}

export async function neighboursOf({ store, team }: Runtime, task: TaskRecord): Promise<Neighbours> {
  if (task.status === 'LANDING') return { queue: placeOf(task, await store.running()) };
  const { change } = resultOf(task);
  if (!change || obstacleTo('land', task)) return {};
  const rivals = (await readyTasks(store, task.repoPath, { limit: MAX_COMPARED })).filter(
    ({ id, branch }) => id !== task.id && branch === task.branch,
  );
  const conflictsWith: string[] = [];
  for (const rival of rivals) {
    const other = resultOf(rival).change;
    if (!other) continue;
    const [older, newer] = rival.sequence < task.sequence ? [other, change] : [change, other];
    const fetchBoth = async () => {
      for (const each of [task, rival]) await team?.fetchWork(each);
    };
    if (await clash(task.repoPath, older, newer, fetchBoth)) conflictsWith.push(rival.id);
  }
  return conflictsWith.length > 0 ? { conflictsWith } : {};
}

/** The tasks of a repository that can land with no risk to accept, oldest first. */
export async function readyTasks(
  store: Store,
  repoPath: string,
  only: Pick<Query, 'by' | 'limit'>,
): Promise<TaskRecord[]> {
  const verified = await store.list({ kinds: ['task'], statuses: ['VERIFIED'], repoPath, ...only });
  const tasks = await getTasks(store, verified.map(({ id }) => id).reverse());
  return tasks.filter((task) => task.repoPath === repoPath && !obstacleTo('land', task));
}

/** In the order in which the scheduler starts them. */
export function placeOf(task: { id: string; repoPath?: string | null }, running: LedgerRecord[]): Neighbours['queue'] {
  const rank = ({ supervision }: LedgerRecord) =>
    supervision?.lane && supervision.owner ? 0 : supervision?.goesLast ? 2 : 1;
  const queue = running
    .filter(({ status, repoPath }) => status === 'LANDING' && repoPath === task.repoPath)
    .sort((a, b) => rank(a) - rank(b));
  return { place: queue.findIndex(({ id }) => id === task.id) + 1 || 1, waiting: queue.length || 1 };
}

/** A wait asks about the same pairs each second, and two commits never change their minds. */
function clash(repoPath: string, older: Change, newer: Change, fetchBoth: () => Promise<void>): Promise<boolean> {
  const isApart = [older, newer].every(isListedWhole) && !older.paths.some((path) => newer.paths.includes(path));
  if (isApart) return Promise.resolve(false);
  if (clashes.size >= MAX_REMEMBERED) clashes.clear();
  const key = `${older.commit} ${newer.commit}`;
  const answer =
    clashes.get(key) ??
    fetchBoth()
      .then(() => mergesBadly(repoPath, older, newer))
      .catch(() => false);
  clashes.set(key, answer);
  return answer;
}

const isListedWhole = ({ files, paths }: Change) => files === paths.length;

/** This form of `git merge-tree` writes nothing. It prints a section for each file, with a diff to the merged text. */
async function mergesBadly(repoPath: string, older: Change, newer: Change): Promise<boolean> {
  const [changed, { stdout, stderr }] = await Promise.all([
    isListedWhole(newer) ? newer.paths : changedPaths(repoPath, newer.base, newer.commit),
    tryGit(repoPath, ['merge-tree', older.base, newer.commit, older.commit]),
  ]);
  return stdout.split(/^(?=(?:changed|added|removed) in |merged$)/m).some((section) => {
    const sides = [...section.matchAll(/^ {2}(?:base|our|their) +\d+ (\w+) (.*)$/gm)];
    const path = sides[0]?.[2] ?? '';
    if (!changed.includes(path)) return false;
    if (section.startsWith('removed in ')) return new Set(sides.map(([, blob]) => blob)).size > 1;
    return /^\+<{7} /m.test(section) || stderr.includes(`binary files: ${path} `);
  });
}
