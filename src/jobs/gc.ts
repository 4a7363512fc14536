import * as z from 'zod';
import type { Round } from '../../ledger/attempt.ts';
import { withNote } from '../../ledger/common.ts';
import type { Store } from '../../ledger/store.ts';
import { isOver } from '../../ledger/task.ts';
import { explain } from '../base/errors.ts';
import { isContested, movedTo } from '../core/attempts.ts';
import { isDelivered } from '../core/landing.ts';
import { withEachAttempt } from '../core/rounds.ts';
import { transition } from '../core/transition.ts';
import { refuseInsideWorker } from '../scheduler/queue.ts';
import { deleteOwnRef } from '../system/own-refs.ts';
import type { Runtime } from '../system/runtime.ts';
import { hasWorkByHand } from '../tasks/by-hand/edits.ts';
import { removeFile } from './gc-files.ts';
import { type GcPlan, type Item, isInUse, type Leftover } from './gc-plan.ts';

const DISCARDED = 'Its work had not landed, and was removed by gc.';

export interface GcOutcome {
  removed: Leftover[];
  /** Jobs that have changed since the plan was made, and were left alone. */
  skipped: string[];
  problems: string[];
}

/** Removes what `planGc` found, and no more. Records stay. One item that cannot go does not stop the others. */
export async function collectGarbage(runtime: Runtime, plan: GcPlan): Promise<GcOutcome> {
  const { store, env } = runtime;
  refuseInsideWorker(env);
  const outcome: GcOutcome = { removed: [], skipped: [], problems: [] };
  for (const leftover of plan.remove) {
    const { job, unlanded } = leftover;
    if (job && !(await (unlanded ? giveUpWork(store, job) : isUnchanged(runtime, job, leftover.items)))) {
      outcome.skipped.push(job.id);
      continue;
    }
    const items: Item[] = [];
    for (const item of leftover.items) {
      await removeItem(runtime, item).then(
        () => items.push(item),
        (error) => outcome.problems.push(explain(error).message),
      );
    }
    if (items.length > 0) outcome.removed.push({ ...leftover, items });
  }
  return outcome;
}

export function wasDiscarded({ notes }: { notes: unknown[] }): boolean {
  const discardNote = z.object({ text: z.literal(DISCARDED) });
  return notes.some((note) => discardNote.safeParse(note).success);
}

type Planned = NonNullable<Leftover['job']>;

async function isUnchanged(runtime: Runtime, { id, revision }: Planned, items: Item[]): Promise<boolean> {
  const record = await runtime.store.get(id);
  if (record?.revision !== revision || record.supervision) return false;
  // An edit by hand leaves no trace in the record.
  const takesFolder = items.some(({ kind }) => kind === 'worktree');
  return !(takesFolder && record.kind === 'task' && (await hasWorkByHand(runtime, record)));
}

/** The record lets go of the work before the work is removed, so that nothing offers to land what is gone. */
async function giveUpWork(store: Store, { id, revision }: Planned): Promise<boolean> {
  let isAsPlanned = false;
  await store.update(id, (record, running) => {
    isAsPlanned = record.revision === revision && !isInUse(record, running());
    if (!isAsPlanned) return undefined;
    const noted = withNote(record, DISCARDED);
    if (record.kind !== 'task') return noted;
    const hasLeft = isDelivered(record);
    const lessChange = (round: Round) => (hasLeft ? round : { ...round, change: undefined });
    const task = withEachAttempt(record, ({ opened, rounds: [first, ...later] }) => ({
      ...{ workspace: undefined, ignoredFiles: undefined },
      // Without its entry, a teammate's folder would pass for one that holds no edits.
      opened: opened?.some(({ home }) => home) ? opened : undefined,
      rounds: [lessChange(first), ...later.map(lessChange)],
    }));
    // Its contenders' records still name their work, so a retry must not go back to them.
    if (isContested(task)) {
      const { attempts, chosen, choice, provider, launchSettings } = movedTo(task, task.attempts[0], DISCARDED);
      return { ...noted, attempts, chosen, choice, provider, launchSettings };
    }
    if (isOver(task.status)) return { ...noted, attempts: task.attempts };
    return { ...noted, ...transition({ ...task, landing: undefined }, { type: 'cancel', detail: DISCARDED }) };
  });
  return isAsPlanned;
}

function removeItem(runtime: Runtime, item: Item): Promise<void> {
  return item.kind === 'ref' ? deleteOwnRef(item.repoPath, item.ref, item.commit) : removeFile(runtime, item);
}
