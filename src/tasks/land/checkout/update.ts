import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskRecord } from '../../../../ledger/task.ts';
import { TriangleError } from '../../../base/errors.ts';
import { exists } from '../../../base/files.ts';
import { currentBranch, gitFolderOf, tryGit } from '../../../system/git.ts';
import { type Difference, readable, readIndex, side } from './entries.ts';
import { planUpdate } from './plan.ts';
import { Scratch } from './scratch.ts';
import { indexStamp, swapIn } from './swap.ts';

/** An editor's own git holds the index for moments at a time. */
const INDEX_TRIES = 25;
const INDEX_RETRY_MS = 200;

export interface Update {
  changes: Difference[];
  /** The commit that holds their `to` side. */
  commit: string;
  /** Goes around the user's work, where otherwise any that is in the way stops the whole update. */
  isPartial?: boolean;
  /** Also looks at files whose index entry is up to date, which otherwise are the user's business. */
  distrustsIndex?: boolean;
}

/** Brings the files and the index of a checkout of the task's branch up to date. Returns the paths that are in the way. */
export async function updateCheckout(task: Pick<TaskRecord, 'id' | 'branch'>, checkout: string, update: Update) {
  const scratch = new Scratch(checkout, await gitFolderOf(checkout), task.id);
  const lock = join(scratch.gitFolder, 'index.lock');
  try {
    for (let tries = 0; tries < INDEX_TRIES; tries++) {
      if (tries > 0) await sleep(INDEX_RETRY_MS);
      if (tries > 0 && (await exists(lock))) continue;
      await scratch.open();
      const blocked = await tryUpdate(scratch, task.branch, update);
      if (blocked) return blocked.map(readable);
    }
  } finally {
    await scratch.clear();
  }
  throw new TriangleError(
    'index_locked',
    `Another git holds ${lock}. Let it finish, or remove that file if none runs.`,
  );
}

async function tryUpdate(scratch: Scratch, branch: string | undefined, update: Update): Promise<string[] | undefined> {
  const { checkout } = scratch;
  const stamp = indexStamp(scratch);
  const index = await readIndex(checkout);
  const changes = update.changes.filter(({ path, to }) => update.distrustsIndex || index.get(path)?.entry !== to);
  const plan = await planUpdate(scratch, index, changes);
  const inTheWay = [...plan.blocked, ...plan.deleted];
  const trackedFirst = (one: string, other: string) => Number(index.has(other)) - Number(index.has(one));
  if (!update.isPartial && inTheWay.length > 0) return inTheWay.sort(trackedFirst);
  if (plan.remove.length + plan.write.length + plan.index.changes.length === 0) return plan.blocked;

  const hasNewAttributes = changes.some(({ path }) => /(^|\/)\.gitattributes$/.test(path));
  const written = await scratch.write(side(plan.write, 'to'), hasNewAttributes ? update.commit : undefined);
  await scratch.writeNextIndex(plan.index);
  if ((await currentBranch(checkout)) !== branch) {
    throw new TriangleError('checkout_changed', 'Another branch was checked out meanwhile. Land again.');
  }
  if (!swapIn(scratch, plan, written, stamp)) return undefined;
  // Until the index has the new files' times, git's plumbing takes them for modified.
  await tryGit(checkout, ['update-index', '-q', '--unmerged', '--refresh']);
  return plan.blocked;
}
