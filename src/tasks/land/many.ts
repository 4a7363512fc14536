import type * as z from 'zod';
import { asKind, requireAs } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { TOOL_TERMS } from '../../base/terms.ts';
import { clip } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import { nextStepOf } from '../../core/advice.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import { submit } from '../../scheduler/scheduler.ts';
import { waitUntil } from '../../scheduler/wait-until.ts';
import { repositoryRoot } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { landInput } from '../input.ts';
import { readyTasks } from './neighbours.ts';
import { prepareLanding } from './request.ts';

export type Landings = Awaited<ReturnType<typeof landTasks>>;
type LandArguments = z.output<z.ZodObject<typeof landInput>> & {
  /** By id, the tree that was seen. A task whose change is another is refused. */
  trees?: ReadonlyMap<string, string>;
};

/**
 * Puts tasks into the merge queue, and waits up to `waitSec` until none is left in it. One that cannot land holds up no
 * other: it comes back in `refused`.
 */
export async function landTasks(runtime: Runtime, args: LandArguments, waitSec: number, caller: Partial<Caller> = {}) {
  refuseInsideWorker(runtime.env);
  const chosen = await chooseTasks(runtime, args);
  const refused = new Map<string, TriangleError>();
  const noting = (id: string) => (error: unknown) => {
    if (!(error instanceof TriangleError)) throw error;
    refused.set(id, error);
  };
  const event = { type: 'land', mode: args.mode, acceptRisks: [], isUnattended: true } as const;
  const writes = new Map<string, () => Promise<unknown>>();
  for (const task of chosen) {
    const seen = { ...event, tree: args.trees?.get(task.id) };
    await prepareLanding(runtime, task, seen).then((write) => writes.set(task.id, write), noting(task.id));
  }
  // All are on record before the first supervisor starts, so they make one batch.
  await submit(runtime, async () => {
    for (const [id, write] of writes) await write().catch(noting(id));
  });

  const { value: tasks, timedOut } = await waitUntil(runtime, waitSec, caller, async () => {
    const value = (await runtime.store.getMany(chosen.map(({ id }) => id))).map((record) => asKind('task', record));
    const left = value.filter(({ status }) => status === 'LANDING').length;
    return { value, done: left === 0, progress: `${left} of ${value.length} are in the merge queue` };
  });
  return { tasks, refused, timedOut };
}

/** A line for each task, so that twenty fit a short answer. */
export function landingsAnswer({ tasks, refused, timedOut }: Landings) {
  const jobs = tasks.map((task) => {
    const { id, status, reason, landing } = task;
    const refusal = refused.get(id);
    if (refusal) return { id, status, reason, code: refusal.code, next: refusal.message };
    if (status === 'LANDED') return { id, status, commit: landing?.commit?.slice(0, 12) };
    if (status === 'PR_OPENED') return { id, status, pullRequest: landing?.url };
    const detail = landing?.problem ?? task.detail;
    return { id, status, reason, detail: detail && clip(detail, 200), next: nextStepOf(task, TOOL_TERMS) };
  });
  return { jobs, timedOut };
}

async function chooseTasks({ store, team }: Runtime, args: LandArguments): Promise<TaskRecord[]> {
  const { jobId, jobIds, repoPath, mode: _mode, trees: _trees, ...forOne } = args;
  if ([jobId, jobIds, repoPath].filter(Boolean).length !== 1) {
    throw new TriangleError('invalid_arguments', 'Give one of jobId, jobIds and repoPath.');
  }
  const [misplaced] = Object.entries(forOne).flatMap(([name, value]) => (value === undefined ? [] : name));
  if (misplaced) {
    throw new TriangleError(
      'invalid_arguments',
      ({ nameOf }) => `${nameOf(misplaced)} is for one task. Land that task by itself.`,
    );
  }
  if (repoPath) {
    const recorded = (await team?.mirrorFor(repoPath)) ?? (await repositoryRoot(repoPath));
    // A teammate's task lands only when it is named.
    return readyTasks(store, recorded, { by: await team?.member() });
  }
  return Promise.all([...new Set(jobIds)].map((id) => requireAs(store, 'task', id)));
}
