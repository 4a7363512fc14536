import { requireAs } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { workplaceOf } from '../../core/attempts.ts';
import { withEachAttempt } from '../../core/rounds.ts';
import { closeHandoff } from '../../handoffs/driver.ts';
import { CLOUD_KINDS } from '../../providers/registry.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { removeLeftovers, removeRuns } from './leftovers.ts';

type Taker = NonNullable<TaskRecord['runner']>;

/**
 * Makes the record true for this runner before any step reads it. An agent's turn that another runner began is
 * repeated, and in another home folder the worker starts from the last saved change, with a new session.
 */
export async function takeUp(claim: Claim, runner: Taker): Promise<TaskRecord> {
  const { store, paths } = claim.runtime;
  const task = await requireAs(store, 'task', claim.jobId);
  if (task.runner?.id === runner.id) return task;

  const isSameHome = task.runner?.home === runner.home;
  for (const id of new Set([task.id, workplaceOf(task)])) await (isSameHome ? removeRuns : removeLeftovers)(paths, id);
  const handoff = task.turn?.handoffId ? await store.get(task.turn.handoffId) : undefined;
  // Not one that an earlier taker closed just before it was lost itself.
  const hasEnded = handoff?.kind === 'handoff' && handoff.lastRun?.ending && handoff.status !== 'CANCELLED';
  // A verdict is in the record, but what a worker has done is in its folder.
  const isDone = hasEnded && (isSameHome || task.status === 'REVIEWING');
  if (handoff && !isDone) {
    await closeHandoff(claim, handoff.id, { status: 'CANCELLED', detail: `Its runner ${task.runner?.name} was lost.` });
  }
  const { attempts } = withEachAttempt(
    task,
    ({ worker, session }) =>
      !isSameHome && { workspace: undefined, session: CLOUD_KINDS.includes(worker?.kind ?? '') ? session : undefined },
  );
  const turn = task.turn?.handoffId && !isDone ? undefined : task.turn;
  return claim.update('task', task.id, () => ({ runner, attempts, turn }));
}
